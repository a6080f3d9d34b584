"""CBOW: the words round a target predict it. docs/model.md has the same equations."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.simd.rows import multiply, new_row, prefetch, row

from .contexts import Average, WeightedByPosition
from .examples import LOOK_AHEAD
from .methods import gather, learn, plan, scatter, total_loss
from .state import Chunk, Weights


class Cbow(NamedTuple):
    combiner: Average | WeightedByPosition

    def train_on(self, weights: Weights, loss: Any, chunk: Chunk, reach: int) -> tuple[float, int]:
        w_in, w_out = weights.w_in, weights.w_out
        hidden, correction = new_row(w_in), new_row(w_in)  # h, and -alpha W'e
        plan(loss, chunk)
        for example in range(chunk.size):
            window, alpha = chunk.examples.windows[u64(example)], chunk.first_alpha + chunk.slope * example
            context, target = (chunk.rows, window[0], window[2], window[1]), u64(window[1])
            share = np.float32(1) / np.float32(window[2] - window[0] - 1)  # 1 / C
            prefetch(w_in, chunk.rows[u64(min(window[1] + reach + LOOK_AHEAD, chunk.last))])

            gather(self.combiner, hidden, w_in, chunk, context, share)
            learn(loss, w_out, chunk, example, hidden, alpha, correction)  # moves W'
            scatter(self.combiner, correction, w_in, chunk, context, share)  # moves W
            if weights.decay > 0 and chunk.rates[target] != 0:
                own = row(w_in, chunk.rows[target])
                multiply(own, own, 1 - alpha * weights.decay)
        return total_loss(loss, chunk), chunk.size
