"""Work on a large matrix piece by piece, so that it is never copied whole."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from fastcbow.system.machine import usable_cores
from fastcbow.system.threads import ThreadPool

Piece = TypeVar("Piece")
Result = TypeVar("Result")

BLOCK_FLOATS = 1 << 18
_MOST_THREADS = 4  # each holds working memory, and more would wait for the memory bus
_blas_setting = threading.Lock()  # it belongs to the whole process


def row_blocks(rows: int, columns: int) -> list[slice]:
    step = max(1, BLOCK_FLOATS // columns)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def thread_count() -> int:
    return min(usable_cores(), _MOST_THREADS)


def on_threads(
    work: Callable[[Piece], Result], pieces: Iterable[Piece], most: int = _MOST_THREADS
) -> list[Result]:
    with ThreadPool(min(thread_count(), most)) as pool:
        return list(pool.map(work, pieces))


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """The last bits of a product depend on how many threads BLAS shares it among."""
    from threadpoolctl import threadpool_limits

    with _blas_setting, threadpool_limits(1, "blas"):
        yield


def squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("...k,...k->...", rows, rows)


def normalise(rows: np.ndarray, length: float | np.ndarray = 1) -> np.ndarray:
    """Scale each row to this length, in place. A row of zeros stays."""
    rows *= (length / np.maximum(np.sqrt(squares(rows)), 1e-20))[..., None]
    return rows


def mean_row(matrix: np.ndarray) -> np.ndarray:
    sums = [np.einsum("ij->j", matrix[block]) for block in row_blocks(*matrix.shape)]
    return (np.array(sums, np.float64).sum(axis=0) / len(matrix)).astype(np.float32)
