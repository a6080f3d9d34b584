"""The tables and buffers of each loss, and how it uses threads."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastcbow.kernels.simd.activations import EXP_LANES
from fastcbow.kernels.simd.matrix import Matrix, aligned_zeros
from fastcbow.kernels.simd.memory import COUNTER_SPACING
from fastcbow.kernels.training.decisions import Decisions
from fastcbow.kernels.training.logistic import HierarchicalSoftmax, NegativeSampling
from fastcbow.kernels.training.softmax import FIRST_PART, NO_SCORE, Softmax
from fastcbow.network import Network
from fastcbow.network import tree as trees
from fastcbow.system.machine import usable_cores

from .rates import shortened, word_rates

_FLOATS_FOR_A_SHARD = 1 << 16


class Team(NamedTuple):
    loss: NegativeSampling | HierarchicalSoftmax | Softmax
    workers: int  # that take examples
    threads: int  # those, and any that assist them


def _decisions(workers: int, examples: int, most: int) -> Decisions:
    """Room for each worker's examples, laid out as `most` decisions each, of which the first is a yes."""
    room = examples + 2 * COUNTER_SPACING  # kernels look a little further
    starts = aligned_zeros((workers, room), np.int64)
    starts[:] = most * np.arange(starts.size).reshape(starts.shape)
    signs, rates, steps, margins = (aligned_zeros((most * starts.size,), np.float32) for _ in range(4))
    signs[:], signs[::most], rates[:] = -1, 1, 1
    rows = aligned_zeros(signs.shape, np.uint32)
    return Decisions(rows, signs, rates, steps, margins, starts, np.float32(np.inf))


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


def _negative_sampling(network: Network, chunk_size: int, workers: int, threads: int) -> Team:
    options = network.options
    decisions, noise = (
        _decisions(workers, chunk_size, options.negative + 1),
        noise_table(network.counts, options.ns_exponent),
    )
    return Team(
        NegativeSampling(
            decisions,
            noise,
            options.negative,
            np.float32(options.score_offset),
            shortened(word_rates(network)),
        ),
        workers,
        workers,
    )


def _hierarchical_softmax(network: Network, chunk_size: int, workers: int, threads: int) -> Team:
    starts, turns = trees.paths(network.tree)
    return Team(
        HierarchicalSoftmax(_decisions(workers, chunk_size, int(np.diff(starts).max())), starts, turns),
        workers,
        workers,
    )


def _softmax(network: Network, chunk_size: int, workers: int, threads: int) -> Team:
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
    return Team(loss, 1, min(shards, usable_cores()))


# Each takes a chunk's size, the workers that the corpus has enough chunks for, and the threads that were asked for.
TABLES: dict[str, Callable[[Network, int, int, int], Team]] = {
    "negative": _negative_sampling,
    "hierarchical": _hierarchical_softmax,
    "softmax": _softmax,
}
