"""CBOW: the words round a target predict it. docs/model.md has the same equations.

A chunk's examples are cut into four streams, and a batch takes the next few of each. Slots take the streams in
turn, so examples in neighbouring slots lie far apart. With ONE_STREAM a batch is a single example, and this is
plain stochastic gradient descent.
"""

from typing import Any, NamedTuple

from fastcbow.kernels.simd.rows import multiply, row

from .contexts import Average, WeightedByPosition
from .methods import begin_chunk, end_chunk, gather, learn, learn_positions, plan, scatter
from .state import NO_TARGET, Chunk, Weights


class Cbow(NamedTuple):
    combiner: Average | WeightedByPosition

    def train_chunk(self, weights: Weights, loss: Any, chunk: Chunk) -> tuple[float, int]:
        w_in, examples, streams, total = weights.w_in, chunk.examples, len(chunk.streams), 0.0
        length = -(-chunk.size // streams)  # of a stream
        for slot in range(length * streams):
            example = slot % streams * length + slot // streams
            examples.targets[slot] = (
                examples.words[examples.centres[example]] if example < chunk.size else NO_TARGET
            )
        plan(loss, chunk, length * streams)
        begin_chunk(self.combiner, chunk)

        done = 0
        while done < length:
            run = min(chunk.run, length - done) if streams > 1 else 1
            alpha = chunk.first_alpha + chunk.slope * done * streams
            for stream in range(streams):
                first = stream * length + done
                start, stop = first, min(first + run, chunk.size)
                while start < stop:
                    line = start, min(examples.line_ends[start], stop)
                    gather(
                        self.combiner,
                        row(chunk.hidden, (start - first) * streams + stream),
                        w_in,
                        chunk,
                        line,
                    )
                    start = line[1]

            total += learn(
                loss, weights.w_out, chunk, (done * streams, (done + run) * streams), alpha
            )  # moves W'

            for stream in range(streams):  # moves W
                first = stream * length + done
                start, stop = first, min(first + run, chunk.size)
                while start < stop:
                    line = start, min(examples.line_ends[start], stop)
                    scatter(
                        self.combiner,
                        row(chunk.corrections, (start - first) * streams + stream),
                        w_in,
                        chunk,
                        line,
                    )
                    start = line[1]
                for example in range(first, stop):
                    correction = row(chunk.corrections, (example - first) * streams + stream)
                    learn_positions(self.combiner, correction, w_in, chunk, example)
                    if weights.decay > 0 and examples.rates[examples.centres[example]] != 0:
                        target = row(w_in, examples.rows[examples.centres[example]])
                        multiply(target, target, 1 - alpha * weights.decay)
            done += run
        end_chunk(self.combiner, chunk)
        return total, chunk.size
