"""h as the mean of the context's rows, each multiplied, element by element, by the row of P for its place.

These are the position weights of Mikolov et al. 2018, "Advances in pre-training distributed word representations".
"""

from numba import int64 as i64

from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.simd.rows import add_product, clear, copy, multiply, to_inverse_roots
from fastcbow.kernels.simd.scalars import larger, smaller
from fastcbow.kernels.structs import Constant

from .chunk import Chunk
from .context import Context
from .private_rows import PrivateRows
from .weighted_windows import BLOCK, gather_block, gather_one, scatter_block, scatter_one, update_positions

# Position weights see every example, so they can afford to learn from one in 8, at a lower rate.
POSITION_STRIDE = 8
POSITION_RATE = 0.1
_ROWS_FOR_A_BLOCK = 3  # for each tap. One example at a time, so many context rows take as long as a block


class WeightedContext(Context):
    """Sums the rows of a context times P, and trains P."""

    blank: int  # the first of some rows of zeros in `w_in`, which stand in for places outside a line
    positions: PrivateRows  # P: (places, N), from left to right, and any copy that this worker has
    left: int  # the places before the target
    places: int
    column_norm: float
    # (2 * middle + 1, N): P during a chunk, by distance. It has zeros for the target and beyond the windows' reach.
    by_distance: Matrix
    middle: int  # the row for the distance 0
    taps: Constant  # the distances that a block works on at once
    spare: Matrix  # (1, N)

    def begin(self, chunk: Chunk) -> None:
        reach = larger(chunk.left, chunk.right) + self.taps
        for distance in range(-reach, reach + 1):
            source = self.w_in[self.blank]
            if distance != 0 and -chunk.left <= distance <= chunk.right:
                source = self.positions.matrix[self.positions.first + self.left + distance - (distance > 0)]
            copy(self.by_distance[self.middle + distance], source)

    def gather(self, chunk: Chunk, hidden: Matrix, first: int, stop: int) -> None:
        example = first
        while example < stop:
            size = self.block_size(example, stop)
            if size == 1:
                gather_one(self, hidden[example - first], example)
            else:
                gather_block(self, hidden[example - first], example, size, larger(chunk.left, chunk.right))
            example += size

    def scatter(self, chunk: Chunk, corrections: Matrix, first: int, stop: int) -> None:
        example = first
        while example < stop:
            size = self.block_size(example, stop)
            if size == 1:
                scatter_one(self, corrections[example - first], example)
            else:
                scatter_block(
                    self, corrections[example - first], example, size, larger(chunk.left, chunk.right)
                )
            example += size

        skipped = (i64(chunk.seed) - first) & (POSITION_STRIDE - 1)
        for example in range(first + skipped, stop, POSITION_STRIDE):
            update_positions(self, corrections[example - first], example, POSITION_STRIDE * POSITION_RATE)

    def block_size(self, first: int, stop: int) -> int:
        """Return how many examples to take at once. A block costs the same however little of it is in the line."""
        examples = self.examples
        size = smaller(smaller(examples.line_ends[first], stop) - first, BLOCK)
        last = first + size - 1
        rows = size * (examples.stops[last] - examples.starts[last] - 1)
        return size if rows >= _ROWS_FOR_A_BLOCK * self.taps else 1

    def end(self, chunk: Chunk) -> None:
        if chunk.first_alpha != 0:
            own = self.positions.matrix[self.positions.first]
            for offset in range(-chunk.left, chunk.right):
                copy(own[self.left + offset], self.by_distance[self.middle + offset + (offset >= 0)])
            self.restore_norms(own)

    def merge(self) -> None:
        """Normalise the sum of the workers' gains once. If each did that to its copy, they would overshoot."""
        if self.positions.merge(self.places):
            self.restore_norms(self.positions.matrix)
            self.positions.merge(self.places)  # only copies

    def restore_norms(self, positions: Matrix) -> None:
        """Give each column of P its first norm again. Weight decay would otherwise move all scale from W into P."""
        factors = self.spare
        clear(factors)
        for place in range(self.places):
            add_product(factors, positions[place], positions[place])
        to_inverse_roots(factors, self.column_norm)
        for place in range(self.places):
            multiply(positions[place], positions[place], factors)
