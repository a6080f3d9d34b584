"""Timing a whole job, from a text file to a vector file, in a process of its own."""

import contextlib
import json
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fastcbow.system.machine import usable_cores, usable_memory

_CHILD = Path(__file__).with_name("child.py")
_PEERS = str(Path(__file__).with_name("peers.py"))
_POLL_SECONDS = 0.05


class TimedJob(NamedTuple):
    """What one job did, and what it took."""

    options: dict[str, Any]  # all of them, as training resolved them
    tokens: int
    seconds: dict[str, float]  # by phase
    peak_bytes: int  # of anonymous memory, which leaves out mapped files; 0 except on Linux


class _Finished(NamedTuple):
    printed: bytes
    seconds: float
    peak_bytes: int


def time_fastcbow(corpus: Path, output: Path, options: dict[str, Any]) -> TimedJob:
    """Run `fastcbow train` with these options, as a user would."""
    report_file = output.with_suffix(".json")
    flags = [_flag(name, value) for name, value in options.items()]
    child = _run(
        "fastcbow", ["fastcbow", "train", "-o", output, "--report", report_file, *flags, "--", corpus]
    )
    report = json.loads(report_file.read_bytes())
    return TimedJob(
        options=options | report["options"],
        tokens=report["tokens"],
        seconds=report["seconds"] | {"whole job": child.seconds},
        peak_bytes=child.peak_bytes,
    )


def time_peer(system: str, corpus: Path, output: Path, like: TimedJob, script: str = _PEERS) -> TimedJob:
    """Run a peer with the options of a job of fastcbow's. `script` takes the arguments that `peers.py` does."""
    child = _run(system, [script, system, corpus, output, json.dumps(like.options)])
    phases = json.loads(child.printed.splitlines()[-1])
    return like._replace(seconds=phases | {"whole job": child.seconds}, peak_bytes=child.peak_bytes)


def _flag(name: str, value: Any) -> str:
    name = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    if isinstance(value, tuple):
        value = ",".join(map(str, value))
    return f"--{name}={value}"


@contextlib.contextmanager
def _started(system: str, arguments: list[Any]) -> Iterator[subprocess.Popen[bytes]]:
    """Start `child.py`. It ends with this block, or with this process."""
    environment = dict(os.environ)
    if system == "fasttext":
        # Without this, it reads uninitialised memory on small models and stops with "Encountered NaN".
        environment["MALLOC_MMAP_THRESHOLD_"] = "4096"
    childs_end, our_end = os.pipe()
    with (
        os.fdopen(childs_end, "rb") as lifeline,
        os.fdopen(our_end, "wb"),
        subprocess.Popen(
            [sys.executable, "-P", _CHILD, *arguments],
            stdin=lifeline,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
        ) as child,
    ):
        try:
            yield child
        finally:
            child.kill()


def _run(system: str, arguments: list[Any]) -> _Finished:
    started = time.perf_counter()
    peak_bytes = 0
    with _started(system, arguments) as child:
        while child.returncode is None:
            peak_bytes = max(peak_bytes, _anonymous_bytes(child.pid))
            with contextlib.suppress(subprocess.TimeoutExpired):
                printed, errors = child.communicate(timeout=_POLL_SECONDS)
    if child.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("Error: ")[2]
        raise ValueError(f"{system} failed with status {child.returncode}: {cause}")
    return _Finished(printed, time.perf_counter() - started, peak_bytes)


def _anonymous_bytes(pid: int) -> int:
    kilobytes = _proc_field(f"{pid}/status", "RssAnon").removesuffix(" kB")
    return 1024 * int(kilobytes or 0)


def _proc_field(file: str, name: str) -> str:
    """Return a value from one of Linux's files under /proc, or "" where there is none."""
    with contextlib.suppress(OSError):
        if found := re.search(rf"^{name}\s*:\s*(.*)", Path("/proc", file).read_text(), re.MULTILINE):
            return found[1]
    return ""


def describe_machine(packages: list[str]) -> str:
    """Return a line with the CPU, the memory, and the versions of Python, Numba and these packages."""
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
