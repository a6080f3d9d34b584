"""Operations on whole rows. Those that make a row write it to their first argument, which may be one of the others.

The number of columns is read at run time, so one kernel serves every vector size.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from numba import types

from fastcbow.kernels.emitting.emitter import Emitter, Variable, emitted
from fastcbow.kernels.emitting.values import Value, where

from .matrix import LINE_FLOATS, Rows, Span, register_floats

_TILE_FLOATS = 32


def spans(emit: Emitter, matrix: Rows, lanes: int) -> Iterator[Span]:
    """Write a loop over the columns, so many at a time, round the caller's code."""
    with emit.loop(0, matrix.columns, lanes) as first:
        yield Span(first, lanes)


def tiles(emit: Emitter, matrix: Rows) -> Iterator[Span]:
    """Like `spans`, for code with a loop inside: wide spans while they fit, and then a register at a time."""
    lanes = register_floats()
    rest = (matrix.columns + (lanes - 1)) & -_TILE_FLOATS
    with emit.when(rest > 0), emit.loop(0, rest, _TILE_FLOATS) as first:
        yield Span(first, _TILE_FLOATS)
    with emit.when(rest < matrix.columns), emit.loop(rest, matrix.columns, lanes) as first:
        yield Span(first, lanes)


def sums_of_four(vectors: Sequence[Value]) -> Value:
    """Return the sums of four vectors, as one. Shuffles stay inside blocks of four lanes, where they are cheap."""
    vectors = [vector.fold(register_floats()) for vector in vectors]
    lanes = vectors[0].lanes
    for pattern in ((0, lanes, 1, lanes + 1), (0, 1, lanes, lanes + 1)):
        low = [block + lane for block in range(0, lanes, 4) for lane in pattern]
        high = [lane + 2 for lane in low]
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [first.pick(low, second) + first.pick(high, second) for first, second in pairs]
    return vectors[0].fold(4)


def _elementwise(formula: Callable[..., Value]) -> Any:
    """Make a function of rows and numbers from a formula on vectors. The first row gets the result."""

    def emitter(emit: Emitter, out: Rows, *others: Rows | Value) -> None:
        for span in spans(emit, out, LINE_FLOATS):
            vectors = [other[span] if isinstance(other, Rows) else other for other in others]
            out[span] = formula(out[span], *vectors)

    signature = inspect.signature(formula)
    first = inspect.Parameter("emit", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    parameters = [first, *signature.parameters.values()]
    emitter.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    emitter.__name__ = formula.__name__
    return emitted()(emitter)


@_elementwise
def clear(out: Value) -> Value:
    return out.like(0)


@_elementwise
def copy(out: Value, source: Value) -> Value:
    return source


@_elementwise
def multiply(out: Value, first: Value, second: Value) -> Value:
    return first * second


@_elementwise
def subtract(out: Value, first: Value, second: Value) -> Value:
    return first - second


@_elementwise
def add_product(out: Value, first: Value, second: Value) -> Value:
    return out + first * second


@_elementwise
def to_inverse_roots(out: Value, factor: Value) -> Value:
    """Set each number to factor / sqrt(number). Zeros stay."""
    return where(out > 0, factor / out.sqrt(), 0)


@emitted(types.float32)
def dot(emit: Emitter, first: Rows, second: Rows) -> Value:
    total = Variable(emit.zeros(LINE_FLOATS))
    for span in spans(emit, first, LINE_FLOATS):
        total.value += first[span] * second[span]
    return total.value.reduce()


@emitted()
def prefetch(emit: Emitter, row: Rows) -> None:
    """Ask for a row's cache lines."""
    for span in spans(emit, row, LINE_FLOATS):
        row.prefetch(span)
