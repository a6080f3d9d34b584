"""Workers that truly run side by side, simulated on one core.

With more threads than cores only a few run at a time, and those see each other's merges promptly. Here the
workers take turns, a chunk each, so that every merge is as stale as with a core for each worker.
"""

import contextlib
import dataclasses
from unittest import mock

from fastcbow.engine import engine
from fastcbow.kernels.simd.scalars import COUNTER_SPACING


def _in_turns(kernel, launch, workers, may_use_pool):
    launch = dataclasses.replace(launch, limit=1)
    compiled = kernel.compile(launch)
    for _ in range(launch.chunk_count // workers + 2):  # the last turn finds no chunk, and merges all rows
        for worker in range(workers):
            launch.taken[workers * COUNTER_SPACING] = worker
            compiled.entry_point(launch)


@contextlib.contextmanager
def simulated():
    # So many cores would get through a whole epoch of the benchmark corpus in one launch.
    with (
        mock.patch.object(engine, "run_on_threads", _in_turns),
        mock.patch.object(engine.Engine, "slices", lambda _, chunks: [chunks]),
    ):
        yield
