"""The rows of W under the windows of a run: some neighbouring examples of one line.

The windows overlap, so each row is loaded and stored once for several of them. A `span` is the run's first example
and the one after its last. Their rows of `hidden` and `corrections` are as far apart as there are streams.
"""

from collections.abc import Iterator
from typing import NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastcbow.kernels.simd.emitting import F32, I64, Argument, Emitter, Vector, emitted
from fastcbow.kernels.simd.rows import Columns, Sum, listed_row, tiles

# `padded` has so many rows of zeros, which stand in for places outside a line, then P by distance: -1, 1, -2, 2, ...
BLANKS = 9
AHEAD = 12  # places between asking for a row of W and using it


class _Run:
    def __init__(self, emit: Emitter, w_in: Argument, chunk: Argument, span: Argument) -> None:
        self._emit, self._w_in, self.lanes, self.chunk = emit, w_in, w_in.type.lanes, emit.named(chunk)
        self._examples, self.streams = emit.named(self.chunk["examples"]), len(self.chunk["streams"].type)
        self.first, stop = map(emit.cast, emit.fields(span))
        self.size = emit.builder.sub(stop, self.first) if self.streams > 1 else I64(1)
        self.start, self.centre = self.place("starts", I64(0)), self.place("centres", I64(0))
        self.stop = self.place("stops", emit.plus(self.size, -1))

    def _load(self, name: str, member: ir.Value) -> ir.Value:
        builder = self._emit.builder
        return builder.load(self._emit.element(self._examples[name], builder.add(self.first, member)))

    def place(self, name: str, member: ir.Value) -> ir.Value:
        return self._emit.builder.sext(self._load(name, member), I64)

    def share(self, member: ir.Value, divides: ir.Value = cgutils.true_bit) -> Vector:
        """1 / C, or 1 unless it `divides`. It is 0 beyond the end of a short run."""
        builder = self._emit.builder
        share = builder.select(divides, self._load("shares", member), F32(1))
        is_example = builder.icmp_signed("<", member, self.size)
        return self._emit.spread(builder.select(is_example, share, F32(0)), self.lanes)

    def row(self, place: ir.Value) -> Columns:
        return listed_row(self._emit, self._w_in, self._examples["rows"], place)

    def rate(self, place: ir.Value) -> Vector:
        return self._emit.spread_element(self._examples["rates"], place, self.lanes)

    def slot(self, vectors: Argument, member: ir.Value) -> Columns:
        return Columns(self._emit, vectors, self._emit.builder.mul(member, I64(self.streams)))

    def blocks(self, padded: Argument) -> Iterator[tuple[ir.Value, list["_Side"]]]:
        """A loop over a few distances at a time: the nearest of them, and the places so far left and right."""
        emit, builder, (weights, taps) = self._emit, self._emit.builder, self._emit.fields(padded)
        places = builder.sub(self.stop, self.start)
        after = builder.sub(self.stop, self.centre)
        before = builder.sub(emit.plus(self.centre, self.streams), self.start)
        radius = emit.larger(emit.cast(self.chunk["left"]), emit.cast(self.chunk["right"]))
        with emit.loop(I64(0), emit.smaller(emit.larger(before, after), radius), len(taps.type)) as near:
            sides = [_Side({}, {}, {}), _Side({}, {}, {})]
            for right, side in enumerate(sides):
                for tap in range(len(taps.type)):
                    at = emit.plus(builder.mul(near, I64(2)), BLANKS + 2 * tap + right)
                    side.weights[tap + 1 if right else -tap - 1] = Columns(emit, weights, at)
                for blank, k in enumerate(range(min(side.weights), max(side.weights) + self.streams)):
                    place = emit.plus((builder.add if right else builder.sub)(self.centre, near), k)
                    inside = builder.icmp_unsigned("<", builder.sub(place, self.start), places)
                    place = builder.select(inside, place, self.start)
                    row, rate = side.rows[k], side.rates[k] = self.row(place), self.rate(place)
                    row.start = builder.select(inside, row.start, Columns(emit, weights, I64(blank)).start)
                    rate.value = builder.select(inside, rate.value, rate.like(0).value)
            yield near, sides


class _Side(NamedTuple):
    weights: dict[int, Columns]  # by a place's distance from a target
    rows: dict[int, Columns]  # by its distance from the run's first target
    rates: dict[int, Vector]


@emitted(types.void)
def gather_means(
    emit: Emitter, hidden: Argument, w_in: Argument, chunk: Argument, span: Argument, divides: Argument
) -> None:
    """Set a row of `hidden` to each example's h, from a sum that slides along with the window."""
    run = _Run(emit, w_in, chunk, span)
    for tile in tiles(emit, w_in.type):
        window = Sum(emit, run.lanes, tile)
        with emit.loop(run.start, run.place("stops", I64(0))) as place:
            window.add_row(run.row(place))
        with emit.loop(I64(0), run.size) as member:
            target, share = run.row(run.place("centres", member)), run.share(member, divides.value)
            for column, total in zip(tile, window.totals, strict=True):
                run.slot(hidden, member)[column] = (total - target[column]) * share
            run.row(emit.plus(run.place("stops", member), AHEAD)).prefetch(tile, 0, 2)
            following = emit.plus(member, 1)
            with emit.when(following, "<", run.size):
                for edge, sign in ("starts", -1), ("stops", 1):
                    with emit.when(run.place(edge, member), "<", run.place(edge, following)):
                        window.add_row(run.row(run.place(edge, member)), sign)


