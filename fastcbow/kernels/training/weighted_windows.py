"""The inner loops of `WeightedContext`, which is their argument `context`.

In the plain loops, W[place] is the row of the word at a place, and P[distance] is a row of `by_distance`. These, h and
the corrections all have N numbers. Along a line both gathering and scattering are convolutions with P. They make
BLOCK neighbouring rows at once, and so load each row that those need only once.
"""

from collections.abc import Callable, Iterator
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
    """Some distances on one side of a block. Its member m gets weights[k] * sources[m + k] for each k."""

    weights: list[Row]  # (taps,)
    sources: list[Row]  # (taps + BLOCK - 1,)


def _rounds(
    emit: Emitter, context: Any, reach: Value, direction: int, source_at: Callable[[Value], Row]
) -> Iterator[tuple[Value, list[_Side]]]:
    """Write a loop over the distances up to `reach`, `taps` at a time. Yield how many are nearer, and both sides.

    `source_at(offset)` is the row so far from the block's first member. Its weight is P[direction * offset].
    """
    taps = context.taps
    with emit.loop(0, reach, taps) as nearer:
        sides = []
        for leftmost in (-nearer - taps, nearer + 1):
            distances = [(leftmost + tap) * direction for tap in range(taps)]
            weights = [context.by_distance.row(context.middle + distance) for distance in distances]
            sources = [source_at(leftmost + offset) for offset in range(taps + BLOCK - 1)]
            sides.append(_Side(weights, sources))
        yield nearer, sides


def _convolve(emit: Emitter, sides: list[_Side], span: Span) -> list[Value]:
    """Return these columns of each member's sum. Each side has sums of its own, so that none waits for another."""
    halves = []
    for side in sides:
        sources = [row[span] for row in side.sources]
        totals = [emit.zeros(span.lanes)] * BLOCK
        for tap, row in enumerate(side.weights):
            weights = row[span]
            totals = [total + weights * sources[member + tap] for member, total in enumerate(totals)]
        halves.append(totals)
    return [left + right for left, right in zip(*halves, strict=True)]


@emitted()
def gather_line(emit: Emitter, context: Any, hidden: Rows, first: Value, size: Value, radius: Value) -> None:
    """Set h for neighbouring examples of one line, and spoil up to three more rows of `hidden`. It stands for:

    for k in range(size):
        gather_one(hidden[k], first + k)
    """
    examples = context.examples
    start = examples.starts[first]
    places = examples.stops[first + size - 1] - start
    blank = context.w_in.row(context.blank)
    with emit.loop(0, size, BLOCK) as block:

        def source_at(offset: Value) -> Row:
            place = examples.centres[first] + block + offset
            is_inside = (place - start).is_below(places)
            row = examples.rows[where(is_inside, place, start)]
            return context.w_in.row(where(is_inside, row, context.blank))

        results = [hidden.row(block + member) for member in range(BLOCK)]
        factors = [context.factors[first + block + member] for member in range(BLOCK)]
        for nearer, sides in _rounds(emit, context, where(places < radius, places, radius), 1, source_at):
            so_far = [Row(result.start.unless(nearer.equals(0), blank.start)) for result in results]
            for span in spans(emit, hidden, register_floats()):
                for member, total in enumerate(_convolve(emit, sides, span)):
                    results[member][span] = so_far[member][span] + total * factors[member]


@emitted()
def scatter_line(
    emit: Emitter, context: Any, corrections: Rows, first: Value, size: Value, radius: Value
) -> None:
    """Add the corrections of neighbouring examples of one line to their contexts. It stands for:

        for k in range(size):
            scatter_one(corrections[k], first + k)

    But it goes place by place, so that each row of W moves once.
    """
    examples = context.examples
    start = examples.starts[first]
    stop = examples.stops[first + size - 1]
    places = stop - start
    blank = context.w_in.row(context.blank)
    with emit.loop(start, stop, BLOCK) as block:

        def source_at(offset: Value) -> Row:
            example = block + offset - examples.centres[first]
            return Row(blank.start.unless(example.is_below(size), corrections.row(example).start))

        rows = []
        rates = []
        for member in range(BLOCK):
            is_inside = block + member < stop
            rows.append(
                context.w_in.row(where(is_inside, examples.rows[block + member], context.blank + 1 + member))
            )
            rates.append(where(is_inside, examples.rates[block + member], 0))
        for _, sides in _rounds(emit, context, where(places < radius, places, radius), -1, source_at):
            for span in spans(emit, corrections, register_floats()):
                for member, total in enumerate(_convolve(emit, sides, span)):
                    rows[member][span] += total * rates[member]
