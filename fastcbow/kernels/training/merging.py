"""Merging replicas of a matrix by AdaSum (Maleki et al. 2021), and the changes that a cluster sends for that.

A row's step is its trained value less its value at the last merge. AdaSum adds orthogonal steps, and averages
parallel ones.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline
from fastcbow.kernels.simd.matrix import Matrix, matrix_at
from fastcbow.kernels.simd.rows import add_product, copy, dot, multiply, prefetch, subtract

_ROWS_AHEAD = 2  # the CPU follows only a few matrices by itself
_TINY = np.float32(1e-30)  # its inverse is still finite
_LEVELS = 127


@inline
def _adasum(a: Matrix, b: Matrix) -> None:
    """Merge the step b into the step a."""
    half = dot(a, b) * np.float32(0.5)
    multiply(a, a, np.float32(1) - half / max(dot(a, a), _TINY))
    add_product(a, b, np.float32(1) - half / max(dot(b, b), _TINY))


@Kernel
def _merge_rows(merged: Matrix, replicas: np.ndarray, steps: Matrix, start: int, stop: int) -> None:
    """Merge the rows from `start` to `stop`.

    replicas: int64 (replicas,), the addresses of the values of matrices like `merged`.
    steps: room, (replicas, N).
    """
    for number in range(start, stop):
        common = merged[number]
        count = 0
        for address in replicas:
            own = matrix_at(merged, address)[number]
            step = steps[count]
            prefetch(own[_ROWS_AHEAD])
            subtract(step, own, common)
            count += dot(step, step) != 0  # true of NaN, so that divergence is passed on
        if count == 0:
            continue
        gap = 1
        while gap < count:
            for first in range(0, count - gap, 2 * gap):
                _adasum(steps[first], steps[first + gap])
            gap *= 2
        add_product(common, steps, 1.0)
        for address in replicas:
            copy(matrix_at(merged, address)[number], common)


def merge_replicas(merged: Matrix, replicas: list[np.ndarray], part: int = 0, parts: int = 1) -> None:
    """Merge the replicas' steps into one part of the rows. Where the parts are cut does not change the result.

    Each replica is the `values` of a matrix like `merged`, and gets the result as well.
    """
    rows, size = merged.values.shape
    addresses = np.array([replica.ctypes.data for replica in replicas], np.int64)
    start = rows * part // parts
    stop = rows * (part + 1) // parts
    _merge_rows(merged, addresses, Matrix(len(replicas), size), start, stop)


class Change(NamedTuple):
    """Steps in a quarter of the bytes. Rounding errs by under 1% of a step, less than the noise of sampling."""

    rows: np.ndarray  # uint32 (changed,), ascending
    scales: np.ndarray  # float32 (changed,)
    steps: np.ndarray  # int8 (changed, size): times its scale, what to add to each row


def _with_padding(matrix: np.ndarray) -> np.ndarray:
    """Return the same rows as a contiguous array, since only loops over those become vector instructions."""
    if matrix.flags.c_contiguous:
        return matrix
    if matrix.strides[1] != matrix.itemsize:
        raise ValueError("each row of a matrix must be contiguous")
    return np.lib.stride_tricks.as_strided(matrix, (len(matrix), matrix.strides[0] // matrix.itemsize))


@Kernel
def _take_change(trained: np.ndarray, start: np.ndarray, found: Change, step: np.ndarray) -> int:
    """Fill `found`, and return its number of rows.

    Both matrices are float32 (rows, size or more), and `step` is room for one row.
    """
    count = 0
    for number in range(len(trained)):
        after = trained[number]
        before = start[number]
        for k in range(len(step)):
            step[k] = after[k] - before[k]
            after[k] = before[k]
        largest = np.int32(0)
        # Compared as integers, magnitudes keep their order, and NaN wins, so that divergence is passed on.
        for k in range(len(step)):
            largest = max(largest, np.int32(np.float32(step[k]).view(np.int32) & 0x7FFFFFFF))
        if largest:
            scale = np.int32(largest).view(np.float32) / np.float32(_LEVELS)
            inverse = np.float32(1) / max(scale, _TINY)
            rounded = found.steps[u64(count)]
            for k in range(len(step)):
                rounded[k] = np.int32(np.rint(step[k] * inverse))
            found.rows[count] = number
            found.scales[count] = scale
            count += 1
    return count


def take_change(trained: np.ndarray, start: np.ndarray) -> Change:
    """Return how `trained` differs from `start`, to which it is set back."""
    if trained.shape != start.shape:
        raise ValueError("the matrices differ in shape")
    rows, size = start.shape  # only the part of `found` that is filled takes memory
    found = Change(
        rows=np.empty(rows, np.uint32),
        scales=np.empty(rows, np.float32),
        steps=np.empty((rows, size), np.int8),
    )
    count = _take_change(_with_padding(trained), _with_padding(start), found, np.empty(size, np.float32))
    return Change(*(array[:count] for array in found))


@Kernel
def _apply_change(matrix: np.ndarray, change: Change) -> None:
    """Add a change to a matrix, which is float32 (rows, size or more)."""
    for place in range(len(change.rows)):
        values = matrix[change.rows[place]]
        scale = change.scales[place]
        step = change.steps[place]
        for k in range(len(step)):
            values[k] += scale * np.float32(step[k])


def apply_change(matrix: np.ndarray, change: Change) -> None:
    """Add a change to a matrix, after checking that it fits."""
    if len(change.rows):
        if change.rows.max() >= len(matrix) or change.steps.shape != (len(change.rows), matrix.shape[1]):
            raise ValueError("a change does not fit its matrix")
        _apply_change(_with_padding(matrix), change)


def merge_changes(changes: Sequence[Change]) -> Change:
    """Merge the replicas' changes into one, by unpacking the rows that any has changed."""
    rows = np.unique(np.concatenate([change.rows for change in changes]))
    merged, *replicas = (Matrix(len(rows), changes[0].steps.shape[1]) for _ in range(1 + len(changes)))
    for replica, change in zip(replicas, changes, strict=True):
        places = np.searchsorted(rows, change.rows).astype(np.uint32)
        apply_change(replica.values, change._replace(rows=places))
    merge_replicas(merged, [replica.values for replica in replicas])
    result = take_change(merged.values, np.zeros(merged.values.shape, np.float32))
    return result._replace(rows=rows[result.rows])
