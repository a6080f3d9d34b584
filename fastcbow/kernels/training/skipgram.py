"""Skip-gram: each word round a target predicts it alone, so a window makes as many examples as it has words."""

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.randomness import random_bits
from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.simd.rows import add_product, copy, multiply
from fastcbow.kernels.simd.scalars import smaller
from fastcbow.kernels.structs import Struct

from .chunk import FORWARD_PASSES, Chunk, Examples, Slots
from .loss import Loss

_PLACES_AHEAD = 4  # between asking for a row of W and using it


class SkipGram(Struct):
    """One worker's skip-gram."""

    loss: Loss
    examples: Examples
    w_in: Matrix  # W: (V, N), and the workers' own rows
    slots: Slots
    weight_decay: float
    room: int  # the most slots that the loss can plan: whole batches
    places: np.ndarray  # int32 (room,): the place of each slot's context word

    def train(self, chunk: Chunk) -> tuple[float, int]:
        """Train on the pairs of a context word and its target, `room` at a time. Return their loss and number."""
        examples = self.examples
        total = 0.0
        count = 0
        window = 0
        place = i64(examples.starts[0])
        while window < chunk.examples:
            alpha = chunk.first_alpha + chunk.alpha_step * window
            pairs = 0
            while pairs < self.room and window < chunk.examples:
                centre = examples.centres[window]
                self.places[pairs] = place
                self.slots.targets[pairs] = examples.words[centre]
                self.slots.upcoming[pairs] = examples.rows[examples.stops[window] + _PLACES_AHEAD]
                pairs += place != centre  # the next pair takes the slot of the target itself
                place += 1
                if place == examples.stops[window]:
                    window += 1
                    place = i64(examples.starts[window])
            total += self.train_pairs(chunk, pairs, random_bits(chunk.seed + u64(count)), alpha)
            count += pairs
        return total, count

    def train_pairs(self, chunk: Chunk, pairs: int, seed: np.uint64, alpha: float) -> float:
        """Train on the pairs in the first slots, and return the sum of their losses."""
        examples = self.examples
        hidden = self.slots.hidden
        batch = smaller(chunk.streams * chunk.run, FORWARD_PASSES)
        count = (pairs + batch - 1) // batch * batch
        for slot in range(count):
            self.slots.scales[slot] = slot < pairs
            self.slots.hidden_rows[slot] = slot & (batch - 1)  # a batch is a power of two
        self.loss.plan(chunk, count, seed)

        total = 0.0
        for first in range(0, pairs, batch):
            filled = smaller(batch, pairs - first)
            # Gather: h is the context word's row of W.
            for k in range(filled):
                copy(hidden[k], self.w_in[examples.rows[self.places[first + k]]])
            # Learn: W' moves, and h gives way to its correction.
            total += self.loss.learn(first, first + batch, alpha)
            # Scatter: that row of W moves by the correction.
            for k in range(filled):
                place = self.places[first + k]
                row = self.w_in[examples.rows[place]]
                add_product(row, hidden[k], examples.rates[place])
                if self.weight_decay > 0 and examples.rates[place] != 0:
                    multiply(row, row, 1 - alpha * self.weight_decay)
        return total

    def merge(self) -> None:
        """Do nothing, since there are no weights beside W and W'."""
