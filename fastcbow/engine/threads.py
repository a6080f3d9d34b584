"""Running a kernel on several threads: Numba's pool in the command, and Python's threads inside other programs."""

import contextlib
import contextvars
import multiprocessing
from collections.abc import Iterator
from typing import Any

import numba

from fastcbow.kernels.compiling import Kernel
from fastcbow.kernels.parallel import address_of, on_threads
from fastcbow.kernels.structs import Struct
from fastcbow.system.threads import ThreadPool

# Starting the pool fixes multiprocessing's start method, and under OpenMP kills a forked child that uses it too.
_owns_the_process = contextvars.ContextVar("owns_the_process", default=False)


@contextlib.contextmanager
def numbas_pool() -> Iterator[None]:
    """Let this thread use Numba's pool inside the block. Only a program of our own may do that."""
    # Under "forkserver" the pool's lock would start a resource tracker, which imports from the working folder.
    if multiprocessing.get_start_method(allow_none=True) is None:
        multiprocessing.set_start_method("spawn")
    token = _owns_the_process.set(True)
    try:
        yield
    finally:
        _owns_the_process.reset(token)


def _pool_driver(threads: int) -> Any:
    """Return the machine code that runs a kernel on Numba's pool, or None where that is not to be used."""
    if _owns_the_process.get() and 1 < threads <= numba.get_num_threads():
        with contextlib.suppress(Exception):  # Numba's private parts may move; Python's threads do as well
            return on_threads.compile(threads, 0, 0)
        _owns_the_process.set(False)
    return None


def run_on_threads(kernel: Kernel, struct: Struct, threads: int, may_use_pool: bool) -> None:
    """Call `kernel(struct)` on so many threads at once, and wait for all of them."""
    compiled = kernel.compile(struct)
    if may_use_pool and (driver := _pool_driver(threads)):
        driver.entry_point(threads, address_of(compiled), struct.address)
        return
    with ThreadPool(threads) as pool:
        others = [pool.submit(compiled.entry_point, struct) for _ in range(threads - 1)]
        compiled.entry_point(struct)
        for task in others:
            task.result()
