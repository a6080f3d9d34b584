"""What a worker is given, and what it asks of an architecture, a loss and a way to combine a context.

Those three are named tuples with methods. Numba knows no such methods, so kernels call them as `name(self, ...)`,
and the choice is made when they compile. A method that a class leaves out does nothing.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from fastcbow.kernels.compiling import INLINE_OPTIONS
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
    alphas: np.ndarray  # float64 (chunks + 1,): at the start of each chunk, and after the last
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


def _method(declaration: Callable[..., Any]) -> Any:
    def choose(*arguments: Any) -> Any:
        return getattr(getattr(arguments[0], "instance_class", None), declaration.__name__, declaration)

    overload(declaration, jit_options=INLINE_OPTIONS, strict=False)(choose)
    return declaration


@_method
def train_chunk(architecture: Any, weights: Weights, loss: Any, chunk: Chunk) -> Any:
    """Train on a chunk's windows. Returns the sum of the losses, and the number of examples."""


@_method
def plan(loss: Any, chunk: Chunk, slots: int, seed: Any) -> None:
    """Work out which rows of W' the first `slots` of the chunk's `targets` will need."""


@_method
def learn(loss: Any, w_out: Matrix, chunk: Chunk, slots: Span, alpha: float) -> Any:
    """Take these slots' h from `hidden`, update W', and set `corrections` to -alpha * dE/dh. Returns the sum of E."""


@_method
def assist(loss: Any, w_out: Matrix, worker: int) -> None:
    """The work of a thread that has no examples of its own."""


@_method
def finish(loss: Any, w_out: Matrix, worker: int) -> None:
    """Leave W' complete before a worker returns."""


@_method
def begin_chunk(combiner: Any, chunk: Chunk) -> None:
    """Set up the combiner's own weights."""


@_method
def gather(combiner: Any, hidden: Matrix, w_in: Matrix, chunk: Chunk, span: Span) -> None:
    """Set h for these neighbouring examples of one line."""


@_method
def scatter(combiner: Any, corrections: Matrix, w_in: Matrix, chunk: Chunk, span: Span) -> None:
    """Hand their corrections back to the rows of their contexts."""


@_method
def learn_positions(combiner: Any, corrections: Matrix, w_in: Matrix, chunk: Chunk, run: Span) -> None:
    """Update the combiner's own weights."""


@_method
def end_chunk(combiner: Any, chunk: Chunk) -> None:
    """Keep what the combiner's own weights have learnt."""


@_method
def merge_positions(combiner: Any, worker: int) -> None:
    """Merge the worker's copy of the combiner's own weights."""
