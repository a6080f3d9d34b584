"""The first run after installing. A second process compiles the training kernel while this one reads the text.

Numba compiles on one thread at a time, so the two meet in the cache. If the other fails, this one compiles for itself.
"""

import contextlib
import dataclasses
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from fastcbow.corpus.vocabulary import Indexed
from fastcbow.engine import Engine
from fastcbow.kernels.training.worker import work
from fastcbow.network import Network
from fastcbow.network.export import exported
from fastcbow.options import Options
from fastcbow.system.machine import usable_cores
from fastcbow.vectors import Vectors

_WORDS = ["abc", "abcd"]
_PROGRAM = f"""
import json, sys
sys.path, options = json.loads(sys.argv[1])
from {__name__} import compile_for
compile_for(options)
"""


def _tiny_network(options: Options) -> Network:
    return Network.untrained(options, np.ones(len(_WORDS), np.int64))


def compile_for(options: dict[str, object]) -> None:
    engine = Engine(_tiny_network(Options(**options)), 1, 1)  # type: ignore[arg-type]
    engine.compile(engine.text(Indexed(np.frombuffer(b"", np.uint32), np.zeros(1, np.uint32))))


def _start(options: Options) -> subprocess.Popen[bytes] | None:
    is_python = Path(sys.executable or "").name.startswith("python")  # not a program that embeds it
    if is_python and usable_cores() > 1 and work.was_never_compiled():
        job, nowhere = json.dumps([list(map(str, sys.path)), dataclasses.asdict(options)]), subprocess.DEVNULL
        with contextlib.suppress(OSError):
            command = [sys.executable, "-P", "-c", _PROGRAM, job]
            return subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
    return None


@contextlib.contextmanager
def compiling_ahead(options: Options) -> Iterator[Callable[[], None]]:
    """Gives a function that waits for the other process, and meanwhile compiles what comes after training."""
    process = _start(options)

    def wait() -> None:
        if process is not None:
            Vectors(_WORDS, exported(_tiny_network(options), _WORDS)).save(os.devnull)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(timeout=60)

    try:
        yield wait
    finally:
        if process is not None:
            process.kill()
            process.wait()
