"""Yes-or-no decisions, each by a row of W': what negative sampling and hierarchical softmax are made of.

A group of examples decides together. Its decisions lie side by side, one for each member, and all but the
first of them have one row of W' for the whole group, which is loaded and stored once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.activations import exp
from fastcbow.kernels.simd.emitting import I32, I64, Argument, Emitter, emitted, sums_of
from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.simd.rows import Columns, Sum, listed_row, row, tiles
from fastcbow.kernels.simd.scalars import larger, smaller

from .interface import Chunk

_SCORED_AT_ONCE = 6  # decisions of each member
_FACTORS = 96  # so many numbers up to 2 have a product that fits a float32
_PASSES = 3  # over a row of W'. Each prefetches a part of the row that is in its place in a later group
_SURE = 30.0  # from this margin on, a decision costs and changes nothing


class Decisions(NamedTuple):
    """Those of a chunk, group after group. Each array has a row for each worker, for `own_buffers`."""

    rows: np.ndarray  # uint32
    signs: np.ndarray  # float32: +1 for yes, -1 for no. A member whose first is 0 is no example
    rates: np.ndarray  # float32: how fast each row learns
    margins: np.ndarray  # float32: u times the sign
    steps: np.ndarray  # float32: alpha * (label - sigmoid(u))
    row_steps: np.ndarray  # float32: those times the rates
    starts: np.ndarray  # int64: where each group's decisions start
    offset: np.float32  # added to every score
    limit: np.float32  # a decision whose score is further from 0 is skipped
    members: tuple[int, ...]  # FOUR_STREAMS, if a group has an example from each, or ONE_STREAM


@inline
def decide(decisions: Decisions, w_out: Matrix, chunk: Chunk, slots: tuple[int, int], alpha: float) -> float:
    """The forward passes of up to 16 examples, so that none waits for another; then their updates, group by group."""
    size, starts, total = len(decisions.members), decisions.starts, 0.0
    together, base, end = len(chunk.streams) ** 2 // size, slots[0] // size, slots[1] // size
    later = larger(together, 4)  # groups between asking for a row and using it
    for first in range(base, end, together):
        last = smaller(first + together, end)
        for group in range(first, last):
            at, ahead = starts[group], starts[group + later] - starts[group]
            while at < starts[group + 1]:
                _score(decisions, w_out, (starts[group], at, ahead), row(chunk.hidden, (group - base) * size))
                at += _SCORED_AT_ONCE * size
        at, stop = starts[first], starts[last]
        while at < stop:
            total += _find_steps(decisions, w_out, (at, smaller(at + _FACTORS, stop)), alpha)
            at += _FACTORS
        for group in range(first, last):
            span = starts[group], starts[group + 1], starts[group + later] - starts[group]
            if span[0] < span[1]:
                _correct(decisions, w_out, span, row(chunk.corrections, (group - base) * size))
                _update(decisions, w_out, span, row(chunk.hidden, (group - base) * size))
    return total


@emitted(types.void)
def _score(emit: Emitter, decisions: Argument, w_out: Argument, span: Argument, hidden: Argument) -> None:
    """Write the margins of some of a group's decisions. `span`: the group's start, theirs, and how far to prefetch."""
    (start, at, ahead), own = map(emit.cast, emit.fields(span)), emit.named(decisions)
    size, later = len(own["members"].type), emit.builder.add(at, ahead)
    # Decisions after the first have one row for all members, but `at` may be the first.
    pairs = [(k * size + member * (k == 0), member) for k in range(_SCORED_AT_ONCE) for member in range(size)]
    most = 16 if w_out.type.registers > 16 else 8
    for first in range(0, len(pairs), most):
        part, place = pairs[first : first + most], emit.plus(at, first)
        rows = {k: listed_row(emit, w_out, own["rows"], emit.plus(at, k)) for k, _ in part}
        products = [Sum(emit, w_out.type.lanes) for _ in part]
        for tile in tiles(emit, w_out.type, size):
            for k in rows:
                listed_row(emit, w_out, own["rows"], emit.plus(later, k)).prefetch(tile, 2, _PASSES)
            for column in tile:
                inputs = [Columns(emit, hidden, I64(member))[column] for member in range(size)]
                outputs = {k: stored[column] for k, stored in rows.items()}
                for product, (k, member) in zip(products, part, strict=True):
                    product.add(inputs[member] * outputs[k])
        scores = sums_of([product.totals[0] for product in products])
        lanes = scores.value.type.count
        scores += emit.spread(own["offset"], lanes)

        # Skipped are a member that is no example, and a negative that is the member's own target.
        by_member = [lane % size for lane in range(lanes)]
        first_sign = emit.load(emit.element(own["signs"], start), size).picked(by_member)
        first_row = emit.load(emit.element(own["rows"], start), size, kind=I32).picked(by_member)
        sign = emit.load(emit.element(own["signs"], place), lanes)
        row = emit.load(emit.element(own["rows"], place), lanes, kind=I32)
        margin = scores * sign
        margin = row.select("==", first_row, sign.select("==", first_sign, margin, _SURE), margin)
        margin = abs(scores).select(">", emit.spread(own["limit"], lanes), _SURE, margin)
        first_sign.select("==", 0, _SURE, margin).store(emit.element(own["margins"], place))


@emitted(types.float32)
def _find_steps(
    emit: Emitter, decisions: Argument, w_out: Argument, span: Argument, alpha: Argument
) -> ir.Value:
    """Write the steps of these decisions, and return the sum of -log sigmoid(margin), with one logarithm."""
    (start, stop), own = map(emit.cast, emit.fields(span)), emit.named(decisions)
    # A load that is wider than the store before it would have to wait.
    lanes = min(w_out.type.lanes, 8 * len(own["members"].type))
    wrong, odds = Sum(emit, lanes), Sum(emit, lanes)  # `odds` is the product of 1 + e, less 1
    with emit.loop(start, stop, lanes) as at:
        margin = emit.load(emit.element(own["margins"], at), lanes)
        left = emit.spread(Argument(types.int64, emit.builder.sub(stop, at)), lanes)
        margin = left.select(">", margin.like(list(range(lanes))), margin, _SURE)
        e = abs(margin).select(">=", _SURE, 0, exp(-abs(margin)))
        wrong.add(margin.select(">", 0, 0, -margin))
        odds.add(odds.totals[0] * e + e)
        steps = emit.load(emit.element(own["signs"], at), lanes) * emit.spread(alpha, lanes)
        steps *= margin.select("<", 0, 1, e) / (e + 1)
        steps.store(emit.element(own["steps"], at))
        (steps * emit.load(emit.element(own["rates"], at), lanes)).store(emit.element(own["row_steps"], at))
    product = emit.spread((odds.totals[0] + 1).reduce(lambda a, b: a * b), 1)
    return emit.builder.fadd(wrong.totals[0].reduce(), product.log().reduce())


def _rows_of_group(
    emit: Emitter, start: ir.Value, stop: ir.Value, size: int
) -> Iterator[tuple[ir.Value, range]]:
    """A loop over a group's rows of W': the place of each, and the members that it decides for."""
    if size > 1:
        for member in range(size):
            yield emit.plus(start, member), range(member, member + 1)
        start = emit.plus(start, size)
    with emit.loop(start, stop, size) as at:
        yield at, range(size)


@emitted(types.void)
def _correct(
    emit: Emitter, decisions: Argument, w_out: Argument, span: Argument, corrections: Argument
) -> None:
    """Set each member's correction to the sum of its rows of W' times their steps."""
    (start, stop, ahead), own = map(emit.cast, emit.fields(span)), emit.named(decisions)
    size, lanes = len(own["members"].type), w_out.type.lanes
    for tile in tiles(emit, w_out.type, size):
        sums = [Sum(emit, lanes, tile) for _ in range(size)]
        for at, members in _rows_of_group(emit, start, stop, size):
            stored = listed_row(emit, w_out, own["rows"], at)
            listed_row(emit, w_out, own["rows"], emit.builder.add(at, ahead)).prefetch(tile, 1, _PASSES)
            for k, member in enumerate(members):
                sums[member].add_row(stored, emit.spread_element(own["steps"], emit.plus(at, k), lanes))
        for member in range(size):
            for column, total in zip(tile, sums[member].totals, strict=True):
                Columns(emit, corrections, I64(member))[column] = total


@emitted(types.void)
def _update(emit: Emitter, decisions: Argument, w_out: Argument, span: Argument, hidden: Argument) -> None:
    """Add to each row of W' its members' h times their steps."""
    (start, stop, ahead), own = map(emit.cast, emit.fields(span)), emit.named(decisions)
    size, lanes = len(own["members"].type), w_out.type.lanes
    for tile in tiles(emit, w_out.type, size):
        inputs = [[Columns(emit, hidden, I64(member))[column] for column in tile] for member in range(size)]
        for at, members in _rows_of_group(emit, start, stop, size):
            stored = listed_row(emit, w_out, own["rows"], at)
            listed_row(emit, w_out, own["rows"], emit.builder.add(at, ahead)).prefetch(tile, 0, _PASSES)
            values = [stored[column] for column in tile]
            for k, member in enumerate(members):
                step = emit.spread_element(own["row_steps"], emit.plus(at, k), lanes)
                values = [value + step * h for value, h in zip(values, inputs[member], strict=True)]
            for column, value in zip(tile, values, strict=True):
                stored[column] = value
