"""The rows of a matrix that have changed: finding them, and applying them to another copy.

A row's step is kept as a scale and a byte for each number. Rounding to that errs by under 1% of a typical step,
which is lost in the noise of sampling, and leaves a quarter of the bytes to move. The weights stay float32.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline

_LEVELS = 127
_SMALLEST_SCALE = 1e-30  # its inverse is still finite


class Change(NamedTuple):
    rows: np.ndarray  # uint32 (changed,), ascending
    scales: np.ndarray  # float32 (changed,)
    steps: np.ndarray  # int8 (changed, size): times its scale, what to add to each row


def _with_padding(matrix: np.ndarray) -> np.ndarray:
    """The same rows as a contiguous array, since only loops over those become vector instructions."""
    if matrix.flags.c_contiguous:
        return matrix
    if matrix.strides[1] != matrix.itemsize:
        raise ValueError("each row of a matrix must be contiguous")
    return np.lib.stride_tricks.as_strided(matrix, (len(matrix), matrix.strides[0] // matrix.itemsize))


@inline
def _put(change: Change, place: int, row: int, step: np.ndarray) -> bool:
    """Round a step into its place, and say whether it is other than zero."""
    # Compared as integers, magnitudes keep their order, and NaN wins, so that divergence is passed on.
    bits = np.int32(0)
    for k in range(len(step)):
        bits = max(bits, np.int32(np.float32(step[k]).view(np.int32) & 0x7FFFFFFF))
    if bits == 0:
        return False
    scale = np.int32(bits).view(np.float32) / np.float32(_LEVELS)
    inverse, rounded = np.float32(1) / max(scale, np.float32(_SMALLEST_SCALE)), change.steps[u64(place)]
    for k in range(len(step)):
        rounded[k] = np.int32(np.rint(step[k] * inverse))
    change.rows[u64(place)], change.scales[u64(place)] = row, scale
    return True


@Kernel
def _withdraw(trained: np.ndarray, start: np.ndarray, found: Change, step: np.ndarray) -> int:
    """Both matrices are float32 (rows, size or more), and `step` is room for one row."""
    count = 0
    for row in range(len(trained)):
        after, before = trained[row], start[row]
        for k in range(len(step)):
            step[k] = after[k] - before[k]
        if _put(found, count, row, step):
            count += 1
            for k in range(len(step)):
                after[k] = before[k]
    return count


def withdraw(trained: np.ndarray, start: np.ndarray) -> Change:
    """How `trained` differs from `start`, to which it is set back."""
    if trained.shape != start.shape:
        raise ValueError("the matrices differ in shape")
    rows, size = start.shape  # only the part of `found` that is filled takes memory
    found = Change(np.empty(rows, np.uint32), np.empty(rows, np.float32), np.empty((rows, size), np.int8))
    count = _withdraw(_with_padding(trained), _with_padding(start), found, np.empty(size, np.float32))
    return Change(*(array[:count] for array in found))


@Kernel
def _apply(matrix: np.ndarray, change: Change) -> None:
    for place in range(len(change.rows)):
        row, scale, step = matrix[change.rows[place]], change.scales[place], change.steps[place]
        for k in range(len(step)):
            row[k] += scale * np.float32(step[k])


def apply(matrix: np.ndarray, change: Change) -> None:
    if len(change.rows):
        if change.rows.max() >= len(matrix) or change.steps.shape != (len(change.rows), matrix.shape[1]):
            raise ValueError("a change does not fit its matrix")
        _apply(_with_padding(matrix), change)
