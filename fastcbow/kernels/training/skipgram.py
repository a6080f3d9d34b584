"""Skip-gram: each word round a target predicts it alone, so a window makes as many examples as it has words."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.randomness import random_bits
from fastcbow.kernels.simd.rows import add_product, copy, multiply, prefetch, row
from fastcbow.kernels.simd.scalars import own_buffers, smaller

from .interface import NO_TARGET, Chunk, Weights, learn, plan


class SkipGram(NamedTuple):
    """A loss can plan only so many examples, so a chunk's pairs go to it in portions of `room`."""

    room: int  # whole batches
    places: np.ndarray  # int32 (workers, room): the place of each slot's context word
    combiner: None = None

    def train_chunk(self, weights: Weights, loss: Any, chunk: Chunk) -> tuple[float, int]:
        w_in, examples, batch = weights.w_in, chunk.examples, len(chunk.streams) * smaller(chunk.run, 4)
        places = own_buffers(self, chunk.worker).places
        total, count, window, place = 0.0, 0, 0, examples.starts[0] + 0
        while window < chunk.size:
            alpha, pairs = chunk.first_alpha + chunk.slope * window, 0
            while pairs < self.room and window < chunk.size:
                centre = examples.centres[window]
                places[pairs], examples.targets[pairs] = place, examples.words[centre]
                pairs, place = pairs + (place != centre), place + 1
                if place == examples.stops[window]:
                    prefetch(w_in, examples.rows[place])
                    window += 1
                    place = examples.starts[window] + 0
            slots = -(-pairs // batch) * batch
            for slot in range(pairs, slots):
                examples.targets[slot] = NO_TARGET
            plan(loss, chunk, slots, random_bits(chunk.seed + u64(count)))

            for first in range(0, pairs, batch):
                filled = smaller(batch, pairs - first)
                for k in range(filled):
                    copy(row(chunk.hidden, k), row(w_in, examples.rows[places[first + k]]))
                total += learn(loss, weights.w_out, chunk, (first, first + batch), alpha)  # moves W'
                for k in range(filled):  # moves W
                    word = row(w_in, examples.rows[places[first + k]])
                    rate = examples.rates[places[first + k]]
                    add_product(word, row(chunk.corrections, k), rate)
                    if weights.decay > 0 and rate != 0:
                        multiply(word, word, 1 - alpha * weights.decay)
            count += pairs
        return total, count
