"""Adding up the rows of each text's words."""

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel


@Kernel
def sum_rows(
    table: np.ndarray, rows: np.ndarray, ends: np.ndarray, total: np.ndarray, sums: np.ndarray
) -> None:
    """Each row of `sums` gets the table's rows that are listed up to its end.

    `total` is room for one sum in float64, since in float32 the last words of a long text would count for less.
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
