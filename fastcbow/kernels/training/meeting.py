"""AdaSum, as in `changes.py`, for replicas in one process. No step has to travel, so none is stored or rounded."""

import numpy as np
from llvmlite import ir

from fastcbow.kernels.compiling import Kernel, inline
from fastcbow.kernels.simd.emitting import Argument, Emitter, emitted
from fastcbow.kernels.simd.matrix import Matrix, Row
from fastcbow.kernels.simd.rows import add_product, copy, dot, multiply, prefetch, row, subtract

_ROWS_AHEAD = 2  # the CPU follows only a few matrices by itself
_SMALLEST_SQUARE = np.float32(1e-30)


@emitted(lambda like: like)
def _matrix_at(emit: Emitter, like: Argument, address: Argument) -> ir.Value:
    return emit.builder.inttoptr(address.value, like.value.type)


@inline
def _combine(a: Row, b: Row) -> None:
    half = dot(a, b) * np.float32(0.5)
    multiply(a, a, np.float32(1) - half / max(dot(a, a), _SMALLEST_SQUARE))
    add_product(a, b, np.float32(1) - half / max(dot(b, b), _SMALLEST_SQUARE))


@Kernel
def meet(merged: Matrix, replicas: np.ndarray, steps: Matrix, start: int, stop: int) -> None:
    """Add the replicas' steps to these rows of `merged`, and give every replica the result.

    `replicas` holds the addresses of matrices like `merged`, and `steps` has a row of room for each.
    """
    for number in range(start, stop):
        common, count = row(merged, number), 0
        for address in replicas:
            own, step = row(_matrix_at(merged, address), number), row(steps, count)
            prefetch(own, _ROWS_AHEAD)
            subtract(step, own, common)
            count += dot(step, step) != 0  # true of NaN, so that divergence is passed on
        if count == 0:
            continue
        gap = 1
        while gap < count:
            for first in range(0, count - gap, 2 * gap):
                _combine(row(steps, first), row(steps, first + gap))
            gap *= 2
        add_product(common, steps, 1)
        for address in replicas:
            copy(row(_matrix_at(merged, address), number), common)
