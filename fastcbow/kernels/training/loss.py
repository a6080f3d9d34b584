"""What an architecture asks of a loss."""

import numpy as np

from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.structs import Struct

from .chunk import Chunk, Slots


class Loss(Struct):
    """A loss has the rows of W', and learns from one worker's slots."""

    slots: Slots
    w_in: Matrix  # only to prefetch from

    def plan(self, chunk: Chunk, count: int, seed: np.uint64) -> None:
        """Work out which rows of W' the first `count` slots will need."""

    def learn(self, first: int, stop: int, alpha: float) -> float:
        """Train the slots from `first` to `stop`, at most FORWARD_PASSES, and return the sum of their E.

        W' is updated, and each slot's row of `hidden` is replaced by its correction, -alpha W'e times its scale.
        """
        raise NotImplementedError

    def assist(self, thread: int) -> None:
        """Do the work of a thread that has no examples of its own."""

    def finish(self) -> None:
        """Leave W' complete, before a worker returns."""
