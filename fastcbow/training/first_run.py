"""The first run after installing: a second process compiles the training kernel, while this one compiles the rest.

Numba compiles on one thread at a time, so the two meet in the cache. If the other fails, this one does its work.
"""

import contextlib
import pickle
import sys
from pathlib import Path
from subprocess import DEVNULL, Popen, TimeoutExpired
from typing import Any

import numpy as np

from fastcbow.corpus.vocabulary import Indexed
from fastcbow.engine import Engine
from fastcbow.engine.tables import streams_for
from fastcbow.engine.threads import pool_driver
from fastcbow.kernels import cache
from fastcbow.kernels.text.formatting import format_block
from fastcbow.kernels.training.worker import work
from fastcbow.network import Network
from fastcbow.options import Options
from fastcbow.system.machine import usable_cores

_WORDS, _SECONDS_TO_WAIT = 200, 60  # so many words train in batches, as a text does
_PROGRAM = f"""import sys; sys.path = sys.argv[2:]; from {__name__} import kernel_arguments, pickle, work
work.compile(*kernel_arguments(pickle.loads(bytes.fromhex(sys.argv[1]))))"""


def kernel_arguments(options: Options) -> tuple[Any, ...]:
    """Of the types that a text needs under these options."""
    engine = Engine(Network.untrained(options, np.full(_WORDS, 1000)), 1, 1)
    text = engine.text(Indexed(np.frombuffer(b"", np.uint32), np.zeros(1, np.uint32)))
    return engine.arguments(text, np.zeros(0), np.zeros(1), np.uint64(0))


class SecondCompiler(contextlib.ExitStack):
    _process: Popen[bytes] | None = None

    def __init__(self, options: Options) -> None:
        super().__init__()
        self._options = options
        is_python = Path(sys.executable or "").name.startswith("python")  # not a program that embeds it
        if is_python and usable_cores() > 1 and cache.lacks(work.function):
            command = [sys.executable, "-c", _PROGRAM, pickle.dumps(options).hex(), *map(str, sys.path)]
            with contextlib.suppress(OSError):
                self._process = Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
                self.callback(self.enter_context(self._process).kill)

    def wait(self, network: Network) -> None:
        """Unless the corpus has turned out to need another kernel."""
        if self._process and streams_for(network) == kernel_arguments(self._options)[-1].streams:
            pool_driver(2, kernel_arguments(self._options))
            format_block([], np.zeros((0, 1), np.float32), " ", labelled=False)
            with contextlib.suppress(TimeoutExpired):
                self._process.wait(_SECONDS_TO_WAIT)
