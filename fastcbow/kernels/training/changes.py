"""The rows of a matrix that have changed: finding them, merging replicas' by AdaSum, and applying them.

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
    rows: np.ndarray  # uint32, ascending
    scales: np.ndarray  # float32
    steps: np.ndarray  # int8: times its scale, what to add to each row

    @classmethod
    def room_for(cls, rows: int, size: int) -> "Change":
        """Only the part that is filled takes memory."""
        return cls(np.empty(rows, np.uint32), np.empty(rows, np.float32), np.empty((rows, size), np.int8))

    def first(self, count: int) -> "Change":
        return Change(*(array[:count] for array in self))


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
    found, step = Change.room_for(*start.shape), np.empty(start.shape[1], np.float32)
    return found.first(_withdraw(_with_padding(trained), _with_padding(start), found, step))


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


@inline
def _copy(source: Change, old: int, target: Change, new: int) -> None:
    target.rows[u64(new)], target.scales[u64(new)] = source.rows[u64(old)], source.scales[u64(old)]
    step, copy = source.steps[u64(old)], target.steps[u64(new)]
    for k in range(len(step)):
        copy[k] = step[k]


@Kernel
def _adasum(a: Change, b: Change, merged: Change, step: np.ndarray) -> int:
    i, j, count = 0, 0, 0
    while i < len(a.rows) or j < len(b.rows):
        in_a = j == len(b.rows) or (i < len(a.rows) and a.rows[i] <= b.rows[j])
        in_b = i == len(a.rows) or (j < len(b.rows) and b.rows[j] <= a.rows[i])
        if in_a and in_b:
            x, y, xy, xx, yy = a.steps[i], b.steps[j], 0, 0, 0
            for k in range(len(step)):
                xy, xx, yy = xy + x[k] * y[k], xx + x[k] * x[k], yy + y[k] * y[k]
            of_x = np.float32(a.scales[i] - b.scales[j] * (xy / max(1, 2 * xx)))
            of_y = np.float32(b.scales[j] - a.scales[i] * (xy / max(1, 2 * yy)))
            for k in range(len(step)):
                step[k] = of_x * np.float32(x[k]) + of_y * np.float32(y[k])
            count += _put(merged, count, a.rows[i], step)
        elif in_a:
            _copy(a, i, merged, count)
            count += 1
        else:
            _copy(b, j, merged, count)
            count += 1
        i, j = i + in_a, j + in_b
    return count


def adasum(changes: list[Change]) -> Change:
    """Pair by pair up a tree, a row's steps a and b become (1 - a·b / 2|a|²) a + (1 - a·b / 2|b|²) b.

    That adds steps which are orthogonal, and averages those which agree.
    """
    if len(changes) == 1:
        return changes[0]
    a, b = adasum(changes[: len(changes) // 2]), adasum(changes[len(changes) // 2 :])
    if not len(a.rows) or not len(b.rows):
        return a if len(a.rows) else b
    size = a.steps.shape[1]
    merged = Change.room_for(len(a.rows) + len(b.rows), size)
    return merged.first(_adasum(a, b, merged, np.empty(size, np.float32)))
