"""What a worker asks of an architecture, and that of a loss and of a way to combine a context.

All are named tuples with methods. Numba knows no such methods, so kernels call them as `name(self, ...)`,
and the choice is made when they compile. A method that a class leaves out does nothing.
"""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

from fastcbow.kernels.compiling import INLINE_OPTIONS
from fastcbow.kernels.simd.matrix import Matrix

from .state import Chunk, Span, Weights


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
