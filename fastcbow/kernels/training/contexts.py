"""How a context's rows of W become h, and how the correction of h goes back to them.

A context is a span of `rows.py` whose gap is the target. `share` is 1 / C.
"""

from typing import Any, NamedTuple

from numba import uint64 as u64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.simd.rows import (
    add_to_rows,
    inverse_roots,
    load,
    plus,
    scaled,
    store,
    times,
    weighted_sum,
    zeros,
)

from .private_rows import PrivateRows, merge

# Position weights see every example, so they can afford to learn from one in eight, at a lower rate.
POSITION_STRIDE, POSITION_RATE = 8, 0.1


class Average(NamedTuple):
    """h is the mean of the rows."""

    exact_gradient: bool

    def gather(self, w_in: Matrix, worker: int, context: Any, share: float) -> Any:
        return weighted_sum(w_in, context, share)

    def scatter(
        self, w_in: Matrix, worker: int, context: Any, share: float, rates: Any, correction: Any, bits: int
    ) -> None:
        add_to_rows(w_in, context, rates, scaled(correction, share if self.exact_gradient else 1))


class WeightedByPosition(NamedTuple):
    """h is the mean of the rows, each multiplied, element by element, by the row of P for its place."""

    exact_gradient: bool
    positions: Matrix  # P: the places from left to right, then each worker's copies if `has_copies`
    left: int
    places: int
    has_copies: bool
    column_norm: float

    def gather(self, w_in: Matrix, worker: int, context: Any, share: float) -> Any:
        rows, start, stop, target = context
        first, total = _own_copy(self, worker).first + self.left - target, zeros(w_in)
        for k in range(start, stop - 1):
            word = load(w_in, rows[u64(k + (k >= target))])
            total = plus(total, 1.0, times(load(self.positions, first + k), word))
        return scaled(total, share)

    def scatter(
        self, w_in: Matrix, worker: int, context: Any, share: float, rates: Any, correction: Any, bits: int
    ) -> None:
        rows, start, stop, target = context
        first = _own_copy(self, worker).first + self.left - target
        learns = u64(bits) % u64(POSITION_STRIDE) == 0
        step = scaled(correction, share if self.exact_gradient else 1)
        for k in range(start, stop - 1):
            place = u64(k + (k >= target))
            word, position = load(w_in, rows[place]), load(self.positions, first + k)
            if rates[place] != 0:
                store(w_in, rows[place], plus(word, 1.0, times(position, step)))
            if learns:
                rate = POSITION_STRIDE * POSITION_RATE * share
                store(self.positions, first + k, plus(position, rate, times(word, correction)))

    def exchange(self, worker: int) -> None:
        private = _own_copy(self, worker)
        merge(self.positions, private, private.size)

    def settle(self, worker: int) -> None:
        """Put each column's norm back. Weight decay would otherwise move all scale from W into P."""
        first, squares = _own_copy(self, worker).first, zeros(self.positions)
        for row in range(first, first + self.places):
            squares = plus(squares, 1.0, times(load(self.positions, row), load(self.positions, row)))
        factors = scaled(inverse_roots(squares), self.column_norm)
        for row in range(first, first + self.places):
            store(self.positions, row, times(load(self.positions, row), factors))


@inline
def _own_copy(self: WeightedByPosition, worker: int) -> PrivateRows:
    size = self.places * self.has_copies
    return PrivateRows(size + 2 * size * worker, size)
