"""CBOW: the words round a target predict it. docs/model.md has the same equations.

A chunk's examples are cut into *streams* of equal length. A batch takes the next *run* of neighbouring examples from
each stream. With one stream a batch is a single example, and this is plain stochastic gradient descent.
"""

from typing import Any

import numpy as np

from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.simd.rows import multiply
from fastcbow.kernels.simd.scalars import smaller
from fastcbow.kernels.structs import Struct

from .chunk import FORWARD_PASSES, LONGEST_RUN, Chunk, Examples, Slots
from .loss import Loss


class Cbow(Struct):
    """One worker's CBOW: gather h from W, let the loss learn, and scatter its correction back."""

    context: Any  # a MeanContext or a WeightedContext
    loss: Loss
    examples: Examples
    slots: Slots
    scales: np.ndarray  # float32, by example: the part of the correction that each row of the context gets
    w_in: Matrix  # W: (V, N), and the workers' own rows
    weight_decay: float

    def train(self, chunk: Chunk) -> tuple[float, int]:
        """Train on a chunk's examples. Return the sum of their losses, and their number."""
        length = (chunk.examples + chunk.streams - 1) // chunk.streams  # of a stream
        self.fill_slots(chunk, length)
        self.loss.plan(chunk, length * chunk.streams, chunk.seed)
        self.context.begin(chunk)
        total = 0.0
        for done in range(0, length, chunk.run):
            total += self.train_batch(chunk, length, done)
        self.context.end(chunk)
        return total, chunk.examples

    def train_batch(self, chunk: Chunk, length: int, done: int) -> float:
        """Train on the next run of each stream, of whose `length` examples `done` have trained. Return the loss."""
        hidden = self.slots.hidden
        run = smaller(chunk.run, length - done)
        first_slot = done * chunk.streams
        stop_slot = first_slot + run * chunk.streams
        alpha = chunk.first_alpha + chunk.alpha_step * first_slot

        # Gather: h is the mean of the context's rows of W.
        for stream in range(chunk.streams):
            first = stream * length + done
            stop = smaller(first + run, chunk.examples)
            self.context.gather(chunk, hidden[stream * chunk.run], first, stop)

        # Learn: W' moves by -alpha h e, and h gives way to its correction, -alpha W'e.
        total = 0.0
        for slot in range(first_slot, stop_slot, FORWARD_PASSES):
            total += self.loss.learn(slot, smaller(slot + FORWARD_PASSES, stop_slot), alpha)

        # Scatter: the context's rows of W move by the correction.
        for stream in range(chunk.streams):
            first = stream * length + done
            stop = smaller(first + run, chunk.examples)
            self.context.scatter(chunk, hidden[stream * chunk.run], first, stop)
            if self.weight_decay > 0:
                self.shrink_targets(first, stop, 1 - alpha * self.weight_decay)
        return total

    def fill_slots(self, chunk: Chunk, length: int) -> None:
        """Give each example its slot. Slots take the streams in turn, so a group's members lie far apart."""
        examples = self.examples
        slots = self.slots
        for stream in range(chunk.streams):
            in_run = 0
            for done in range(length):
                slot = done * chunk.streams + stream
                example = stream * length + done
                centre = examples.centres[smaller(example, chunk.examples - 1)]
                slots.targets[slot] = examples.words[centre]
                slots.scales[slot] = self.scales[example] if example < chunk.examples else np.float32(0)
                slots.hidden_rows[slot] = stream * chunk.run + in_run
                slots.upcoming[slot] = examples.rows[centre + smaller(chunk.right, LONGEST_RUN) + LONGEST_RUN]
                in_run = in_run + 1 if in_run + 1 < chunk.run else 0

    def shrink_targets(self, first: int, stop: int, factor: float) -> None:
        """Apply weight decay to the rows of W of these examples' targets, unless they are frozen."""
        for example in range(first, stop):
            place = self.examples.centres[example]
            if self.examples.rates[place] != 0:
                row = self.w_in[self.examples.rows[place]]
                multiply(row, row, factor)

    def merge(self) -> None:
        """Merge the worker's copy of any weights beside W and W'."""
        self.context.merge()
