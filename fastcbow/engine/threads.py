"""Running a kernel on several threads: Numba's pool where that is safe, and Python's threads elsewhere."""

import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba

from fastcbow.kernels.compiling import Kernel
from fastcbow.kernels.parallel import address_of, on_threads

_FIRST_PROCESS = os.getpid()


def _pool_is_safe(threads: int) -> bool:
    # Numba's OpenMP layer kills a forked child that uses the pool after its parent has, and its
    # workqueue layer aborts if two threads launch at once. So only one thread of one process uses it.
    return (
        threads > 1
        and os.getpid() == _FIRST_PROCESS
        and multiprocessing.parent_process() is None
        and threading.current_thread() is threading.main_thread()
        and threads <= numba.get_num_threads()
    )


def compile_for_threads(kernel: Kernel, threads: int, arguments: tuple[Any, ...]) -> None:
    address = address_of(kernel, *arguments)
    if _pool_is_safe(threads):
        on_threads.compile(threads, address, arguments)


def run_on_threads(kernel: Kernel, threads: int, arguments: tuple[Any, ...]) -> None:
    if _pool_is_safe(threads):
        on_threads(threads, address_of(kernel, *arguments), arguments)
    elif threads == 1:
        kernel(*arguments)
    else:
        compiled = kernel.compile(*arguments)
        with ThreadPoolExecutor(threads) as pool:
            for task in [pool.submit(compiled, *arguments) for _ in range(threads)]:
                task.result()
