"""The inner loops of `WeightedContext`, which is their argument `context`.

In the plain loops, W[place] is the row of the word at a place, and P[distance] is a row of `by_distance`. These, h and
the corrections all have N numbers. A block is BLOCK neighbouring examples of one line. Their windows overlap, so a
block loads each row once for all of them.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from fastcbow.kernels.emitting.emitter import Emitter, Variable, emitted
from fastcbow.kernels.emitting.values import Value, where
from fastcbow.kernels.simd.matrix import Row, Rows, Span, register_floats
from fastcbow.kernels.simd.rows import spans, tiles

BLOCK = 4


class _Neighbour(NamedTuple):
    row: Row  # of W
    weights: Row  # of P
    rate: Value


def _neighbours(emit: Emitter, context: Any, example: Value) -> Iterator[_Neighbour]:
    """Write a loop over the places of an example's window, but its target, round the caller's code."""
    examples = context.examples
    centre = examples.centres[example]
    with emit.loop(examples.starts[example], examples.stops[example] - 1) as counted:
        place = where(counted < centre, counted, counted + 1)
        yield _Neighbour(
            row=context.w_in.row(examples.rows[place]),
            weights=context.by_distance.row(context.middle + place - centre),
            rate=examples.rates[place],
        )


@emitted()
def gather_one(emit: Emitter, context: Any, hidden: Rows, example: Value) -> None:
    """Set one example's h. It stands for:

    hidden = factors[example] * sum(P[place - centre] * W[place] for place in the context)
    """
    for span in tiles(emit, hidden):
        total = Variable(emit.zeros(span.lanes))
        for neighbour in _neighbours(emit, context, example):
            total.value += neighbour.weights[span] * neighbour.row[span]
        hidden[span] = total.value * context.factors[example]


@emitted()
def scatter_one(emit: Emitter, context: Any, correction: Rows, example: Value) -> None:
    """Add one example's correction to its context. It stands for:

    for place in the context:
        W[place] += rates[place] * P[place - centre] * correction
    """
    for span in tiles(emit, correction):
        step = correction[span]
        for neighbour in _neighbours(emit, context, example):
            neighbour.row[span] += neighbour.weights[span] * step * neighbour.rate


@emitted()
def update_positions(emit: Emitter, context: Any, correction: Rows, example: Value, rate: Value) -> None:
    """Move P by one example's correction. It stands for:

    for place in the context:
        P[place - centre] += rate * factors[example] * W[place] * correction
    """
    factor = rate * context.factors[example]
    for span in tiles(emit, correction):
        step = correction[span] * factor
        for neighbour in _neighbours(emit, context, example):
            neighbour.weights[span] += neighbour.row[span] * step


class _Side(NamedTuple):
    """Some distances on one side of a block's targets. Member m has weights[k] on rows[m + k]."""

    weights: list[Row]  # (taps,)
    rows: list[Row]  # (taps + BLOCK - 1,): blank outside the line
    rates: list[Value]  # as many: 0 outside the line


def _rounds(
    emit: Emitter, context: Any, first: Value, size: Value, radius: Value
) -> Iterator[tuple[Value, list[_Side]]]:
    """Write a loop over a block's distances, `taps` at a time. Yield the number of nearer ones, and both sides."""
    examples = context.examples
    taps = context.taps
    start = examples.starts[first]
    centre = examples.centres[first]
    places = examples.stops[first + size - 1] - start
    with emit.loop(0, where(places < radius, places, radius), taps) as nearer:
        sides = []
        for leftmost in (-nearer - taps, nearer + 1):
            weights = [context.by_distance.row(context.middle + leftmost + tap) for tap in range(taps)]
            side = _Side(weights=weights, rows=[], rates=[])
            for offset in range(taps + BLOCK - 1):
                place = centre + leftmost + offset
                is_inside = (place - start).is_below(places)
                place = where(is_inside, place, start)
                # Each offset has a blank of its own, since stores to one row would wait for each other.
                row = where(is_inside, examples.rows[place], context.blank + offset)
                side.rows.append(context.w_in.row(row))
                side.rates.append(where(is_inside, examples.rates[place], 0))
            sides.append(side)
        yield nearer, sides


@emitted()
def gather_block(emit: Emitter, context: Any, hidden: Rows, first: Value, size: Value, radius: Value) -> None:
    """Set h for up to BLOCK examples, and spoil the other rows of a whole block. It stands for:

    for member in range(size):
        gather_one(hidden[member], first + member)
    """
    members = range(BLOCK)
    results = [hidden.row(member) for member in members]
    factors = [context.factors[first + member] for member in members]
    blank = context.w_in.row(context.blank)
    for nearer, sides in _rounds(emit, context, first, size, radius):
        so_far = [Row(result.start.unless(nearer.equals(0), blank.start)) for result in results]
        for span in spans(emit, hidden, register_floats()):
            left, right = (_weighted_sums(emit, side, span) for side in sides)
            for member in members:
                results[member][span] = (
                    so_far[member][span] + (left[member] + right[member]) * factors[member]
                )


def _weighted_sums(emit: Emitter, side: _Side, span: Span) -> list[Value]:
    """Return these columns of each member's sum over one side."""
    values = [row[span] for row in side.rows]
    totals = [emit.zeros(span.lanes)] * BLOCK
    for tap, row in enumerate(side.weights):
        weights = row[span]
        totals = [total + weights * values[member + tap] for member, total in enumerate(totals)]
    return totals


@emitted()
def scatter_block(
    emit: Emitter, context: Any, corrections: Rows, first: Value, size: Value, radius: Value
) -> None:
    """Add the corrections of up to BLOCK examples to their contexts. It stands for:

    for member in range(size):
        scatter_one(corrections[member], first + member)
    """
    blank = context.by_distance.row(context.middle)
    members = [
        Row(blank.start.unless(size > member, corrections.row(member).start)) for member in range(BLOCK)
    ]
    for _, sides in _rounds(emit, context, first, size, radius):
        for span in spans(emit, corrections, register_floats()):
            steps = [row[span] for row in members]
            for side in sides:
                totals = [emit.zeros(span.lanes) for _ in side.rows]
                for offset, row in enumerate(side.rows):
                    if offset < len(side.weights):
                        weights = side.weights[offset][span]
                        for member, step in enumerate(steps):
                            totals[member + offset] += weights * step
                    row[span] += totals[offset] * side.rates[offset]
