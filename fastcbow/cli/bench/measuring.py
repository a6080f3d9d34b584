"""Running contenders in turn, and summing up their runs."""

import contextlib
import dataclasses
import importlib.metadata
import json
import os
import platform
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from fastcbow.options import Options, Reading, checked, resolve
from fastcbow.system.machine import usable_cores, usable_memory

PHASES = ("reading", "training", "writing", "whole job")


@dataclasses.dataclass(eq=False)
class Case:
    """A system with its options, and the runs made of it so far."""

    system: str
    options: dict[str, Any]
    as_lists: bool = False
    runs: list[dict[str, Any]] = dataclasses.field(default_factory=list)

    def __post_init__(self) -> None:
        given, reading = checked(self.options, Options, Reading)
        self._given_epochs = given.get("epochs")
        self.options = {
            **dataclasses.asdict(resolve(given)),
            **reading,
            "workers": Reading(**reading).threads,
        }

    def run(self, corpus: Path, output: Path, variables: dict[str, str] | None = None) -> dict[str, Any]:
        """One more run, with the next seed."""
        options = {**self.options, "seed": self.options["seed"] + len(self.runs)}
        if options["preset"] == "fast":
            options["epochs"] = self._given_epochs  # None leaves them to the corpus's size
        job = {"corpus": str(corpus), "output": str(output), "options": options, "as_lists": self.as_lists}
        command = [
            sys.executable,
            "-m",
            f"{__package__}.contenders",
            json.dumps({"system": self.system, **job}),
        ]
        # Without this, fastText reads uninitialised memory on small models and stops with "Encountered NaN".
        fix = {"MALLOC_MMAP_THRESHOLD_": "4096"} if self.system == "fasttext" else {}
        started, peak = time.perf_counter(), 0
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=os.environ | fix | (variables or {})
        ) as process:
            try:
                while True:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        printed, errors = process.communicate(timeout=0.05)
                        break
                    peak = max(peak, anonymous_bytes(process.pid))
            finally:
                process.kill()
        whole = time.perf_counter() - started
        if process.returncode:
            cause = (
                errors.decode(errors="replace").strip().rpartition("\n")[2] or f"status {process.returncode}"
            )
            raise ValueError(f"{self.system} failed: {cause}")
        result = json.loads(printed.splitlines()[-1])
        self.options["epochs"] = result["options"]["epochs"]
        seconds = {**result["seconds"], "whole job": whole - result["seconds"].get("making lists", 0)}
        seconds = {phase: seconds[phase] for phase in PHASES if phase in seconds}
        self.runs.append({"tokens": result["tokens"], "seconds": seconds, "peak_bytes": peak or None})
        return self.runs[-1]

    def seconds(self, phase: str = "whole job") -> list[float]:
        return [run["seconds"][phase] for run in self.runs if phase in run["seconds"]]

    def summary(self, tokens: int) -> dict[str, Any]:
        """Rates count corpus words before subsampling, once for each epoch in training and the whole job."""
        rates = {}
        for phase in filter(self.seconds, PHASES):
            words = tokens * (self.options["epochs"] if phase in ("training", "whole job") else 1)
            each = [words / seconds for seconds in self.seconds(phase)]
            rates[phase] = {"median": statistics.median(each), "lowest": min(each), "highest": max(each)}
        peak = max(run["peak_bytes"] or 0 for run in self.runs) or None
        return {
            "system": self.system,
            "options": self.options,
            "words_per_second": rates,
            "peak_bytes": peak,
        } | {"seconds": [run["seconds"] for run in self.runs]}


def _field(path: str, name: str) -> str | None:
    with contextlib.suppress(OSError):
        if found := re.search(rf"^{name}\s*:\s*(.*)", Path(path).read_text(), re.MULTILINE):
            return found[1]
    return None


def anonymous_bytes(process: int) -> int:
    """A process's memory, less the mapped files that the system can drop. Only Linux tells; elsewhere 0."""
    return 1024 * int((_field(f"/proc/{process}/status", "RssAnon") or "0").split()[0])


def machine(systems: list[str]) -> str:
    from llvmlite import binding

    cpu = _field("/proc/cpuinfo", "model name") or platform.processor() or platform.machine()
    versions = [f"Python {platform.python_version()}"]
    for name in ("numba", *systems):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions.append(f"{name} {importlib.metadata.version(name)}")
    return (
        f"{cpu} ({binding.get_host_cpu_name()}), {usable_cores()} usable cores, {usable_memory() / 1e9:.0f} GB, "
        f"{platform.system()}; {', '.join(versions)}"
    )
