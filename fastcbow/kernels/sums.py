"""Sums of chosen rows of a matrix, without the copy of them that NumPy would make."""

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel


@Kernel
def sum_rows(
    table: np.ndarray, rows: np.ndarray, ends: np.ndarray, total: np.ndarray, sums: np.ndarray
) -> None:
    """sums[k] = table[rows[ends[k - 1] : ends[k]]].sum(axis=0), for `table` (words, size) and `sums` (texts, size).

    total: float64 (size,), room for one sum. In float32, the last words of a long text would count for less.
    """
    start = 0
    for text in range(len(ends)):
        for column in range(len(total)):
            total[column] = 0
        for at in range(start, ends[text]):
            row = table[rows[u64(at)]]
            for column in range(len(total)):
                total[column] += row[column]
        for column in range(len(total)):
            sums[text, column] = total[column]
        start = ends[text]


@Kernel
def add_rows(
    target: np.ndarray,
    target_ids: np.ndarray,
    source: np.ndarray,
    source_ids: np.ndarray,
    weights: np.ndarray,
) -> None:
    """target[target_ids[k]] += weights[k] * source[source_ids[k]] for each k. Both matrices are (rows, size)."""
    for k in range(len(weights)):
        total, row, weight = target[target_ids[k]], source[source_ids[k]], np.float32(weights[k])
        for column in range(len(total)):
            total[column] += weight * row[column]
