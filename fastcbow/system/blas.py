"""Keeps NumPy's matrix products on one thread for a while, and then restores the program's own setting."""

import contextlib
import threading
from collections.abc import Iterator

# The setting belongs to the whole process, so the first thread to come changes it and the last restores it.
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
            _restoring.enter_context(threadpool_limits(1, "blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _restoring.close()
