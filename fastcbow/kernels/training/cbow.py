"""CBOW: the words round a target predict it. docs/model.md has the same equations.

A chunk's examples are cut into four streams, and a batch takes the next run of each. An example's slot is its row
of `hidden` and `corrections`. Slots take the streams in turn, so that neighbouring slots lie far apart in the text.
With ONE_STREAM a batch is a single example, and this is plain stochastic gradient descent.
"""

from typing import Any, NamedTuple

from numba import int64 as i64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.simd.rows import multiply, row
from fastcbow.kernels.simd.scalars import smaller

from .contexts import Average, WeightedByPosition
from .interface import (
    NO_TARGET,
    Chunk,
    Span,
    Weights,
    begin_chunk,
    end_chunk,
    gather,
    learn,
    learn_positions,
    plan,
    scatter,
)


class Cbow(NamedTuple):
    combiner: Average | WeightedByPosition

    def train_chunk(self, weights: Weights, loss: Any, chunk: Chunk) -> tuple[float, int]:
        w_in, w_out, combiner, examples = weights.w_in, weights.w_out, self.combiner, chunk.examples
        streams = len(chunk.streams)
        length = (chunk.size + streams - 1) // streams  # of a stream
        for slot in range(length * streams):
            example = slot % streams * length + slot // streams
            is_example = example < chunk.size
            examples.targets[slot] = examples.words[examples.centres[example]] if is_example else NO_TARGET
        plan(loss, chunk, length * streams, chunk.seed)
        begin_chunk(combiner, chunk)

        total, done = 0.0, i64(0)
        while done < length:
            size = smaller(chunk.run, length - done) if streams > 1 else 1
            alpha = chunk.first_alpha + chunk.slope * done * streams

            stream, first = 0, done
            while first < chunk.size:  # sets h
                run = first, smaller(first + size, chunk.size)
                _line_by_line(gather, combiner, row(chunk.hidden, stream), w_in, chunk, run)
                stream, first = stream + 1, first + length

            total += learn(loss, w_out, chunk, (done * streams, (done + size) * streams), alpha)  # moves W'

            stream, first = 0, done
            while first < chunk.size:  # moves W
                run, corrections = (first, smaller(first + size, chunk.size)), row(chunk.corrections, stream)
                _line_by_line(scatter, combiner, corrections, w_in, chunk, run)
                learn_positions(combiner, corrections, w_in, chunk, run)
                if weights.decay > 0:
                    _shrink_targets(w_in, chunk, run, 1 - alpha * weights.decay)
                stream, first = stream + 1, first + length
            done += size
        end_chunk(combiner, chunk)
        return total, chunk.size


@inline
def _line_by_line(step: Any, combiner: Any, slots: Matrix, w_in: Matrix, chunk: Chunk, run: Span) -> None:
    start = run[0]
    while start < run[1]:
        stop = smaller(chunk.examples.line_ends[start], run[1])
        step(combiner, row(slots, (start - run[0]) * len(chunk.streams)), w_in, chunk, (start, stop))
        start = stop


@inline
def _shrink_targets(w_in: Matrix, chunk: Chunk, run: Span, factor: float) -> None:
    example = run[0]
    while example < run[1]:
        place = chunk.examples.centres[example]
        if chunk.examples.rates[place] != 0:
            target = row(w_in, chunk.examples.rows[place])
            multiply(target, target, factor)
        example += 1
