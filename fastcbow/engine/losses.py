"""The tables and buffers of each loss."""

import numpy as np

from .. import tree as trees
from ..kernels.activations import EXP_LANES, LOGISTIC_LANES
from ..kernels.logistic import SLOTS, Decisions, HierarchicalSoftmax, NegativeSampling
from ..kernels.matrix import LINE_FLOATS, Matrix, aligned_zeros
from ..kernels.memory import COUNTER_SPACING
from ..kernels.softmax import FIRST_PART, NO_SCORE, Softmax
from ..options import Options


def _decisions(workers: int, most: int) -> Decisions:
    slot_size = -(-(most + LOGISTIC_LANES) // LINE_FLOATS) * LINE_FLOATS
    shape = (2 * SLOTS * workers * slot_size,)
    return Decisions(
        aligned_zeros(shape, np.uint32),
        aligned_zeros(shape, np.float32),
        aligned_zeros(shape, np.float32),
        slot_size,
    )


def noise_table(counts: np.ndarray, exponent: float) -> np.ndarray:
    """Walker's alias table over runs of words with equal counts.

    There are at most sqrt(2 * tokens) runs, so the table stays in cache for any vocabulary.
    """
    firsts = np.flatnonzero(np.diff(counts, prepend=-1))
    lengths = np.diff(firsts, append=len(counts))
    mass = lengths * counts[firsts].astype(np.float64) ** exponent
    share = (mass * len(mass) / mass.sum()).tolist()
    alias = list(range(len(share)))
    small, large = [r for r in alias if share[r] < 1], [r for r in alias if share[r] >= 1]
    while small and large:
        run = small.pop()
        alias[run] = large[-1]
        share[large[-1]] -= 1 - share[run]
        if share[large[-1]] < 1:
            small.append(large.pop())
    thresholds = np.minimum(np.array(share) * 2**32, 2**32 - 1)
    return np.column_stack([firsts, lengths, firsts[alias], lengths[alias], thresholds]).astype(np.uint32)


def negative_sampling(counts: np.ndarray, options: Options, workers: int) -> NegativeSampling:
    decisions, noise = _decisions(workers, options.negative + 1), noise_table(counts, options.ns_exponent)
    return NegativeSampling(decisions, noise, options.negative, np.float32(options.score_offset))


def hierarchical_softmax(tree: np.ndarray, workers: int) -> HierarchicalSoftmax:
    starts, turns = trees.paths(tree)
    return HierarchicalSoftmax(_decisions(workers, int(np.diff(starts).max())), starts, turns)


def softmax(words: int, size: int, shards: int) -> Softmax:
    blocks = -(-words // EXP_LANES)
    starts = [blocks * shard // shards * EXP_LANES for shard in range(shards)]
    scores = aligned_zeros((blocks * EXP_LANES,), np.float32)
    scores[:] = NO_SCORE
    groups = ((shards + 1) * COUNTER_SPACING,)
    return Softmax(
        shard_starts=np.array([*starts, words], np.int64),
        scores=scores,
        weights=aligned_zeros(scores.shape, np.float32),
        vectors=Matrix(FIRST_PART + shards, size),
        counters=aligned_zeros(groups, np.int64),
        numbers=aligned_zeros(groups, np.float64),
        targets=aligned_zeros((SLOTS,), np.int64),
    )
