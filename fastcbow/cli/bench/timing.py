"""Timing a whole job, from a text file to a vector file, in a process of its own."""

import contextlib
import json
import os
import platform
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from fastcbow.system.machine import usable_cores, usable_memory

_PEERS = str(Path(__file__).with_name("peers.py"))


class TimedJob(NamedTuple):
    options: dict[str, Any]  # all of them, as training resolved them
    tokens: int
    seconds: dict[str, float]  # by phase
    peak_bytes: int  # of anonymous memory, which leaves out mapped files; 0 except on Linux


def _flag(name: str, value: Any) -> str:
    name = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name}={','.join(map(str, value)) if isinstance(value, tuple) else value}"


def time_fastcbow(corpus: Path, output: Path, options: dict[str, Any]) -> TimedJob:
    """Run `fastcbow train`, as a user would."""
    path, flags = output.with_suffix(".json"), map(_flag, options, options.values())
    arguments = ["-m", "fastcbow", "train", "-o", output, "--report", path, *flags, "--", corpus]
    _, whole, peak = _run_python("fastcbow", arguments)
    report = json.loads(path.read_bytes())
    return TimedJob(options | report["options"], report["tokens"], report["seconds"] | whole, peak)


def time_peer(system: str, corpus: Path, output: Path, like: TimedJob, script: str = _PEERS) -> TimedJob:
    """Run a peer with the options of a job of fastcbow's."""
    arguments = [script, system, corpus, output, json.dumps(like.options)]
    printed, whole, peak = _run_python(system, arguments)
    return like._replace(seconds=json.loads(printed.splitlines()[-1]) | whole, peak_bytes=peak)


def _run_python(system: str, arguments: list[Any]) -> tuple[bytes, dict[str, float], int]:
    # Without this, fastText reads uninitialised memory on small models and stops with "Encountered NaN".
    env = os.environ | ({"MALLOC_MMAP_THRESHOLD_": "4096"} if system == "fasttext" else {})
    started, peak, pipe = time.perf_counter(), 0, subprocess.PIPE
    with subprocess.Popen([sys.executable, *arguments], stdout=pipe, stderr=pipe, env=env) as child:
        try:
            while child.returncode is None:
                peak = max(peak, 1024 * int(_proc_field(f"{child.pid}/status", "RssAnon").rstrip(" kB") or 0))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    printed, errors = child.communicate(timeout=0.05)
        finally:
            child.kill()
    if child.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("Error: ")[2]
        raise ValueError(f"{system} failed with status {child.returncode}: {cause}")
    return printed, {"whole job": time.perf_counter() - started}, peak


def _proc_field(file: str, name: str) -> str:
    with contextlib.suppress(OSError):
        if found := re.search(rf"^{name}\s*:\s*(.*)", Path("/proc", file).read_text(), re.MULTILINE):
            return found[1]
    return ""


def describe_machine(packages: list[str]) -> str:
    import importlib.metadata  # too slow for every command to import

    from llvmlite.binding import get_host_cpu_name

    cpu = _proc_field("cpuinfo", "model name") or platform.processor() or platform.machine()
    versions = [f"Python {platform.python_version()}"]
    for name in ("numba", *packages):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions.append(f"{name} {importlib.metadata.version(name)}")
    return (
        f"{cpu} ({get_host_cpu_name()}), {usable_cores()} usable cores, {usable_memory() / 1e9:.0f} GB, "
        f"{platform.system()}; {', '.join(versions)}"
    )
