"""A weight matrix as the kernels hold it: the shared rows, and then each worker's own."""

import numpy as np

from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.training.private_rows import PrivateRows

# Rows of zeros. Position weights use them for places outside a line, and the softmax to fill its last block.
BLANK_ROWS = 9


class SharedMatrix:
    """Holds a copy of `values`. Each worker has copies of the first `private` rows, their snapshots, and blank rows."""

    def __init__(self, values: np.ndarray, workers: int, private: int) -> None:
        self._shared, columns = values.shape
        self.private = min(private, self._shared)
        self._own = 2 * self.private + BLANK_ROWS
        self.matrix = Matrix(self._shared + workers * self._own, columns)
        self.values = self.matrix.values[: self._shared]
        self.values[:] = values

    def rows_of(self, worker: int, damping: float = 1.0) -> PrivateRows:
        """Return a worker's copies. Without any, they start at the shared rows."""
        first = self._shared + worker * self._own if self.private else 0
        return PrivateRows(matrix=self.matrix, first=first, count=self.private, damping=damping)

    def first_blank(self, worker: int) -> int:
        return self._shared + (worker + 1) * self._own - BLANK_ROWS
