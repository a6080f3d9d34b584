"""CBOW: the words round a target predict it. docs/model.md has the same equations.

Examples train in batches, of one of three shapes:

- A long batch is up to LONGEST_BATCH examples in a row. A group takes one from each quarter of it.
- A short batch is one group, with an example from each quarter of the chunk.
- A single example. This is plain stochastic gradient descent.
"""

from typing import Any

import numpy as np

from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.simd.rows import multiply
from fastcbow.kernels.simd.scalars import smaller
from fastcbow.kernels.structs import Struct

from .chunk import FORWARD_PASSES, LONGEST_BATCH, Chunk, Examples, Slots
from .loss import Loss

_PLACES_AHEAD = 12  # between asking for a row of W and using it, outside long batches


class Cbow(Struct):
    context: Any  # a MeanContext or a WeightedContext
    loss: Loss
    examples: Examples
    slots: Slots
    scales: np.ndarray  # float32, by example: the part of the correction that each row of the context gets
    w_in: Matrix  # W: (V, N), and the workers' own rows
    weight_decay: float

    def train(self, chunk: Chunk) -> tuple[float, int]:
        """Train on a chunk's examples. Return the sum of their losses, and their number."""
        count = (chunk.examples + chunk.group - 1) // chunk.group * chunk.group  # of slots
        self.fill_slots(chunk, count)
        self.loss.plan(chunk, count, chunk.seed)
        self.context.begin(chunk)
        total = 0.0
        for first in range(0, count, chunk.batch):
            total += self.train_batch(chunk, count, first, smaller(first + chunk.batch, count))
        self.context.end(chunk)
        return total, chunk.examples

    def train_batch(self, chunk: Chunk, count: int, first_slot: int, stop_slot: int) -> float:
        """Train on these slots, of the chunk's `count`, and return the sum of their losses."""
        hidden = self.slots.hidden
        alpha = chunk.first_alpha + chunk.alpha_step * first_slot
        # The batch's examples, as runs of neighbours: one for a long batch, and else one for each example.
        runs = 1 if chunk.batch == LONGEST_BATCH else chunk.group
        length = (stop_slot - first_slot) // runs

        # Gather: h is the mean of the context's rows of W.
        for run in range(runs):
            first = (first_slot + run * count) // runs
            self.context.gather(chunk, hidden[run], first, smaller(first + length, chunk.examples))

        # Learn: W' moves by -alpha h e, and h gives way to its correction, -alpha W'e.
        total = 0.0
        for slot in range(first_slot, stop_slot, FORWARD_PASSES):
            total += self.loss.learn(slot, smaller(slot + FORWARD_PASSES, stop_slot), alpha)

        # Scatter: the context's rows of W move by the correction.
        for run in range(runs):
            first = (first_slot + run * count) // runs
            stop = smaller(first + length, chunk.examples)
            self.context.scatter(chunk, hidden[run], first, stop)
            if self.weight_decay > 0:
                self.shrink_targets(first, stop, 1 - alpha * self.weight_decay)
        return total

    def fill_slots(self, chunk: Chunk, count: int) -> None:
        """Give each example its slot: the members of a group are as far apart as the shape of the batches allows."""
        examples = self.examples
        slots = self.slots
        is_long = chunk.batch == LONGEST_BATCH
        stretch = LONGEST_BATCH if is_long else count
        ahead = chunk.right + (LONGEST_BATCH if is_long else _PLACES_AHEAD)
        for first in range(0, count, stretch + (count == 0)):
            groups = smaller(stretch, count - first) // chunk.group
            for member in range(chunk.group):
                for group in range(groups):
                    slot = first + group * chunk.group + member
                    example = first + member * groups + group
                    centre = examples.centres[smaller(example, chunk.examples - 1)]
                    slots.targets[slot] = examples.words[centre]
                    slots.scales[slot] = self.scales[example] if example < chunk.examples else np.float32(0)
                    slots.hidden_rows[slot] = example - first if is_long else member
                    slots.upcoming[slot] = examples.rows[centre + ahead]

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