@emitted(types.void)
def scatter_evenly(
    emit: Emitter, corrections: Argument, w_in: Argument, chunk: Argument, span: Argument, exact: Argument
) -> None:
    """Add to each row the corrections of the windows that cover it, again from a sliding sum."""
    run, builder = _Run(emit, w_in, chunk, span), emit.builder
    for tile in tiles(emit, w_in.type):
        covering = Sum(emit, run.lanes, tile)
        if run.streams == 1:  # one window needs none of the branches below, which the CPU would mispredict
            covering.add_row(run.slot(corrections, I64(0)), run.share(I64(0), exact.value))
            run.row(emit.plus(run.stop, AHEAD)).prefetch(tile, 1, 2)
            with emit.loop(run.start, emit.plus(run.stop, -1)) as before:
                place = builder.add(before, builder.zext(builder.icmp_signed(">=", before, run.centre), I64))
                row, rate = run.row(place), run.rate(place)
                for column, total in zip(tile, covering.totals, strict=True):
                    row[column] += rate * total
            continue

        covers = emit.plus(builder.sub(builder.add(run.start, emit.cast(run.chunk["left"])), run.centre), 1)
        with emit.loop(I64(0), emit.smaller(covers, run.size)) as member:
            covering.add_row(run.slot(corrections, member), run.share(member, exact.value))
        with emit.loop(run.start, run.stop) as place:
            row, rate, member = run.row(place), run.rate(place), builder.sub(place, run.centre)
            with builder.if_else(builder.icmp_unsigned("<", member, run.size)) as (is_target, otherwise):
                with is_target:
                    run.row(emit.plus(run.place("stops", member), AHEAD)).prefetch(tile, 1, 2)
                    own, share = run.slot(corrections, member), run.share(member, exact.value)
                    for column, total in zip(tile, covering.totals, strict=True):
                        row[column] += rate * (total - share * own[column])
                with otherwise:
                    for column, total in zip(tile, covering.totals, strict=True):
                        row[column] += rate * total
            leaving = builder.sub(member, emit.cast(run.chunk["right"]))
            entering = emit.plus(builder.add(member, emit.cast(run.chunk["left"])), 1)
            for other, sign in (leaving, -1), (entering, 1):
                with builder.if_then(builder.icmp_unsigned("<", other, run.size)):
                    covering.add_row(run.slot(corrections, other), run.share(other, exact.value) * sign)


@emitted(types.void)
def gather_weighted(
    emit: Emitter, hidden: Argument, w_in: Argument, chunk: Argument, span: Argument, padded: Argument
) -> None:
    """Set h for at most as many examples as there are streams. A shorter run sets the others' to zero."""
    run = _Run(emit, w_in, chunk, span)
    members = [I64(member) for member in range(run.streams)]
    shares = [run.share(member) for member in members]
    later = [run.row(emit.plus(run.stop, AHEAD - member)) for member in range(2, run.streams)]
    for near, sides in run.blocks(padded):
        before = [run.slot(hidden, member) for member in members]
        for row in before:
            is_later = emit.builder.icmp_signed(">", near, I64(0))
            row.start = emit.builder.select(is_later, row.start, emit.fields(padded)[0].value)
        with emit.loop(I64(0), I64(w_in.type.vectors * run.lanes), run.lanes) as column:
            sums = []
            for side in sides:  # distance by distance, so that no sum waits for its last step
                values = {k: row[column] for k, row in side.rows.items()}
                totals = [shares[0].like(0)] * run.streams
                for distance, weight in side.weights.items():
                    factor = weight[column]
                    totals = [
                        total + factor * values[member + distance] for member, total in enumerate(totals)
                    ]
                sums.append(totals)
            for member, left, right, share, row in zip(members, *sums, shares, before, strict=True):
                run.slot(hidden, member)[column] = row[column] + (left + right) * share
            for row in later:
                row.prefetch([column])


@emitted(types.void)
def scatter_weighted(
    emit: Emitter, corrections: Argument, w_in: Argument, chunk: Argument, span: Argument, padded: Argument,
    exact: Argument,
) -> None:  # fmt: skip
    """Add each example's correction to the rows of its context, times their weights."""
    run = _Run(emit, w_in, chunk, span)
    shares = [run.share(I64(member), exact.value) for member in range(run.streams)]
    later = [run.row(emit.plus(run.stop, AHEAD - member)) for member in range(2)]
    for _, sides in run.blocks(padded):
        with emit.loop(I64(0), I64(w_in.type.vectors * run.lanes), run.lanes) as column:
            steps = [
                run.slot(corrections, I64(member))[column] * share for member, share in enumerate(shares)
            ]
            for side in sides:
                totals = dict.fromkeys(side.rows, steps[0].like(0))
                for distance in sorted(side.weights):
                    factor = side.weights[distance][column]
                    for member, step in enumerate(steps):
                        totals[member + distance] += factor * step
                    side.rows[distance][column] += side.rates[distance] * totals.pop(distance)
                for k, total in totals.items():
                    side.rows[k][column] += side.rates[k] * total
                later[side is sides[1]].prefetch([column])
