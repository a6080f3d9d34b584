"""Workers that truly run side by side, simulated on one core.

With more threads than cores only a few run at a time, and those see each other's merges promptly. Here the
workers take turns, a chunk each, so that every merge is as stale as with a core for each worker.
"""

import contextlib
from unittest import mock

from fastcbow.engine import engine
from fastcbow.kernels.simd.scalars import COUNTER_SPACING


def _in_turns(kernel, workers, arguments):
    *before, launch, space = arguments
    arguments = (*before, launch._replace(limit=1), space)
    compiled = kernel.compile(*arguments)
    for _ in range(len(launch.starts) // workers + 2):  # the last turn finds no chunk, and merges all rows
        for worker in range(workers):
            launch.taken[workers * COUNTER_SPACING] = worker
            compiled.entry_point(*arguments)


@contextlib.contextmanager
def simulated():
    # So many cores would get through a whole epoch of the benchmark corpus in one launch.
    with (
        mock.patch.object(engine, "run_on_threads", _in_turns),
        mock.patch.object(engine.Engine, "slices", lambda _, chunks: [chunks]),
    ):
        yield
