"""How a context's rows of W become h, and how the correction of h goes back to them.

A context is a span of `rows.py` whose gap is the target. `share` is 1 / C.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.matrix import Matrix, Row
from fastcbow.kernels.simd.rows import (
    add_product,
    add_to_rows,
    clear,
    multiply,
    new_row,
    row,
    to_inverse_roots,
    weighted_sum,
)

from .private_rows import PrivateRows, merge
from .state import Chunk

Context = tuple[np.ndarray, int, int, int]

# Position weights see every example, so they can afford to learn from one in eight, at a lower rate.
POSITION_STRIDE, POSITION_RATE = 8, 0.1


class Average(NamedTuple):
    """h is the mean of the rows."""

    exact_gradient: bool

    def gather(self, hidden: Row, w_in: Matrix, chunk: Chunk, context: Context, share: float) -> None:
        weighted_sum(hidden, w_in, context, share)

    def scatter(self, correction: Row, w_in: Matrix, chunk: Chunk, context: Context, share: float) -> None:
        add_to_rows(w_in, context, share if self.exact_gradient else np.float32(1), correction, chunk.rates)


class WeightedByPosition(NamedTuple):
    """h is the mean of the rows, each multiplied, element by element, by the row of P for its place."""

    exact_gradient: bool
    positions: Matrix  # P: the places from left to right, then each worker's copies if `has_copies`
    left: int
    places: int
    has_copies: bool
    column_norm: float

    def gather(self, hidden: Row, w_in: Matrix, chunk: Chunk, context: Context, share: float) -> None:
        weighted_sum(hidden, w_in, context, _weights_for(self, chunk, context))
        multiply(hidden, hidden, share)

    def scatter(self, correction: Row, w_in: Matrix, chunk: Chunk, context: Context, share: float) -> None:
        rows, start, stop, target = context
        positions, part = _weights_for(self, chunk, context), share if self.exact_gradient else 1
        if chunk.examples.bits[u64(target)] % u64(POSITION_STRIDE):
            multiply(correction, correction, part)
            add_to_rows(w_in, context, positions, correction, chunk.rates)
            return
        for_word, for_place = new_row(w_in), new_row(w_in)
        for k in range(start, stop - 1):
            place = u64(k + (k >= target))
            word, position = row(w_in, rows[place]), row(positions, k - start)
            multiply(for_word, position, correction)
            multiply(for_place, word, correction)
            add_product(word, for_word, part * chunk.rates[place])
            add_product(position, for_place, POSITION_STRIDE * POSITION_RATE * share)

    def exchange(self, worker: int) -> None:
        private = _own_copy(self, worker)
        merge(self.positions, private, private.size)

    def settle(self, worker: int) -> None:
        """Put each column's norm back. Weight decay would otherwise move all scale from W into P."""
        first, factors = _own_copy(self, worker).first, new_row(self.positions)
        clear(factors)
        for place in range(first, first + self.places):
            add_product(factors, row(self.positions, place), row(self.positions, place))
        to_inverse_roots(factors, self.column_norm)
        for place in range(first, first + self.places):
            multiply(row(self.positions, place), row(self.positions, place), factors)


@inline
def _own_copy(self: WeightedByPosition, worker: int) -> PrivateRows:
    size = self.places * self.has_copies
    return PrivateRows(size + 2 * size * worker, size)


@inline
def _weights_for(self: WeightedByPosition, chunk: Chunk, context: Context) -> Matrix:
    """The worker's rows of P, from that of the context's first place."""
    return row(self.positions, _own_copy(self, chunk.worker).first + self.left - context[3] + context[1])
