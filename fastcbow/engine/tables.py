"""The tables and buffers of each loss and of each word's learning rate, and how a loss uses threads."""

import numpy as np

from fastcbow.corpus.vocabulary import keep_probabilities
from fastcbow.kernels.simd.activations import EXP_LANES
from fastcbow.kernels.simd.matrix import Matrix, aligned_zeros, padded_width
from fastcbow.kernels.simd.scalars import COUNTER_SPACING
from fastcbow.kernels.training.decisions import Decisions
from fastcbow.kernels.training.interface import BATCH_ROWS, FOUR_STREAMS, ONE_STREAM
from fastcbow.kernels.training.logistic import HierarchicalSoftmax, NegativeSampling
from fastcbow.kernels.training.softmax import FIRST_PART, NO_SCORE, Softmax
from fastcbow.network import Network
from fastcbow.network import tree as trees
from fastcbow.system.machine import usable_cores

from .adjustments import Adjustments

INPUT_SHARE = 2 / 3  # of `rare_boost` for W, whose rows learn from every window that they are in
_USUAL_TARGETS, _FEWEST_TARGETS = 1000, 30
_FLOATS_FOR_A_SHARD = 1 << 16
_MOST_COLLISIONS = 1 / 80  # the chance that two targets are one word, times its rate; English is below


def shortened(table: np.ndarray) -> np.ndarray:
    """Without the repeats of its last entry."""
    return table[: np.flatnonzero(table != table[-1]).max(initial=-1) + 2].copy()


def word_rates(network: Network, share: float = 1) -> np.ndarray:
    """Factors of alpha. A word that is a target only a few times in the whole run must take larger steps."""
    options, counts = network.options, network.counts
    targets = counts * keep_probabilities(counts, options.sample) * options.epochs
    rates = ((targets + _FEWEST_TARGETS) / _USUAL_TARGETS) ** -(share * options.rare_boost)
    return rates.astype(np.float32)


def for_each_worker(workers: int, length: int, dtype: type[np.generic]) -> np.ndarray:
    """Zeros, in rows that share no cache line and that kernels may read a little beyond `length`."""
    return aligned_zeros((workers, padded_width(length) + 2 * COUNTER_SPACING), dtype)


def streams_for(network: Network) -> tuple[int, ...]:
    """Examples train in batches where four may share their negatives, and where that is safe.

    A batch's examples miss each other's updates. They overshoot if a few words make up the corpus, or at a high alpha.
    """
    options = network.options
    kept = network.counts * keep_probabilities(network.counts, options.sample)
    collisions = (kept / kept.sum()) ** 2 @ word_rates(network)
    highest_alpha = 0.16 if options.architecture == "cbow" and options.gradient == "exact" else 0.075
    is_safe = collisions < _MOST_COLLISIONS and options.alpha <= highest_alpha
    may_share = options.loss != "softmax" and options.negative_reuse >= len(FOUR_STREAMS)
    return FOUR_STREAMS if is_safe and may_share else ONE_STREAM


def trains_in_batches(network: Network) -> bool:
    return len(streams_for(network)) > 1


def _decisions(
    workers: int, examples: int, most: int, offset: float, members: tuple[int, ...], limit: float
) -> Decisions:
    """Room for each worker's examples, laid out as `most` decisions each."""
    starts = for_each_worker(workers, examples + 2 * BATCH_ROWS, np.int64)
    starts[:] = most * len(members) * np.minimum(np.arange(starts.shape[1]), starts.shape[1] // len(members))
    rows = for_each_worker(workers, starts.max(), np.uint32)
    signs, rates, *results = (for_each_worker(workers, starts.max(), np.float32) for _ in range(5))
    signs[:], rates[:] = -1, 1
    return Decisions._make(
        [rows, signs, rates, *results, starts, np.float32(offset), np.float32(limit), members]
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


def new_loss(
    network: Network,
    streams: tuple[int, ...],
    chunk_size: int,
    workers: int,
    threads: int,
    adjustments: Adjustments,
) -> tuple[NegativeSampling | HierarchicalSoftmax | Softmax, int, int]:
    """The loss, the workers that take examples, and the threads: those and any that assist them.

    `workers` is how many the corpus has enough chunks for, and `threads` how many were asked for.
    """
    options = network.options
    if options.loss == "softmax":
        return _softmax(network, threads)
    if options.loss == "hierarchical":
        starts, turns = trees.paths(network.tree)
        decisions = _decisions(
            workers, chunk_size, int(np.diff(starts).max()), 0, ONE_STREAM, adjustments.score_limit
        )
        return HierarchicalSoftmax(decisions, starts, turns), workers, workers
    decisions = _decisions(
        workers, chunk_size, options.negative + 1, options.score_offset, streams, adjustments.score_limit
    )
    noise, rates = noise_table(network.counts, options.ns_exponent), shortened(word_rates(network))
    if adjustments.noise_weights is not None:
        noise = noise_table(adjustments.noise_weights, 1)
    return NegativeSampling(decisions, noise, options.negative, rates), workers, workers


def _softmax(network: Network, threads: int) -> tuple[Softmax, int, int]:
    words, size = network.w_in.shape
    shards = max(1, min(threads, words * size // _FLOATS_FOR_A_SHARD))
    blocks = -(-words // EXP_LANES)
    starts = [blocks * shard // shards * EXP_LANES for shard in range(shards)]
    scores = aligned_zeros((blocks * EXP_LANES,), np.float32)
    scores[:] = NO_SCORE
    groups = ((shards + 1) * COUNTER_SPACING,)
    loss = Softmax(
        shard_starts=np.array([*starts, words], np.int64),
        scores=scores,
        weights=aligned_zeros(scores.shape, np.float32),
        vectors=Matrix(FIRST_PART + shards, size),
        counters=aligned_zeros(groups, np.int64),
        numbers=aligned_zeros(groups, np.float64),
    )
    # Threads meet after every example, so one without a core would stall the rest. Only the shards decide the bits.
    return loss, 1, min(shards, usable_cores())
