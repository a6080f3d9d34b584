"""The two losses made of yes-or-no decisions: negative sampling and hierarchical softmax.

They differ only in which rows of W' decide an example, and with which labels.
"""

from typing import NamedTuple

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.randomness import below, random_bits
from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.simd.scalars import larger, own_buffers, prefetch_element, smaller

from .decisions import Decisions, decide
from .examples import entry
from .interface import NO_TARGET, Chunk
from .private_rows import own_row

_SMALLEST_POOL = 16  # groups; neighbouring examples that shared their negatives would give worse vectors


@inline
def draw_noise(noise: np.ndarray, bits: int) -> tuple[int, int]:
    """A word from the noise distribution, and its run: Walker's alias method picks a run of equally likely words."""
    scaled = (u64(bits) >> u64(32)) * u64(len(noise))
    run = scaled >> u64(32)
    side = u64(2) * u64(scaled & u64(0xFFFFFFFF) >= u64(noise[run, 4]))
    return noise[run, side] + below(bits, noise[run, side + u64(1)]), noise[run, side]


class NegativeSampling(NamedTuple):
    """Yes for the target's row, and no for `negatives` rows drawn from the noise distribution.

    A group's members share their negatives, as in Ji et al. 2016, "Parallelizing word2vec in shared and distributed
    memory". Only a chunk's first groups draw; the later ones reuse that pool, which stays in cache.
    """

    decisions: Decisions
    noise: np.ndarray  # uint32 (runs, 5): first word and length of a run, the same for its alias, a threshold
    negatives: int
    rates: np.ndarray  # float32, for `entry`: how fast each word's row learns

    def plan(self, chunk: Chunk, slots: int, seed: np.uint64) -> None:
        decisions = own_buffers(self.decisions, chunk.worker)
        rows, rates, size = decisions.rows, decisions.rates, len(decisions.members)
        groups, each, bits = slots // size, (self.negatives + 1) * size, seed
        pool = smaller(groups, larger(_SMALLEST_POOL, -(-slots // chunk.reuse)))
        for group in range(pool):
            for k in range(1, self.negatives + 1):
                bits += u64(1)
                word, first = draw_noise(self.noise, random_bits(bits))
                drawn, rate = own_row(chunk.private, word), entry(self.rates, first)
                for member in range(size):
                    at = group * each + k * size + member
                    rows[at], rates[at] = drawn, rate
        for k in range((groups - pool) * each):
            rows[k + pool * each] = rows[k]
        for k in range((groups - pool) * each):
            rates[k + pool * each] = rates[k]
        for group in range(groups):
            for member in range(size):
                target = chunk.examples.targets[group * size + member]
                at, word = group * each + member, larger(target, 0)
                rows[at], rates[at] = own_row(chunk.private, word), entry(self.rates, word)
                decisions.signs[at] = target != NO_TARGET

    def learn(self, w_out: Matrix, chunk: Chunk, slots: tuple[int, int], alpha: float) -> float:
        return decide(own_buffers(self.decisions, chunk.worker), w_out, chunk, slots, alpha)


class HierarchicalSoftmax(NamedTuple):
    """A decision at each inner node on the way from the root of a Huffman tree to the target."""

    decisions: Decisions
    path_starts: np.ndarray  # int64 (V + 1,)
    paths: np.ndarray  # uint32: twice the node, plus 1 where the answer is yes

    def plan(self, chunk: Chunk, slots: int, seed: np.uint64) -> None:
        decisions, targets, at = own_buffers(self.decisions, chunk.worker), chunk.examples.targets, 0
        for slot in range(slots):
            prefetch_element(self.paths, self.path_starts[u64(larger(targets[slot], 0))])
        for slot in range(slots):
            target = targets[slot]
            if target != NO_TARGET:
                for k in range(self.path_starts[u64(target)], self.path_starts[u64(target + 1)]):
                    turn = i64(self.paths[u64(k)])
                    decisions.rows[at] = own_row(chunk.private, turn >> 1)
                    decisions.signs[at] = 2 * (turn & 1) - 1
                    at += 1
            decisions.starts[slot + 1] = at

    def learn(self, w_out: Matrix, chunk: Chunk, slots: tuple[int, int], alpha: float) -> float:
        return decide(own_buffers(self.decisions, chunk.worker), w_out, chunk, slots, alpha)
