"""Plain loops over float32 rows, which the compiler turns into vector instructions."""

import numpy as np
from numba import njit

from fastcbow.kernels.compiling import inline


@njit(fastmath={"contract", "reassoc"}, forceinline=True, _nrt=False)  # "reassoc" lets it add in any order
def dot(first: np.ndarray, second: np.ndarray) -> np.float32:
    total = np.float32(0)
    for column in range(len(first)):
        total += first[column] * second[column]
    return total


@inline
def add_scaled(row: np.ndarray, factor: float | np.float32, other: np.ndarray) -> None:
    """row += factor * other"""
    single = np.float32(factor)
    for column in range(len(row)):
        row[column] += single * other[column]


@inline
def scale(row: np.ndarray, factor: float | np.float32) -> None:
    single = np.float32(factor)
    for column in range(len(row)):
        row[column] *= single


@inline
def clear(row: np.ndarray) -> None:
    for column in range(len(row)):
        row[column] = 0
