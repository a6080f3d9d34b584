"""Losses that are lists of yes-or-no decisions for each example, each by a row of W'."""

from typing import Any

import numpy as np

from fastcbow.kernels.emitting.emitter import Emitter, Variable, emitted
from fastcbow.kernels.emitting.values import Value
from fastcbow.kernels.simd.matrix import LINE_FLOATS
from fastcbow.kernels.simd.rows import spans, sums_of_four, tiles
from fastcbow.kernels.simd.scalars import larger
from fastcbow.kernels.structs import Constant

from .loss import Loss
from .private_rows import PrivateRows
from .sigmoid import Sigmoid, find_steps

_SLOTS_AHEAD = 4  # at least, between asking for a row and using it


class Decisions(Loss):
    """A subclass's `plan` lists the decisions of a chunk, slot after slot."""

    w_out: PrivateRows  # W' transposed: (V, N), and the workers' own rows
    sigmoid: Sigmoid
    starts: np.ndarray  # int64 (slots + 1,): where each slot's decisions start
    # For each decision:
    rows: np.ndarray  # uint32
    signs: np.ndarray  # float32: as `find_steps` takes them
    rates: np.ndarray  # float32: how fast the row learns
    at_once: Constant  # how many decisions are scored together
    # Whether this is a path in a tree, where no row comes twice and all rates are 1.
    is_path: Constant

    def learn(self, first: int, stop: int, alpha: float) -> float:
        starts = self.starts
        begin = starts[first]
        count = starts[stop] - begin
        if count == 0:
            return 0.0
        ahead = larger(count, _SLOTS_AHEAD * (starts[first + 1] - begin))
        for slot in range(first, stop):
            for decision in range(starts[slot], starts[slot + 1], self.at_once):
                _score(self, slot, decision, begin)
        total = find_steps(self.sigmoid, self.signs, begin, count, alpha)
        for slot in range(first, stop):
            if starts[slot] < starts[slot + 1]:
                _update(self, slot, begin, ahead)
        return total


@emitted()
def _score(emit: Emitter, loss: Any, slot: Value, first: Value, begin: Value) -> None:
    """Score `at_once` decisions with the slot's row of N in `hidden`. Any of later slots are scored again.

    for k in range(first, first + at_once):
        scores[k - begin] = w_out[rows[k]] @ hidden
    """
    hidden = loss.slots.hidden.row(loss.slots.hidden_rows[slot])
    rows = [loss.w_out.matrix.row(loss.rows[first + k]) for k in range(loss.at_once)]
    products = [Variable(emit.zeros(LINE_FLOATS)) for _ in rows]
    upcoming = loss.w_in.row(loss.slots.upcoming[slot])
    for span in spans(emit, loss.w_in, LINE_FLOATS):
        h = hidden[span]
        for product, row in zip(products, rows, strict=True):
            product.value += row[span] * h
        upcoming.prefetch(span)
    sums = [product.value for product in products] + [emit.zeros(LINE_FLOATS)] * 3
    for k in range(0, loss.at_once, 4):
        loss.sigmoid.scores[first - begin + k] = sums_of_four(sums[k : k + 4])


@emitted()
def _update(emit: Emitter, loss: Any, slot: Value, begin: Value, ahead: Value) -> None:
    """Update the rows of one slot's decisions, and replace its row of N in `hidden` by the correction.

        correction = sum(steps[k - begin] * w_out[rows[k]] for k in the slot's decisions)
        for k in the slot's decisions:
            w_out[rows[k]] += rates[k] * steps[k - begin] * hidden
        hidden = correction

    It prefetches the rows of the decisions that are `ahead` further on.
    """
    w_out = loss.w_out.matrix
    hidden = loss.slots.hidden.row(loss.slots.hidden_rows[slot])
    first = loss.starts[slot]
    stop = loss.starts[slot + 1]
    steps = loss.sigmoid.steps + (-begin)
    later = loss.rows + ahead
    for span in tiles(emit, w_out):
        h = hidden[span]
        correction = Variable(emit.zeros(span.lanes))
        with emit.loop(first, stop) as k:
            row = w_out.row(loss.rows[k])
            before = row[span]
            step = steps[k]
            correction.value += before * step
            if loss.is_path:
                row[span] = before + h * step
            w_out.row(later[k]).prefetch(span)
        if not loss.is_path:
            with emit.loop(first, stop) as k:
                w_out.row(loss.rows[k])[span] += h * (steps[k] * loss.rates[k])
        hidden[span] = correction.value
