"""Negative sampling, one example after another: yes for the target's row, and no for each negative's."""

import numpy as np

from .chunk import Chunk
from .decisions import Decisions
from .negatives import Negatives


class NegativeSampling(Decisions):
    """Lists each slot's target and negatives as its decisions."""

    negatives: Negatives

    def plan(self, chunk: Chunk, count: int, seed: np.uint64) -> None:
        slots = self.slots
        negatives = self.negatives
        pool_size = negatives.per_example * negatives.draw(self.w_out, count, count, chunk.reuse, seed)
        planned = 0
        taken = 0
        for slot in range(count):
            target = self.w_out.row_of(slots.targets[slot])
            self.rows[planned] = target
            self.signs[planned] = slots.scales[slot]
            self.rates[planned] = negatives.word_rates.of(slots.targets[slot])
            planned += 1
            for _ in range(negatives.per_example):
                self.rows[planned] = negatives.rows[taken]
                self.signs[planned] = 0 if negatives.rows[taken] == target else -slots.scales[slot]
                self.rates[planned] = negatives.rates[taken]
                planned += 1
                taken += 1
            if taken == pool_size:
                taken = 0
            self.starts[slot + 1] = planned
