"""The two losses made of yes-or-no decisions: negative sampling and hierarchical softmax.

They differ only in which rows of W' decide an example, and with which labels.
"""

from typing import NamedTuple

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.matrix import Matrix, Row
from fastcbow.kernels.simd.memory import prefetch_element

from .decisions import Decisions, decide, sum_of_losses
from .examples import entry
from .private_rows import own_row
from .randomness import below, following
from .state import Chunk

_LEAST_PERIOD = 16  # neighbouring examples that shared their negatives would give worse vectors


@inline
def draw_noise(noise: np.ndarray, bits: int) -> int:
    """A word from the noise distribution: Walker's alias method picks a run of equally likely words."""
    scaled = (u64(bits) >> u64(32)) * u64(len(noise))
    run = scaled >> u64(32)
    side = u64(2) * u64(scaled & u64(0xFFFFFFFF) >= u64(noise[run, 4]))
    return noise[run, side] + below(bits, noise[run, side + u64(1)])


class NegativeSampling(NamedTuple):
    """Yes for the target's row, and no for `negatives` rows drawn from the noise distribution.

    Only a chunk's first examples draw. Their negatives are a hand that stays in cache, and the others go round it.
    """

    decisions: Decisions
    noise: np.ndarray  # uint32 rows: first word and length of a run, the same for its alias, a threshold
    negatives: int
    offset: np.float32  # added to every score
    rates: np.ndarray  # float32, for `entry`: how fast each word's row learns

    def reset(self) -> None:
        """Nothing lasts from one launch to the next."""

    def plan(self, chunk: Chunk) -> None:
        rows, _, rates, _, _, starts, _ = self.decisions
        first, each = starts[chunk.worker, 0], self.negatives + 1
        period = min(chunk.size, max(_LEAST_PERIOD, -(-chunk.size // chunk.reuse)))
        for example in range(period):
            bits = chunk.examples.bits[u64(chunk.examples.windows[u64(example), 1])]
            for k in range(first + example * each + 1, first + (example + 1) * each):
                bits = following(bits)
                word = draw_noise(self.noise, bits)
                rows[u64(k)], rates[u64(k)] = own_row(chunk.private, word), entry(self.rates, word)
        for k in range(first, first + (chunk.size - period) * each):
            rows[u64(k + period * each)], rates[u64(k + period * each)] = rows[u64(k)], rates[u64(k)]
        for example in range(chunk.size):
            target, start = (
                chunk.examples.words[u64(chunk.examples.windows[u64(example), 1])],
                first + example * each,
            )
            rows[u64(start)], rates[u64(start)] = own_row(chunk.private, target), entry(self.rates, target)

    def total_loss(self, chunk: Chunk) -> float:
        return sum_of_losses(self.decisions, chunk.worker, chunk.size)

    def learn(
        self, w_out: Matrix, chunk: Chunk, example: int, hidden: Row, alpha: float, correction: Row
    ) -> None:
        decide(self.decisions, w_out, chunk.worker, example, hidden, alpha, self.offset, correction)


class HierarchicalSoftmax(NamedTuple):
    """A decision at each inner node on the way from the root of a Huffman tree to the target."""

    decisions: Decisions
    path_starts: np.ndarray  # int64, V + 1
    paths: np.ndarray  # uint32: twice the node, plus 1 where the answer is yes

    def reset(self) -> None:
        """Nothing lasts from one launch to the next."""

    def plan(self, chunk: Chunk) -> None:
        rows, signs, _, _, _, starts, _ = self.decisions
        words, windows, at = chunk.examples.words, chunk.examples.windows, starts[chunk.worker, 0]
        for example in range(chunk.size):
            prefetch_element(self.paths, self.path_starts[words[u64(windows[u64(example), 1])]])
        for example in range(chunk.size):
            target = words[u64(windows[u64(example), 1])]
            for k in range(self.path_starts[target], self.path_starts[target + u64(1)]):
                turn = i64(self.paths[u64(k)])
                rows[u64(at)], signs[u64(at)] = own_row(chunk.private, turn >> 1), 2 * (turn & 1) - 1
                at += 1
            starts[u64(chunk.worker), u64(example + 1)] = at

    def total_loss(self, chunk: Chunk) -> float:
        return sum_of_losses(self.decisions, chunk.worker, chunk.size)

    def learn(
        self, w_out: Matrix, chunk: Chunk, example: int, hidden: Row, alpha: float, correction: Row
    ) -> None:
        decide(self.decisions, w_out, chunk.worker, example, hidden, alpha, np.float32(0), correction)
