"""Keeps NumPy's matrix products on one thread for a while, and then restores the program's own setting."""

import contextlib
import threading
from collections.abc import Iterator

from .threads import ThreadPool

# OpenBLAS has one setting for the whole process, so the first user to come changes it and the last restores it.
_lock = threading.Lock()
_users = 0
_restoring = contextlib.ExitStack()


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """Run the block with BLAS on one thread. Blocks may nest, and several threads may be in them at once.

    The last bits of a product depend on how many threads share it, and BLAS's threads would compete with ours.
    """
    from threadpoolctl import threadpool_limits

    global _users
    with _lock:
        if _users == 0:
            _limit_the_process()
        _users += 1
    try:
        with threadpool_limits(1, "blas"):  # for libraries such as MKL, which have a setting for each thread
            yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _restoring.close()


def _limit_the_process() -> None:
    """Set the limit until `_restoring` closes. A thread of ours does both, since threadpoolctl ignores any other."""
    from threadpoolctl import threadpool_limits

    keeper = _restoring.enter_context(ThreadPool(1))
    limits = keeper.submit(threadpool_limits, 1, "blas").result()
    _restoring.callback(keeper.submit, limits.__exit__, None, None, None)
