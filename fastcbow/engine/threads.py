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


def compiled_for(kernel: Kernel, threads: int, arguments: tuple[object, ...]) -> tuple[Any, Any]:
    """The kernel's machine code, and that which runs it on Numba's pool, or None where that is not to be used."""
    compiled = kernel.compile(*arguments)
    if _owns_the_process.get() and 1 < threads <= numba.get_num_threads():
        with contextlib.suppress(Exception):  # Numba's private parts may move; Python's threads do as well
            return compiled, on_threads.compile(threads, address_of(compiled), arguments)
        _owns_the_process.set(False)
    return compiled, None


def run_on_threads(kernel: Kernel, threads: int, arguments: tuple[object, ...]) -> None:
    compiled, driver = compiled_for(kernel, threads, arguments)
    if driver:
        driver.entry_point(threads, address_of(compiled), arguments)
        return
    with ThreadPool(threads) as pool:
        others = [pool.submit(compiled.entry_point, *arguments) for _ in range(threads - 1)]
        compiled.entry_point(*arguments)
        for task in others:
            task.result()
