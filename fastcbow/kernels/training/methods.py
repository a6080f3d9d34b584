"""What a worker asks of an architecture, and that of a loss and of a way to combine a context.

All are named tuples with methods. Numba knows no such methods, so kernels call them as `name(self, ...)`,
and the choice is made when they compile. A method that a class leaves out does nothing.
"""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

from fastcbow.kernels.compiling import INLINE_OPTIONS
from fastcbow.kernels.simd.matrix import Matrix, Row

from .contexts import Context
from .state import Chunk, Weights


def _method(declaration: Callable[..., Any]) -> Any:
    def choose(*arguments: Any) -> Any:
        return getattr(arguments[0].instance_class, declaration.__name__, declaration)

    overload(declaration, jit_options=INLINE_OPTIONS, strict=False)(choose)
    return declaration


@_method
def train_on(architecture: Any, weights: Weights, loss: Any, chunk: Chunk, reach: int) -> Any:
    """Train on a chunk's windows, which go `reach` to the right. Returns the sum of losses, and how many."""


@_method
def plan(loss: Any, chunk: Chunk) -> None:
    """Work out which rows of W' a chunk's examples will need."""


@_method
def learn(
    loss: Any, w_out: Matrix, chunk: Chunk, example: int, hidden: Row, alpha: float, correction: Row
) -> None:
    """Take h, update W', and set the correction to -alpha * dE/dh."""


@_method
def total_loss(loss: Any, chunk: Chunk) -> Any:
    """The sum of E over the chunk that was just trained on."""


@_method
def assist(loss: Any, w_out: Matrix, worker: int) -> None:
    """The work of a thread that has no examples of its own."""


@_method
def finish(loss: Any, w_out: Matrix, worker: int) -> None:
    """Leave W' complete before a worker returns."""


@_method
def gather(combiner: Any, hidden: Row, w_in: Matrix, chunk: Chunk, context: Context, share: float) -> None:
    """Set h."""


@_method
def scatter(
    combiner: Any, correction: Row, w_in: Matrix, chunk: Chunk, context: Context, share: float
) -> None:
    """Hand the correction of h back to the context's rows."""


@_method
def exchange(combiner: Any, worker: int) -> None:
    """Merge the worker's copy of the combiner's own weights."""


@_method
def settle(combiner: Any, worker: int) -> None:
    """Called after each chunk that was trained on."""
