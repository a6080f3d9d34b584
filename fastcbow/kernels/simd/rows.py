"""Operations on matrix rows that are held in vector registers.

Several rows are named by a span `(ids, start, stop, gap)`: the rows `ids[start:stop]`, leaving out
`ids[gap]`, which must lie among them. A span of three members has no gap. A row too wide for the
registers is worked through tile by tile.
"""

import contextlib
from collections.abc import Iterable, Iterator

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .emitting import F32, I32, I64, Argument, Emitter, Vector, emitted
from .matrix import LINE_FLOATS, MatrixType, RowType, padded_width


def _row_of(matrix: MatrixType) -> RowType:
    return matrix.row


def _same(row: RowType) -> RowType:
    return row


class _StoredRow:
    """A row in memory, as a sequence of vectors."""

    def __init__(self, emit: Emitter, matrix: Argument, index: Argument | ir.Value) -> None:
        self.emit, self.shape = emit, matrix.type.row
        self.width = padded_width(self.shape.vectors * self.shape.lanes)
        number = emit.cast(index) if isinstance(index, Argument) else index
        self.start = emit.builder.gep(matrix.value, [emit.builder.mul(number, I64(self.width))])

    def address(self, column: int) -> ir.Value:
        return self.emit.builder.gep(self.start, [I32(column)])

    def __getitem__(self, k: int) -> Vector:
        return self.emit.load(self.address(k * self.shape.lanes), self.shape.lanes, 4 * self.shape.lanes)

    def __setitem__(self, k: int, vector: Vector) -> None:
        vector.store(self.address(k * self.shape.lanes), 4 * self.shape.lanes)


def _unpack(emit: Emitter, row: Argument) -> list[Vector]:
    return [Vector(emit.builder, emit.builder.extract_value(row.value, k)) for k in range(row.type.vectors)]


def _pack(emit: Emitter, vectors: Iterable[Vector]) -> ir.Value:
    return cgutils.pack_array(emit.builder, [vector.value for vector in vectors])


def _tiles(row: RowType) -> list[range]:
    count = -(-row.vectors // row.registers)
    return [range(k * row.vectors // count, (k + 1) * row.vectors // count) for k in range(count)]


@contextlib.contextmanager
def _each_row(emit: Emitter, matrix: Argument, span: Argument) -> Iterator[tuple[ir.Value, _StoredRow]]:
    """Loop over a span, giving each row and its place in `ids`."""
    builder = emit.builder
    ids, start, stop, *gap = emit.fields(span)
    with emit.loop(emit.cast(start), builder.sub(emit.cast(stop), I64(len(gap)))) as place:
        if gap:
            place = builder.add(place, builder.zext(builder.icmp_signed(">=", place, emit.cast(gap[0])), I64))
        yield place, _StoredRow(emit, matrix, builder.zext(builder.load(emit.element(ids, place)), I64))


def _weight(emit: Emitter, weights: Argument, place: ir.Value) -> ir.Value:
    if isinstance(weights.type, types.Array):
        return emit.builder.load(emit.element(weights, place))
    return emit.cast(weights, types.float32)


@emitted(_row_of)
def load(emit: Emitter, matrix: Argument, index: Argument) -> ir.Value:
    stored = _StoredRow(emit, matrix, index)
    return _pack(emit, (stored[k] for k in range(stored.shape.vectors)))


@emitted(types.void)
def store(emit: Emitter, matrix: Argument, index: Argument, row: Argument) -> None:
    stored = _StoredRow(emit, matrix, index)
    for k, vector in enumerate(_unpack(emit, row)):
        stored[k] = vector


@emitted(types.void)
def prefetch(emit: Emitter, matrix: Argument, index: Argument) -> None:
    stored = _StoredRow(emit, matrix, index)
    for column in range(0, stored.width, LINE_FLOATS):
        emit.prefetch(stored.address(column))


@emitted(_row_of)
def zeros(emit: Emitter, matrix: Argument) -> ir.Value:
    return ir.Constant(emit.context.get_value_type(matrix.type.row), None)


@emitted(_same)
def scaled(emit: Emitter, row: Argument, factor: Argument) -> ir.Value:
    """row * factor"""
    spread = emit.spread(factor, row.type.lanes)
    return _pack(emit, (vector * spread for vector in _unpack(emit, row)))


@emitted(_same)
def plus(emit: Emitter, row: Argument, factor: Argument, other: Argument) -> ir.Value:
    """row + factor * other"""
    spread = emit.spread(factor, row.type.lanes)
    pairs = zip(_unpack(emit, row), _unpack(emit, other), strict=True)
    return _pack(emit, (first + spread * second for first, second in pairs))


@emitted(_same)
def times(emit: Emitter, row: Argument, other: Argument) -> ir.Value:
    """row * other, element by element"""
    return _pack(emit, (a * b for a, b in zip(_unpack(emit, row), _unpack(emit, other), strict=True)))


@emitted(_same)
def inverse_roots(emit: Emitter, row: Argument) -> ir.Value:
    """1 / sqrt of each element, and 0 for the zeros of the padding"""
    return _pack(emit, (v.select(">", 0, v.like(1) / v.root(), 0) for v in _unpack(emit, row)))


@emitted(types.float32)
def dot(emit: Emitter, row: Argument, other: Argument) -> ir.Value:
    pairs = list(zip(_unpack(emit, row), _unpack(emit, other), strict=True))
    # Two running sums halve the chain of dependent additions.
    sums = [first * second for first, second in pairs[:2]]
    for k, (first, second) in enumerate(pairs[2:]):
        sums[k % 2] += first * second
    return sum(sums[1:], sums[0]).reduce()


@emitted(_row_of)
def weighted_sum(emit: Emitter, matrix: Argument, span: Argument, weights: Argument) -> ir.Value:
    """The sum of a span's rows, each times its weight: one number, or an array parallel to `ids`."""
    lanes, result = matrix.type.row.lanes, []
    for tile in _tiles(matrix.type.row):
        sums = [cgutils.alloca_once_value(emit.builder, emit.spread(F32(0), lanes).value) for _ in tile]
        with _each_row(emit, matrix, span) as (place, stored):
            weight = emit.spread(_weight(emit, weights, place), lanes)
            for k, total in zip(tile, sums, strict=True):
                (emit.load(total, lanes) + weight * stored[k]).store(total)
        result += [emit.load(total, lanes) for total in sums]
    return _pack(emit, result)


@emitted(types.void)
def add_to_rows(emit: Emitter, matrix: Argument, span: Argument, weights: Argument, row: Argument) -> None:
    """Add weight * row to each row of a span. A row of weight zero is not written."""
    vectors = _unpack(emit, row)
    for tile in _tiles(row.type):
        with _each_row(emit, matrix, span) as (place, stored):
            weight = _weight(emit, weights, place)
            with emit.builder.if_then(emit.builder.fcmp_unordered("!=", weight, F32(0)), likely=True):
                spread = emit.spread(weight, row.type.lanes)
                for k in tile:
                    stored[k] += spread * vectors[k]
