"""h as the mean of the context's rows. The windows of a run overlap, so a sum slides along with them."""

from typing import Any

from fastcbow.kernels.emitting.emitter import Emitter, Variable, emitted
from fastcbow.kernels.emitting.values import Value, where
from fastcbow.kernels.simd.matrix import LINE_FLOATS, Matrix, Row, Rows
from fastcbow.kernels.simd.rows import spans, tiles
from fastcbow.kernels.simd.scalars import smaller

from .chunk import Chunk
from .context import Context


class MeanContext(Context):
    """Sums the rows of a context, line by line."""

    def gather(self, chunk: Chunk, hidden: Matrix, first: int, stop: int) -> None:
        while first < stop:
            size = smaller(self.examples.line_ends[first], stop) - first
            _gather_line(self, hidden, first, size)
            hidden = hidden[size]
            first += size

    def scatter(self, chunk: Chunk, corrections: Matrix, first: int, stop: int) -> None:
        while first < stop:
            size = smaller(self.examples.line_ends[first], stop) - first
            if size == 1:
                _scatter_one(self, corrections, first)
            else:
                _scatter_line(self, corrections, first, size, chunk.left, chunk.right)
            corrections = corrections[size]
            first += size


@emitted()
def _gather_line(emit: Emitter, context: Any, hidden: Rows, first: Value, size: Value) -> None:
    """Set h, a row of N, for `size` neighbouring examples of one line. It stands for:

        for k in range(size):
            hidden[k] = factors[first + k] * sum(W[place] for place in its context)

    But the sum slides along with the window, whose edges move by one place at the most.
    """
    examples = context.examples
    start = examples.starts[first]
    stop = examples.stops[first]
    centre = examples.centres[first]
    last_stop = examples.stops[first + size - 1]
    # The start stays at the line's start until the window has its full length.
    staying = size - 1 - (examples.starts[first + size - 1] - start)

    def row_at(place: Value) -> Row:
        return context.w_in.row(examples.rows[place])

    for span in tiles(emit, hidden):
        window = Variable(emit.zeros(span.lanes))
        with emit.loop(start, stop) as place:
            window.value += row_at(place)[span]
        with emit.loop(0, size) as k:
            context_sum = window.value - row_at(centre + k)[span]
            hidden.row(k)[span] = context_sum * context.factors[first + k]
            with emit.when(stop + k < last_stop):
                window.value += row_at(stop + k)[span]
            with emit.when(k >= staying):
                window.value -= row_at(start + k - staying)[span]


@emitted()
def _scatter_one(emit: Emitter, context: Any, correction: Rows, example: Value) -> None:
    """Add one example's correction, a row of N, to its context. It stands for:

    for place in the example's window, but its target:
        W[rows[place]] += rates[place] * correction
    """
    examples = context.examples
    centre = examples.centres[example]
    start = examples.starts[example]
    stop = examples.stops[example]
    with emit.loop(start, stop - 1) as counted:
        place = where(counted < centre, counted, counted + 1)
        row = context.w_in.row(examples.rows[place])
        rate = examples.rates[place]
        for span in spans(emit, correction, LINE_FLOATS):
            row[span] += correction[span] * rate


@emitted()
def _scatter_line(
    emit: Emitter,
    context: Any,
    corrections: Rows,
    first: Value,
    size: Value,
    left: Value,
    right: Value,
) -> None:
    """Add the corrections of `size` neighbouring examples of one line to their contexts. It stands for:

        for k in range(size):
            _scatter_one(corrections[k], first + k)

    But each row of W moves once, by a sliding sum of the corrections of the windows that cover it.
    """
    examples = context.examples
    start = examples.starts[first]
    centre = examples.centres[first]
    covering_at_start = start + left - centre  # the windows that would reach before the line's start
    covering_at_start = where(covering_at_start < size, covering_at_start, size)

    for span in tiles(emit, corrections):
        covering = Variable(emit.zeros(span.lanes))
        with emit.when(covering_at_start > 0), emit.loop(0, covering_at_start) as member:
            covering.value += corrections.row(member)[span]
        with emit.loop(start, examples.stops[first + size - 1]) as place:
            own = place - centre
            with emit.when((own + left).is_below(size)):
                covering.value += corrections.row(own + left)[span]
            others = Variable(covering.value)
            with emit.when(own.is_below(size)):
                others.value -= corrections.row(own)[span]
            context.w_in.row(examples.rows[place])[span] += others.value * examples.rates[place]
            with emit.when((own - right).is_below(size)):
                covering.value -= corrections.row(own - right)[span]
