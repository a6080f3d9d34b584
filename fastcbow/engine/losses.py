"""The kernels' structs for each loss: their tables, which all workers share, and each worker's buffers."""

from typing import Any, NamedTuple

import numpy as np

from fastcbow.kernels.simd.matrix import Matrix, aligned_zeros, register_floats
from fastcbow.kernels.simd.scalars import COUNTER_SPACING
from fastcbow.kernels.structs import Constant
from fastcbow.kernels.training.chunk import FORWARD_PASSES, Slots
from fastcbow.kernels.training.hierarchical_softmax import PATH_AT_ONCE, HierarchicalSoftmax
from fastcbow.kernels.training.loss import Loss
from fastcbow.kernels.training.negative_sampling import NegativeSampling
from fastcbow.kernels.training.negatives import Negatives
from fastcbow.kernels.training.private_rows import PrivateRows
from fastcbow.kernels.training.shared_negatives import SharedNegatives
from fastcbow.kernels.training.sigmoid import Sigmoid
from fastcbow.kernels.training.softmax import BLOCK, NO_SCORE, Softmax
from fastcbow.kernels.training.word_table import word_table
from fastcbow.network import Network
from fastcbow.network import tree as trees

from .adjustments import Adjustments
from .buffers import buffer
from .tables import noise_table, trains_in_batches, word_rates

_FLOATS_FOR_A_SHARD = 1 << 16
_MOST_UNROLLED = 15  # up to so many shared negatives, each number has a kernel of its own, which is faster


class Outputs(NamedTuple):
    """What any loss is given of one worker."""

    w_out: PrivateRows
    slots: Slots
    w_in: Matrix


def new_losses(
    network: Network, adjustments: Adjustments, workers: list[Outputs], threads: int
) -> list[Loss]:
    """Make the network's loss for each worker. The exact softmax has one worker, whom other threads assist."""
    if network.options.loss == "softmax":
        return [_softmax(network, workers[0], threads)]
    if network.options.loss == "hierarchical":
        return _hierarchical(network, adjustments, workers)
    return _negative(network, adjustments, workers)


def _sigmoid(network: Network, adjustments: Adjustments, decisions: int) -> Sigmoid:
    return Sigmoid(
        scores=buffer(FORWARD_PASSES * decisions, np.float32),
        steps=buffer(FORWARD_PASSES * decisions, np.float32),
        offset=float(network.options.score_offset),
        limit=float(adjustments.score_limit),
        lanes=Constant((4 if trains_in_batches(network) else 1) * register_floats()),
    )


def _lists_of_decisions(slots: int, decisions: int) -> dict[str, Any]:
    """Make the arrays of `Decisions`, for at most so many in each slot."""
    room = (slots + FORWARD_PASSES) * decisions  # prefetching looks one batch ahead
    return {
        "starts": buffer(slots, np.int64),
        "rows": buffer(room, np.uint32),
        "signs": buffer(room, np.float32),
        "rates": buffer(room, np.float32),
    }


def _hierarchical(network: Network, adjustments: Adjustments, workers: list[Outputs]) -> list[Loss]:
    path_starts, paths = trees.paths(network.tree)
    paths = np.append(paths, np.zeros(PATH_AT_ONCE, np.uint32))
    longest = int(np.diff(path_starts).max())
    return [
        HierarchicalSoftmax(
            w_out=w_out,
            slots=slots,
            w_in=w_in,
            sigmoid=_sigmoid(network, adjustments, longest),
            at_once=Constant(4),
            is_path=Constant(True),
            path_starts=path_starts,
            paths=paths,
            **_lists_of_decisions(len(slots.targets), longest),
        )
        for w_out, slots, w_in in workers
    ]


def _negative(network: Network, adjustments: Adjustments, workers: list[Outputs]) -> list[Loss]:
    options = network.options
    if adjustments.noise_weights is None:
        noise = noise_table(network.counts, options.ns_exponent)
    else:
        noise = noise_table(adjustments.noise_weights, 1)
    rates = word_table(word_rates(network))
    shares_negatives = trains_in_batches(network)
    is_unrolled = shares_negatives and options.negative <= _MOST_UNROLLED
    decisions = options.negative + 1

    losses: list[Loss] = []
    for w_out, slots, w_in in workers:
        room = len(slots.targets)
        negatives = Negatives(
            noise=noise,
            runs=len(noise),
            per_example=Constant(options.negative) if is_unrolled else options.negative,
            word_rates=rates,
            rows=buffer(room * options.negative, np.uint32),
            rates=buffer(room * options.negative, np.float32),
        )
        sigmoid = _sigmoid(network, adjustments, decisions)
        loss: Loss
        if shares_negatives:
            loss = SharedNegatives(
                w_out=w_out,
                slots=slots,
                w_in=w_in,
                negatives=negatives,
                sigmoid=sigmoid,
                signs=buffer(FORWARD_PASSES * decisions, np.float32),
                target_rows=buffer(room, np.uint32),
                target_rates=buffer(room, np.float32),
                has_rates=Constant((rates.entries != 1).any()),
                set_starts=buffer(room, np.int32),
            )
        else:
            loss = NegativeSampling(
                w_out=w_out,
                slots=slots,
                w_in=w_in,
                negatives=negatives,
                sigmoid=sigmoid,
                at_once=Constant(6),  # the target and the usual five negatives
                is_path=Constant(False),
                **_lists_of_decisions(room, decisions),
            )
        losses.append(loss)
    return losses


def _softmax(network: Network, worker: Outputs, threads: int) -> Softmax:
    words, size = network.w_in.shape
    blocks = -(-words // BLOCK)
    shards = max(1, min(threads, words * size // _FLOATS_FOR_A_SHARD, blocks))
    starts = [blocks * shard // shards * BLOCK for shard in range(shards)]
    entries = (shards + 1) * COUNTER_SPACING
    return Softmax(
        w_out=worker.w_out.matrix,
        words=words,
        slots=worker.slots,
        w_in=worker.w_in,
        shards=shards,
        shard_starts=np.array([*starts, words], np.int64),
        scores=np.full(blocks * BLOCK, NO_SCORE, np.float32),
        errors=np.zeros(blocks * BLOCK, np.float32),
        hidden=Matrix(1, size),
        pending=Matrix(1, size),
        parts=Matrix(shards, size),
        counters=aligned_zeros((entries,), np.int64),
        numbers=aligned_zeros((entries,), np.float64),
    )
