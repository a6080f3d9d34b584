"""Skip-gram: each word round a target predicts it alone, so a window makes as many examples as it has words."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.rows import add_product, copy, multiply, new_row, prefetch, row

from .contexts import Average
from .examples import Examples
from .methods import learn, plan, total_loss
from .randomness import random_bits
from .state import Chunk, Weights


class SkipGram(NamedTuple):
    """A loss has room for only `batch` examples, so a chunk's pairs go to it in batches, as chunks of their own."""

    combiner: Average  # which has no weights for the worker to merge
    batch: int
    # A row for each worker, and in it an entry for each pair.
    targets: np.ndarray  # uint32
    bits: np.ndarray  # uint64
    places: (
        np.ndarray
    )  # int64: the context word's place in the chunk, the pair's own number, and its window's

    def train_on(self, weights: Weights, loss: Any, chunk: Chunk, reach: int) -> tuple[float, int]:
        w_in, w_out, worker = weights.w_in, weights.w_out, chunk.worker
        hidden, correction = new_row(w_in), new_row(w_in)  # h, and -alpha W'e
        pairs = Examples(
            self.targets[worker], self.bits[worker], chunk.examples.line_stops, self.places[worker]
        )
        total, count, window, taken = 0.0, 0, 0, 0
        while window < chunk.size:
            size, window, taken = _next_pairs(pairs, self.batch, w_in, chunk, reach, window, taken)
            batch = Chunk(worker, chunk.private, pairs, size, *chunk[4:])
            plan(loss, batch)
            for pair in range(size):
                place, number = u64(pairs.windows[u64(pair), 0]), pairs.windows[u64(pair), 2]
                word, alpha = row(w_in, chunk.rows[place]), chunk.first_alpha + chunk.slope * number

                copy(hidden, word)
                learn(loss, w_out, batch, pair, hidden, alpha, correction)  # moves W'
                add_product(word, correction, chunk.rates[place])  # moves W
                if weights.decay > 0 and chunk.rates[place] != 0:
                    multiply(word, word, 1 - alpha * weights.decay)
            total, count = total + total_loss(loss, batch), count + size
        return total, count


@inline
def _next_pairs(
    pairs: Examples, most: int, w_in: Any, chunk: Chunk, reach: int, window: int, taken: int
) -> tuple[int, int, int]:
    """Fill `pairs`, from a window of which some words are taken. Returns their number, and where the next start."""
    words, bits, _, windows = chunk.examples
    size = 0
    while size < most and window < chunk.size:
        start, target, stop = windows[u64(window), 0], windows[u64(window), 1], windows[u64(window), 2]
        prefetch(w_in, chunk.rows[u64(min(target + reach, chunk.last))])
        for k in range(taken, min(stop - start - 1, taken + most - size)):
            at = u64(size)
            pairs.words[at], pairs.bits[at] = words[u64(target)], random_bits(bits[u64(target)] + u64(k))
            pairs.windows[at, 0], pairs.windows[at, 1] = start + k + (start + k >= target), size
            pairs.windows[at, 2] = window
            size, taken = size + 1, k + 1
        if taken == stop - start - 1:
            window, taken = window + 1, 0
    return size, window, taken
