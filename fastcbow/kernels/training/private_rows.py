"""Each worker trains its own copy of the most used rows, so that threads do not fight over cache lines."""

from numba import types

from fastcbow.kernels.emitting.emitter import Emitter, Variable, emitted
from fastcbow.kernels.emitting.values import Value, where
from fastcbow.kernels.simd.matrix import LINE_FLOATS, Matrix, Rows
from fastcbow.kernels.simd.rows import spans
from fastcbow.kernels.simd.scalars import choose, smaller
from fastcbow.kernels.structs import Struct

ALWAYS_MERGED = 16  # rows
ALL_ROWS = 2**62
_ROWS_AHEAD = 4  # between asking for a row and merging it


class PrivateRows(Struct):
    """One worker's copies of a matrix's first rows.

    They lie in the same matrix, after the shared rows, and are followed by snapshots of them from the last merge.
    """

    matrix: Matrix
    first: int
    count: int
    damping: float

    def row_of(self, number: int) -> int:
        """Return the row that this worker trains in place of a shared one."""
        return choose(number < self.count, self.first + number, number)

    def merge(self, rows: int) -> bool:
        """Add what the first copies gained to the shared rows, and copy those back. Return whether any gained."""
        rows = smaller(rows, self.count)
        copies = self.matrix[self.first]
        return rows > 0 and _merge(self.matrix, copies, copies[self.count], rows, self.damping) != 0


@emitted(types.float32)
def _merge(emit: Emitter, shared: Rows, copies: Rows, snapshots: Rows, count: Value, damping: Value) -> Value:
    """Merge `count` rows of three (rows, N) matrices, and return the sum of the squared gains. It stands for:

        for k in range(count):
            gain = copies[k] - snapshots[k]
            overlap = damping * gain @ (shared[k] - snapshots[k]) / (gain @ gain)
            shared[k] += gain * clip(1 - overlap, 0, 1)
            copies[k] = snapshots[k] = shared[k]

    Workers that start from the same row tend to make the same correction, and the plain sum of many overshoots.
    So the overlap, which other workers have added meanwhile, is left out.
    """
    all_gains = Variable(damping.like(0))
    with emit.loop(0, count) as number:
        common = shared.row(number)
        own = copies.row(number)
        snapshot = snapshots.row(number)
        squares = Variable(emit.zeros(LINE_FLOATS))
        products = Variable(emit.zeros(LINE_FLOATS))
        for span in spans(emit, shared, LINE_FLOATS):
            gain = own[span] - snapshot[span]
            squares.value += gain * gain
            products.value += gain * (common[span] - snapshot[span])
            for matrix in (shared, copies, snapshots):
                matrix.row(number + _ROWS_AHEAD).prefetch(span)
        squared = squares.value.reduce()
        all_gains.value += squared
        overlap = where(squared.equals(0), 1, damping * products.value.reduce() / squared)
        factor = where(overlap > 0, -overlap + 1, 1)

        with emit.when(factor > 0):  # a row that is only read stays in the other cores' caches
            for span in spans(emit, shared, LINE_FLOATS):
                common[span] += (own[span] - snapshot[span]) * factor
        for span in spans(emit, shared, LINE_FLOATS):
            own[span] = snapshot[span] = common[span]
    return all_gains.value
