"""Negative sampling in groups of examples that share their negatives, so that each row is loaded once for all.

The idea is from Ji et al. 2016, "Parallelizing word2vec in shared and distributed memory". A group's
decisions lie side by side, one for each member: first the targets', then each negative's.
"""

from typing import Any

import numpy as np

from fastcbow.kernels.emitting.emitter import Emitter, Variable, emitted
from fastcbow.kernels.emitting.values import Pointer, Value, where
from fastcbow.kernels.simd.matrix import Row, Rows, register_floats
from fastcbow.kernels.simd.rows import spans, sums_of_four
from fastcbow.kernels.structs import Constant

from .chunk import FORWARD_PASSES, GROUP, Chunk
from .loss import Loss
from .negatives import Negatives
from .private_rows import PrivateRows
from .sigmoid import Sigmoid, find_steps

_ROWS_AT_ONCE = 3  # each member's running sums for so many rows fit the registers


class SharedNegatives(Loss):
    """Scores and updates a group at a time."""

    w_out: PrivateRows  # W' transposed: (V, N), and the workers' own rows
    negatives: Negatives
    has_rates: Constant  # whether any row learns at a rate other than 1
    sigmoid: Sigmoid
    signs: np.ndarray  # float32, as long as the sigmoid's scores
    # For each slot:
    target_rows: np.ndarray  # uint32
    target_rates: np.ndarray  # float32
    set_starts: np.ndarray  # int32, in a group's first slot: where its set starts in the pool of negatives

    def plan(self, chunk: Chunk, count: int, seed: np.uint64) -> None:
        negatives = self.negatives
        sets = negatives.draw(self.w_out, count // GROUP, count, chunk.reuse, seed)
        taken = 0
        for slot in range(0, count, GROUP):
            self.set_starts[slot] = taken * negatives.per_example
            taken = taken + 1 if taken + 1 < sets else 0
        for slot in range(count):
            self.target_rows[slot] = self.w_out.row_of(self.slots.targets[slot])
            self.target_rates[slot] = negatives.word_rates.of(self.slots.targets[slot])

    def learn(self, first: int, stop: int, alpha: float) -> float:
        decisions = self.negatives.per_example + 1  # of each example
        for slot in range(first, stop, GROUP):
            _score(self, slot, (slot - first) * decisions)
        total = find_steps(self.sigmoid, self.signs, 0, (stop - first) * decisions, alpha)
        for slot in range(first, stop, GROUP):
            _update(self, slot, (slot - first) * decisions)
        return total


def _members_rows(matrix: Rows, ids: Pointer, slot: Value) -> list[Row]:
    """Return a row for each member of the group that starts at this slot."""
    return [matrix.row(ids[slot + member]) for member in range(GROUP)]


@emitted()
def _score(emit: Emitter, loss: Any, slot: Value, first: Value) -> None:
    """Set the scores and signs of a group's decisions, from `first` on. With `hidden` as (GROUP, N), it stands for:

        for k in range(1 + negatives):
            for member in range(GROUP):
                row = the member's target if k == 0 else negative[k - 1]
                scores[first + GROUP * k + member] = w_out[row] @ hidden[member]

    A negative that is a member's own target gets the sign 0. It prefetches the group's upcoming rows of W.
    """
    w_out = loss.w_out.matrix
    hidden = _members_rows(loss.slots.hidden, loss.slots.hidden_rows, slot)
    upcoming = _members_rows(loss.w_in, loss.slots.upcoming, slot)
    negatives = loss.negatives.rows + loss.set_starts[slot]
    target_rows = loss.target_rows.vector(slot, GROUP)
    scales = loss.slots.scales.vector(slot, GROUP)

    def negative(k: Value | int) -> list[Row]:
        """Set the signs of the members' decisions k, and return their rows."""
        is_target = negatives.vector(k - 1, 1).pick([0] * GROUP).equals(target_rows)
        loss.signs[first + k * GROUP] = where(is_target, 0, -scales)
        return [w_out.row(negatives[k - 1])] * GROUP

    def score(k: Value | int, decisions: list[list[Row]], to_prefetch: list[Row]) -> None:
        """Set the scores of the members' decisions from k on."""
        products = [[Variable(emit.zeros(register_floats())) for _ in hidden] for _ in decisions]
        for span in spans(emit, w_out, register_floats()):
            for member in range(GROUP):
                h = hidden[member][span]
                for sums, rows in zip(products, decisions, strict=True):
                    sums[member].value += rows[member][span] * h
            for row in to_prefetch:
                row.prefetch(span)
        for offset, sums in enumerate(products):
            loss.sigmoid.scores[first + (k + offset) * GROUP] = sums_of_four([each.value for each in sums])

    loss.signs[first] = scales
    targets = _members_rows(w_out, loss.target_rows, slot)
    count = loss.negatives.per_example
    if isinstance(count, int):
        decisions = [targets, *map(negative, range(1, count + 1))]
        starts = range(0, len(decisions), _ROWS_AT_ONCE)
        for turn, k in enumerate(starts):
            score(k, decisions[k : k + _ROWS_AT_ONCE], upcoming[turn :: len(starts)])
    else:
        score(0, [targets], upcoming)
        with emit.loop(1, count + 1, _ROWS_AT_ONCE) as start:  # spare scores give way to the next group's
            score(start, [negative(start + offset) for offset in range(_ROWS_AT_ONCE)], [])


@emitted()
def _update(emit: Emitter, loss: Any, slot: Value, first: Value) -> None:
    """Update a group's rows of W', and replace its `hidden`, as (GROUP, N), by the corrections. It stands for:

        corrections = zeros((GROUP, N))
        for each row, first the members' targets and then the negatives:
            steps = its steps for the members, which are 0 for those that it does not decide for
            corrections += outer(steps, w_out[row])
            w_out[row] += rate * steps @ hidden
        hidden = corrections

    It prefetches the rows of the group that is FORWARD_PASSES slots further on.
    """
    w_out = loss.w_out.matrix
    hidden = _members_rows(loss.slots.hidden, loss.slots.hidden_rows, slot)
    targets = _members_rows(w_out, loss.target_rows, slot)
    later_targets = _members_rows(w_out, loss.target_rows, slot + FORWARD_PASSES)
    steps = loss.sigmoid.steps + first
    rates = loss.negatives.rates + loss.set_starts[slot]
    count = loss.negatives.per_example
    negatives = w_out.listed(loss.negatives.rows + loss.set_starts[slot], count)
    later_negatives = w_out.listed(loss.negatives.rows + loss.set_starts[slot + FORWARD_PASSES], count)
    target_steps = [steps[member] for member in range(GROUP)]
    if loss.has_rates:
        target_steps = [step * loss.target_rates[slot + member] for member, step in enumerate(target_steps)]

    for span in spans(emit, w_out, register_floats()):
        inputs = [row[span] for row in hidden]
        corrections = []
        for member, h in enumerate(inputs):
            before = targets[member][span]
            corrections.append(Variable(before * (steps[member] if loss.has_rates else target_steps[member])))
            targets[member][span] = before + h * target_steps[member]
            later_targets[member].prefetch(span)
        for k in emit.each(count):
            before = negatives(k)[span]
            change = emit.zeros(span.lanes) if loss.has_rates else before
            for member, h in enumerate(inputs):
                step = steps[(k + 1) * GROUP + member]
                corrections[member].value += before * step
                change += h * step
            negatives(k)[span] = before + change * rates[k] if loss.has_rates else change
            later_negatives(k).prefetch(span)
        for row, correction in zip(hidden, corrections, strict=True):
            row[span] = correction.value
