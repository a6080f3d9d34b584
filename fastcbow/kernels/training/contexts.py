"""The two ways to combine a context's rows of W into h. Their inner loops are in `windows.py`."""

from typing import NamedTuple

from numba import int64 as i64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.simd.rows import (
    add_product,
    add_scaled_product,
    clear,
    copy,
    multiply,
    new_row,
    prefetch,
    row,
    to_inverse_roots,
)
from fastcbow.kernels.simd.scalars import larger, smaller

from .interface import Chunk, Span
from .private_rows import PrivateRows, merge
from .windows import AHEAD, BLANKS, gather_means, gather_weighted, scatter_evenly, scatter_weighted

# Position weights see every example, so they can afford to learn from one in 8, at a lower rate.
POSITION_STRIDE, POSITION_RATE = 8, 0.1
# P moves slowly and steadily, so workers that agree do not overshoot. Only very many of them need holding back.
_DAMPING = 1 / 32


class Average(NamedTuple):
    """h is the mean of the rows."""

    exact: bool  # whether each row gets 1 / C of the correction, or all of it
    divides: bool

    def gather(self, hidden: Matrix, w_in: Matrix, chunk: Chunk, span: Span) -> None:
        gather_means(hidden, w_in, chunk, span, self.divides)

    def scatter(self, corrections: Matrix, w_in: Matrix, chunk: Chunk, span: Span) -> None:
        scatter_evenly(corrections, w_in, chunk, span, self.exact)


class WeightedByPosition(NamedTuple):
    """h is the mean of the rows, each multiplied, element by element, by the row of P for its place.

    These are the position weights of Mikolov et al. 2018, "Advances in pre-training distributed word representations".
    """

    exact: bool
    padded: Matrix  # (workers * padded_rows, N): each worker's P during a chunk, as `windows.py` lays it out
    padded_rows: int
    taps: tuple[int, ...]  # as many as there are distances to work on at once: 4 or 6
    positions: Matrix  # P: the places from left to right, then each worker's copies if `has_copies`
    left: int  # places before the target
    places: int
    has_copies: bool
    column_norm: float

    def begin_chunk(self, chunk: Chunk) -> None:
        own = row(self.positions, _own_copy(self, chunk.worker).first + self.left)
        reach = larger(chunk.left, chunk.right) + len(self.taps)
        for distance in range(-reach, reach + 1):
            if distance != 0 and -chunk.left <= distance <= chunk.right:
                copy(_weight(self, chunk, distance), row(own, distance - (distance > 0)))
            else:
                clear(_weight(self, chunk, distance))

    def gather(self, hidden: Matrix, w_in: Matrix, chunk: Chunk, span: Span) -> None:
        examples, streams, total, first = chunk.examples, len(chunk.streams), new_row(w_in), span[0]
        while _fills_a_block(chunk, first, span[1]):
            block = first, smaller(first + streams, span[1])
            gather_weighted(hidden, w_in, chunk, block, _own_padded(self, chunk))
            first, hidden = block[1], row(hidden, (block[1] - first) * streams)
        for example in range(first, span[1]):
            prefetch(w_in, examples.rows[examples.stops[example] + AHEAD])
            clear(total)
            for place in range(i64(examples.starts[example]), i64(examples.stops[example])):
                weight = _weight(self, chunk, place - examples.centres[example])
                add_product(total, row(w_in, examples.rows[place]), weight)
            multiply(row(hidden, (example - first) * streams), total, examples.shares[example])

    def scatter(self, corrections: Matrix, w_in: Matrix, chunk: Chunk, span: Span) -> None:
        examples, streams, step, first = chunk.examples, len(chunk.streams), new_row(w_in), span[0]
        while _fills_a_block(chunk, first, span[1]):
            block = first, smaller(first + streams, span[1])
            scatter_weighted(corrections, w_in, chunk, block, _own_padded(self, chunk), self.exact)
            first, corrections = block[1], row(corrections, (block[1] - first) * streams)
        for example in range(first, span[1]):
            share = examples.shares[example] if self.exact else 1
            multiply(step, row(corrections, (example - first) * streams), share)
            for place in range(i64(examples.starts[example]), i64(examples.stops[example])):
                weight = _weight(self, chunk, place - examples.centres[example])
                add_scaled_product(row(w_in, examples.rows[place]), step, weight, examples.rates[place])

    def learn_positions(self, corrections: Matrix, w_in: Matrix, chunk: Chunk, run: Span) -> None:
        examples, step = chunk.examples, new_row(w_in)
        for example in range(run[0] + (i64(chunk.seed) - run[0]) % POSITION_STRIDE, run[1], POSITION_STRIDE):
            correction = row(corrections, (example - run[0]) * len(chunk.streams))
            multiply(step, correction, POSITION_STRIDE * POSITION_RATE * examples.shares[example])
            for place in range(i64(examples.starts[example]), i64(examples.stops[example])):
                distance = place - examples.centres[example]
                if distance != 0:
                    add_product(_weight(self, chunk, distance), row(w_in, examples.rows[place]), step)

    def end_chunk(self, chunk: Chunk) -> None:
        if chunk.first_alpha != 0:
            own = row(self.positions, _own_copy(self, chunk.worker).first)
            for k in range(-chunk.left, chunk.right):
                copy(row(own, self.left + k), _weight(self, chunk, k + (k >= 0)))
            _restore_norms(own, self.places, self.column_norm)

    def merge_positions(self, worker: int) -> None:
        """The sum of the workers' gains is normalised once. If each did that to its copy, they would overshoot."""
        private = _own_copy(self, worker)
        if merge(self.positions, private, private.size, _DAMPING):
            _restore_norms(self.positions, self.places, self.column_norm)
            merge(self.positions, private, private.size, _DAMPING)  # only copies


@inline
def _restore_norms(positions: Matrix, places: int, norm: float) -> None:
    """Of each column of P. Weight decay would otherwise move all scale from W into P."""
    factors = new_row(positions)
    clear(factors)
    for place in range(places):
        add_product(factors, row(positions, place), row(positions, place))
    to_inverse_roots(factors, norm)
    for place in range(places):
        multiply(row(positions, place), row(positions, place), factors)


@inline
def _fills_a_block(chunk: Chunk, first: int, stop: int) -> bool:
    """A block costs the same however much of it lies outside the line, so short lines go example by example."""
    places = chunk.examples.stops[stop - 1] - chunk.examples.starts[first]
    return len(chunk.streams) > 1 and stop - first > 2 and places > 8


@inline
def _own_padded(self: WeightedByPosition, chunk: Chunk) -> tuple[Matrix, tuple[int, ...]]:
    return row(self.padded, chunk.worker * self.padded_rows), self.taps


@inline
def _weight(self: WeightedByPosition, chunk: Chunk, distance: int) -> Matrix:
    """The row of P for a distance from the target. The target's own is zeros."""
    return row(_own_padded(self, chunk)[0], BLANKS + 2 * (abs(distance) - 1) + (distance > 0))


@inline
def _own_copy(self: WeightedByPosition, worker: int) -> PrivateRows:
    size = self.places * self.has_copies
    return PrivateRows(size + 2 * size * worker, size)
