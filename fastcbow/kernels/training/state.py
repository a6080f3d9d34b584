"""What a worker is given: the weights, the chunks to train on, and its buffers."""

from typing import NamedTuple

import numpy as np

from fastcbow.kernels.simd.matrix import Matrix

from .examples import Examples
from .private_rows import PrivateRows

Span = tuple[int, int]  # the first, and the one after the last

LOSS, EXAMPLES, WORDS, CHUNKS = range(4)  # the columns of `totals`
# As a tuple's length, the number of streams is known to the compiler.
FOUR_STREAMS, ONE_STREAM = (0, 1, 2, 3), (0,)
LONGEST_RUN = 12
# A correction takes the row of an h that has been used, four slots earlier. Three more h of each stream may be written.
BATCH_ROWS = 4 + 4 * (LONGEST_RUN + 3)
NO_TARGET = -1  # in a slot of the last batches that no example fills


class Weights(NamedTuple):
    w_in: Matrix  # W, (V + private rows, N)
    w_out: Matrix  # W' with a row for each of its columns, (V + private rows, N)
    rates: np.ndarray  # float32, for `entry`: how fast each row of W learns, or 0 if it is frozen
    decay: float
    private_rows: int


class Launch(NamedTuple):
    """Chunks to train on, in order. Worker w starts with numbers w, w + workers, and so on."""

    starts: np.ndarray  # int64 (chunks,): each chunk's first position
    chunk_size: int
    alphas: (
        np.ndarray
    )  # float64 (chunks + 1,): the learning rate at the start of each chunk, and after the last
    key: np.uint64
    reuse: int  # how many examples a drawn negative serves
    taken: np.ndarray  # int64: how many chunks have left each worker's queue, then the threads arrived
    limit: int  # the most chunks that a worker takes before it returns, its rows unmerged
    most_repeats: float  # the `repeat_rate` of a chunk from which on its runs are single examples


class Workspace(NamedTuple):
    """The buffers of all workers."""

    examples: Examples
    vectors: Matrix  # (workers * BATCH_ROWS, N): each worker's `hidden` and `corrections`
    totals: np.ndarray  # float64 (workers, 4)
    streams: tuple[int, ...]  # FOUR_STREAMS or ONE_STREAM


class Chunk(NamedTuple):
    """One worker's piece of work, with its examples drawn."""

    seed: np.uint64
    worker: int
    private: PrivateRows
    examples: Examples
    size: int  # how many examples
    left: int  # how far their windows reach at the most
    right: int
    reuse: int
    first_alpha: float
    slope: float  # of alpha, for each example
    streams: tuple[int, ...]
    run: int  # how many examples of each stream a batch takes
    hidden: Matrix  # h for each slot of a batch
    corrections: Matrix  # -alpha W'e for each slot
