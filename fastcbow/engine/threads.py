"""Running a kernel on several threads: Numba's pool in the command, and Python's threads inside other programs."""

import contextlib
import contextvars
from collections.abc import Iterator
from typing import Any

import numba

from fastcbow.kernels.compiling import Kernel
from fastcbow.kernels.parallel import address_of, on_threads
from fastcbow.system.threads import ThreadPool

# Starting the pool fixes multiprocessing's start method, and under OpenMP kills a forked child that uses it too.
_owns_the_process = contextvars.ContextVar("owns_the_process", default=False)


@contextlib.contextmanager
def numbas_pool() -> Iterator[None]:
    """For a program of our own, and only in the thread that enters."""
    token = _owns_the_process.set(True)
    try:
        yield
    finally:
        _owns_the_process.reset(token)


def pool_driver(threads: int, arguments: tuple[object, ...]) -> Any:
    """The machine code that runs a kernel on Numba's pool, or None where that is not to be used."""
    if _owns_the_process.get() and 1 < threads <= numba.get_num_threads():
        with contextlib.suppress(Exception):  # Numba's private parts may move; Python's threads do as well
            return on_threads.compile(threads, 0, arguments)
        _owns_the_process.set(False)
    return None


def run_on_threads(kernel: Kernel, threads: int, arguments: tuple[object, ...]) -> None:
    compiled = kernel.compile(*arguments)
    if driver := pool_driver(threads, arguments):
        driver.entry_point(threads, address_of(compiled), arguments)
        return
    with ThreadPool(threads) as pool:
        others = [pool.submit(compiled.entry_point, *arguments) for _ in range(threads - 1)]
        compiled.entry_point(*arguments)
        for task in others:
            task.result()
