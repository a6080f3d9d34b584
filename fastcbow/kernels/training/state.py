"""What a worker is given: the weights, the chunks to train on, and its buffers."""

from typing import NamedTuple

import numpy as np

from fastcbow.kernels.simd.matrix import Matrix

from .examples import Examples
from .private_rows import PrivateRows

LOSS, EXAMPLES, WORDS, CHUNKS = range(4)  # the columns of `totals`


class Weights(NamedTuple):
    w_in: Matrix  # W
    w_out: Matrix  # W', a row for each of its columns
    rates: np.ndarray  # float32, for `entry`: how fast each row of W learns, or 0 if it is frozen
    decay: float
    private_rows: int


class Launch(NamedTuple):
    """Chunks to train on, in order. Worker w starts with numbers w, w + workers, and so on."""

    starts: np.ndarray  # int64: each chunk's first position
    chunk_size: int
    alphas: np.ndarray  # float64: the learning rate at the start of each chunk, and after the last
    key: np.uint64
    reuse: int  # how many examples a drawn negative serves
    taken: np.ndarray  # int64: how many chunks have left each worker's queue, then the threads arrived
    limit: int  # the most chunks that a worker takes before it returns, its rows unmerged


class Workspace(NamedTuple):
    """A row of each array for each worker. The first four make up its `Examples`."""

    words: np.ndarray
    bits: np.ndarray
    line_stops: np.ndarray
    windows: np.ndarray
    rows: np.ndarray  # uint32: where in W each of `words` is, for this worker
    rates: np.ndarray  # float32: each one's entry of `Weights.rates`
    totals: np.ndarray  # float64


class Chunk(NamedTuple):
    """One worker's piece of work, with its examples drawn."""

    worker: int
    private: PrivateRows
    examples: Examples
    size: int  # how many examples
    reuse: int
    rows: np.ndarray
    rates: np.ndarray
    last: int  # the last filled place of `rows`
    first_alpha: float
    slope: float  # of alpha, for each example
