"""Sums of chosen rows of a matrix, without the copy of them that NumPy would make."""

import numpy as np

from fastcbow.kernels.compiling import Kernel


@Kernel
def add_rows(
    out: np.ndarray, to: np.ndarray, matrix: np.ndarray, ids: np.ndarray, weights: np.ndarray
) -> None:
    """out[to[k]] += weights[k] * matrix[ids[k]] for each k. Both matrices are (rows, size)."""
    for k in range(len(weights)):
        total = out[to[k]]
        row = matrix[ids[k]]
        weight = np.float32(weights[k])
        for column in range(len(total)):
            total[column] += weight * row[column]
