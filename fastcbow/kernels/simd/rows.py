"""Operations on rows. Those that make a row write it to their first argument, which may be one of the others.

A row from `new_row` stays in vector registers if it fits. A wider one is worked through tile by tile in a loop,
so the code, and the time to compile it, do not grow with the width.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .emitting import F32, I64, Argument, Emitter, Vector, emitted
from .matrix import LINE_FLOATS, MatrixType


def _same(matrix: MatrixType) -> MatrixType:
    return matrix


class Columns:
    """A row in memory, as vectors that are indexed by their first column."""

    def __init__(self, emit: Emitter, matrix: Argument, index: ir.Value | None = None) -> None:
        self._emit, self._lanes, self.start = emit, matrix.type.lanes, matrix.value
        if index is not None:
            self.start = emit.offset(matrix.value, emit.builder.mul(index, I64(matrix.type.width)))

    def __getitem__(self, column: ir.Value) -> Vector:
        return self._emit.load(self._emit.offset(self.start, column), self._lanes, 4 * self._lanes)

    def __setitem__(self, column: ir.Value, vector: Vector) -> None:
        vector.store(self._emit.offset(self.start, column), 4 * self._lanes)

    def prefetch(self, columns: Sequence[ir.Value], part: int = 0, parts: int = 1) -> None:
        """Ask for a part of these columns. Requests are spread over all work, since the CPU stalls on a burst."""
        for column in columns[:: LINE_FLOATS // self._lanes][part::parts]:
            self._emit.prefetch(self._emit.offset(self.start, column), to_write=True)


class Sum:
    """Running sums that last through emitted loops: one, or one for each column of a tile."""

    def __init__(self, emit: Emitter, lanes: int, tile: Sequence[ir.Value] = (I64(0),)) -> None:
        self._emit, self._lanes, self._tile = emit, lanes, tile
        self._places = [
            cgutils.alloca_once_value(emit.builder, emit.spread(F32(0), lanes).value) for _ in tile
        ]

    def add(self, vector: Vector, at: int = 0) -> None:
        (self._emit.load(self._places[at], self._lanes) + vector).store(self._places[at])

    def add_row(self, row: Columns, factor: Vector | float = 1) -> None:
        for at, column in enumerate(self._tile):
            self.add(row[column] * factor, at)

    @property
    def totals(self) -> list[Vector]:
        return [self._emit.load(place, self._lanes) for place in self._places]


def tiles(emit: Emitter, shape: MatrixType, rows: int = 1) -> Iterator[list[ir.Value]]:
    """Each tile's columns, few enough that so many `rows` of them fit the registers.

    The caller's code for the whole tiles becomes the body of one loop.
    """
    size = -(-shape.vectors // -(-shape.vectors // (shape.registers // rows)))
    looped = shape.vectors // size if shape.vectors > size else 0
    if looped:
        with emit.loop(I64(0), I64(looped)) as tile:
            first = emit.builder.mul(tile, I64(size * shape.lanes))
            yield [emit.builder.add(first, I64(k * shape.lanes)) for k in range(size)]
    if rest := range(looped * size, shape.vectors):
        yield [I64(k * shape.lanes) for k in rest]


def listed_row(emit: Emitter, matrix: Argument, ids: Argument, place: ir.Value) -> Columns:
    return Columns(emit, matrix, emit.builder.zext(emit.builder.load(emit.element(ids, place)), I64))


@emitted(_same)
def row(emit: Emitter, matrix: Argument, index: Argument) -> ir.Value:
    return Columns(emit, matrix, emit.cast(index)).start


@emitted(_same)
def new_row(emit: Emitter, like: Argument) -> ir.Value:
    """Room for a row, until the function that asks for it returns."""
    with emit.builder.goto_entry_block():
        room, anchor = emit.builder.alloca(ir.ArrayType(F32, like.type.width)), emit.builder.alloca(F32)
    room.align = anchor.align = 4 * LINE_FLOATS
    emit.prefetch(anchor)  # LLVM aligns its spills only if something aligned stays on the stack
    return emit.builder.bitcast(room, F32.as_pointer())


@emitted(types.void)
def prefetch(emit: Emitter, matrix: Argument, index: Argument) -> None:
    """Of a very wide row only the start, from which the CPU follows by itself."""
    columns = range(0, min(matrix.type.width, 32 * LINE_FLOATS), matrix.type.lanes)
    Columns(emit, matrix, emit.cast(index)).prefetch(list(map(I64, columns)))


def _elementwise(formula: Callable[..., Vector]) -> Any:
    """From a formula on vectors, a function of rows and numbers. The first row gets the result."""

    def body(emit: Emitter, *arguments: Argument) -> None:
        shape = arguments[0].type
        inputs = [Columns(emit, a) if a.type == shape else emit.spread(a, shape.lanes) for a in arguments]
        for tile in tiles(emit, shape):
            for column in tile:
                vectors = (each[column] if isinstance(each, Columns) else each for each in inputs)
                Columns(emit, arguments[0])[column] = formula(*vectors)

    signature = inspect.signature(formula)
    emitter = inspect.Parameter("emit", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    body.__signature__ = signature.replace(parameters=[emitter, *signature.parameters.values()])  # type: ignore[attr-defined]
    body.__name__ = formula.__name__
    return emitted(types.void)(body)


@_elementwise
def clear(out: Vector) -> Vector:
    return out.like(0)


@_elementwise
def copy(out: Vector, source: Vector) -> Vector:
    return source


@_elementwise
def multiply(out: Vector, first: Vector, second: Vector) -> Vector:
    return first * second


@_elementwise
def subtract(out: Vector, first: Vector, second: Vector) -> Vector:
    return first - second


@_elementwise
def add_product(out: Vector, first: Vector, second: Vector) -> Vector:
    return out + first * second


@_elementwise
def add_scaled_product(out: Vector, first: Vector, second: Vector, factor: Vector) -> Vector:
    return out + first * second * factor


@_elementwise
def to_inverse_roots(out: Vector, factor: Vector) -> Vector:
    """The zeros of the padding stay."""
    return out.select(">", 0, factor / out.root(), 0)


@emitted(types.float32)
def dot(emit: Emitter, first: Argument, second: Argument) -> ir.Value:
    # Two running sums halve the chain of dependent additions.
    sums = [Sum(emit, first.type.lanes) for _ in range(2)]
    for tile in tiles(emit, first.type):
        for k, column in enumerate(tile):
            sums[k % 2].add(Columns(emit, first)[column] * Columns(emit, second)[column])
    return (sums[0].totals[0] + sums[1].totals[0]).reduce()
