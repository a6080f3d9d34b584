"""What a worker asks of an architecture, and that of a loss and of a way to combine a context.

All are named tuples with methods. Numba knows no such methods, so kernels call them as `name(self, ...)`,
and the choice is made when they compile. A method that a class leaves out does nothing.
"""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

from fastcbow.kernels.compiling import INLINE_OPTIONS
from fastcbow.kernels.simd.matrix import Matrix

from .private_rows import PrivateRows
from .state import Chunk, Weights


def _method(declaration: Callable[..., Any]) -> Any:
    def choose(*arguments: Any) -> Any:
        return getattr(arguments[0].instance_class, declaration.__name__, declaration)

    overload(declaration, jit_options=INLINE_OPTIONS, strict=False)(choose)
    return declaration


@_method
def train_on(architecture: Any, weights: Weights, loss: Any, chunk: Chunk, reach: int) -> Any:
    """Train on a chunk's examples, whose windows go `reach` to the right, and return the sum of their losses."""


@_method
def plan(
    loss: Any, w_out: Matrix, private: PrivateRows, worker: int, example: int, target: int, bits: int
) -> None:
    """Hear of an example's target a few examples early, and ask for the rows that it will need."""


@_method
def learn(loss: Any, w_out: Matrix, worker: int, example: int, hidden: Any, alpha: float) -> Any:
    """Take h, update W', and return the correction -alpha * dE/dh and the loss E."""


@_method
def assist(loss: Any, w_out: Matrix, worker: int) -> None:
    """The work of a thread that has no examples of its own."""


@_method
def finish(loss: Any, w_out: Matrix, worker: int) -> None:
    """Leave W' complete before a worker returns."""


@_method
def gather(combiner: Any, w_in: Matrix, worker: int, context: Any, share: float) -> Any:
    """Return h."""


@_method
def scatter(
    combiner: Any,
    w_in: Matrix,
    worker: int,
    context: Any,
    share: float,
    rates: Any,
    correction: Any,
    bits: int,
) -> None:
    """Hand the correction of h back to the context's rows."""


@_method
def exchange(combiner: Any, worker: int) -> None:
    """Merge the worker's copy of the combiner's own weights."""


@_method
def settle(combiner: Any, worker: int) -> None:
    """Called after each chunk that was trained on."""
