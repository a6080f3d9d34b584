"""What CBOW asks of a way to combine a context's rows of W into h."""

import numpy as np

from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.structs import Struct

from .chunk import Chunk, Examples


class Context(Struct):
    """`gather` and `scatter` take a run: the neighbouring examples from `first` to `stop`, which may be none.

    They have the first rows of `hidden`, in order.
    """

    examples: Examples
    w_in: Matrix  # W: (V, N), and the workers' own rows
    # float32, by example. The sum of the context's rows is multiplied by this here, and by a scale in the loss.
    factors: np.ndarray

    def begin(self, chunk: Chunk) -> None:
        """Get any weights of its own ready for a chunk."""

    def gather(self, chunk: Chunk, hidden: Matrix, first: int, stop: int) -> None:
        """Set h for the examples of a run."""
        raise NotImplementedError

    def scatter(self, chunk: Chunk, corrections: Matrix, first: int, stop: int) -> None:
        """Add the corrections of a run's examples to the rows of their contexts."""
        raise NotImplementedError

    def end(self, chunk: Chunk) -> None:
        """Keep what any weights of its own have learnt from a chunk."""

    def merge(self) -> None:
        """Merge the worker's copy of any weights of its own."""
