"""Work on a file's blocks on all cores, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

from fastcbow.system.machine import usable_cores
from fastcbow.system.threads import ThreadPool

Block = TypeVar("Block")
Result = TypeVar("Result")

# More would only wait for the one thread that reads or writes the file.
_MAX_THREADS = 8


def map_ahead(work: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
    """Like `map`, with the next few results being made while the caller uses this one."""
    threads = min(usable_cores(), _MAX_THREADS)
    pending: deque[Future[Result]] = deque()
    with ThreadPool(threads) as pool:
        for block in blocks:
            pending.append(pool.submit(work, block))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
