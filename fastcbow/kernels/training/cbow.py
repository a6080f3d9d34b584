"""CBOW: the words round a target predict it. docs/model.md has the same equations."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.rows import load, prefetch, scaled, store

from .contexts import Average, WeightedByPosition
from .examples import LOOK_AHEAD
from .methods import gather, learn, plan, scatter
from .state import Chunk, Weights


class Cbow(NamedTuple):
    combiner: Average | WeightedByPosition

    def train_on(self, weights: Weights, loss: Any, chunk: Chunk, reach: int) -> float:
        w_in, w_out, worker, total = weights.w_in, weights.w_out, chunk.worker, 0.0
        for example in range(-LOOK_AHEAD, chunk.size):
            if example + LOOK_AHEAD < chunk.size:
                _announce(weights, loss, chunk, example + LOOK_AHEAD, reach)
            if example < 0:
                continue
            window, alpha = chunk.examples.windows[u64(example)], chunk.first_alpha + chunk.slope * example
            context, target = (chunk.rows, window[0], window[2], window[1]), u64(window[1])
            share, bits = np.float32(1) / np.float32(window[2] - window[0] - 1), chunk.examples.bits[target]

            hidden = gather(self.combiner, w_in, worker, context, share)  # h
            correction, cost = learn(
                loss, w_out, worker, example, hidden, alpha
            )  # -alpha W'e and E; W' moves
            scatter(self.combiner, w_in, worker, context, share, chunk.rates, correction, bits)  # W moves
            if weights.decay > 0 and chunk.rates[target] != 0:
                store(
                    w_in,
                    chunk.rows[target],
                    scaled(load(w_in, chunk.rows[target]), 1 - alpha * weights.decay),
                )
            total += cost
        return total


@inline
def _announce(weights: Weights, loss: Any, chunk: Chunk, example: int, reach: int) -> None:
    """Ask for the rows that a later example will need."""
    place = chunk.examples.windows[u64(example), 1]
    target, bits = chunk.examples.words[u64(place)], chunk.examples.bits[u64(place)]
    plan(loss, weights.w_out, chunk.private, chunk.worker, example, target, bits)
    prefetch(weights.w_in, chunk.rows[u64(min(place + reach, chunk.last))])
