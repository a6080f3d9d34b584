"""The thread pool that all of fastcbow uses, and holding back signals on the main thread."""

import contextlib
import importlib
import queue
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from types import FrameType
from typing import Any

from .machine import usable_cores


class ThreadPool(Executor):
    """Runs tasks on up to so many threads.

    `ThreadPoolExecutor` would refuse all work once a program's main thread has ended, which is how many scripts
    leave a thread to train.
    """

    def __init__(self, threads: int) -> None:
        self._tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._max_threads = threads

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        if len(self._threads) < self._max_threads:
            thread = threading.Thread(target=self._work, daemon=True)  # an abandoned pool must not block exit
            thread.start()
            self._threads.append(thread)
        future: Future[Any] = Future()
        self._tasks.put((future, lambda: function(*arguments, **options)))
        return future

    def _work(self) -> None:
        for future, task in iter(self._tasks.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(task())
                except BaseException as error:
                    future.set_exception(error)
            del future, task  # an idle thread must not keep their arrays alive
        self._tasks.put(None)  # for the next thread

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Finish the tasks that were submitted."""
        self._tasks.put(None)
        for thread in self._threads if wait else ():
            thread.join()


def map_ahead(work: Callable[[Any], Any], blocks: Iterable[Any]) -> Iterator[Any]:
    """Yield `work(block)` for each block. The next few results are made while the caller uses this one."""
    threads = min(usable_cores(), 8)  # more would only wait for the one that reads or writes the file
    pending: deque[Future[Any]] = deque()
    with ThreadPool(threads) as pool:
        for block in blocks:
            pending.append(pool.submit(work, block))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Python's handlers of these signals run after the block instead of inside it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = (number for number in (signal.SIGINT, signal.SIGTERM) if callable(signal.getsignal(number)))
    handlers: dict[int, Any] = {number: signal.getsignal(number) for number in numbers}
    arrived: dict[int, FrameType | None] = {}
    try:
        for number in handlers:
            signal.signal(number, arrived.__setitem__)
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number, frame in arrived.items():
            handlers[number](number, frame)


def _let_scipy_import() -> None:
    """Import the standard thread pool, as SciPy will. Python refuses that once the main thread has ended."""
    try:
        importlib.import_module("concurrent.futures.thread")
    except RuntimeError:  # it cannot register its handler for the exit, which has begun
        from unittest import mock

        with mock.patch("threading._register_atexit"):
            importlib.import_module("concurrent.futures.thread")


_let_scipy_import()
