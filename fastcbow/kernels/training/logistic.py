"""The two losses made of yes-or-no decisions: negative sampling and hierarchical softmax.

They differ only in which rows of W' decide an example, and with which labels.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.activations import LOGISTIC_LANES, logistic_steps
from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.simd.rows import add_to_rows, dot, load, prefetch, weighted_sum

from .examples import LOOK_AHEAD
from .private_rows import PrivateRows, own_row
from .randomness import below, following

SLOTS = 2 * LOOK_AHEAD  # a power of two


class Decisions(NamedTuple):
    """For each worker and each of its next few examples, a slot that lists the deciding rows."""

    rows: np.ndarray  # uint32
    signs: np.ndarray  # float32: +1 for yes, -1 for no, 0 for neither
    steps: np.ndarray  # float32: first the score u, then alpha * (label - sigmoid(u))
    slot_size: int  # a multiple of LOGISTIC_LANES; a slot's last entry in `rows` is its length


@inline
def _slot(decisions: Decisions, worker: int, example: int) -> int:
    # Every other group of slots is unused, to keep the workers' cache lines apart.
    return (2 * SLOTS * worker + (example & (SLOTS - 1))) * decisions.slot_size


@inline
def _decide(
    decisions: Decisions,
    w_out: Matrix,
    worker: int,
    example: int,
    hidden: Any,
    alpha: float,
    offset: np.float32,
) -> Any:
    rows, signs, steps, slot_size = decisions
    start = _slot(decisions, worker, example)
    stop = start + i64(rows[u64(start + slot_size - 1)])
    for k in range(start, stop):
        steps[u64(k)] = dot(hidden, load(w_out, rows[u64(k)])) + offset
    loss = np.float32(0)
    for k in range(start, stop, LOGISTIC_LANES):
        loss += logistic_steps(steps, signs, k, alpha)
    correction = weighted_sum(w_out, (rows, start, stop), steps)
    add_to_rows(w_out, (rows, start, stop), steps, hidden)
    return correction, loss


@inline
def draw_noise(noise: np.ndarray, bits: int) -> int:
    """A word from the noise distribution: Walker's alias method picks a run of equally likely words."""
    scaled = (u64(bits) >> u64(32)) * u64(len(noise))
    entry = scaled >> u64(32)
    side = u64(2) * u64(scaled & u64(0xFFFFFFFF) >= u64(noise[entry, 4]))
    return noise[entry, side] + below(bits, noise[entry, side + u64(1)])


class NegativeSampling(NamedTuple):
    """Yes for the target's row, and no for `negatives` rows drawn from the noise distribution."""

    decisions: Decisions
    noise: np.ndarray  # uint32 rows: first word and length of a run, the same for its alias, a threshold
    negatives: int
    offset: np.float32  # added to every score

    def reset(self) -> None:
        """Nothing lasts from one launch to the next."""

    def plan(
        self, w_out: Matrix, private: PrivateRows, worker: int, example: int, target: int, bits: int
    ) -> None:
        rows, signs, _, slot_size = self.decisions
        start = _slot(self.decisions, worker, example)
        rows[u64(start)], signs[u64(start)] = own_row(private, target), 1
        prefetch(w_out, own_row(private, target))
        for k in range(1, self.negatives + 1):
            bits = following(bits)
            word = draw_noise(self.noise, bits)
            rows[u64(start + k)] = own_row(private, word)
            signs[u64(start + k)] = -1 if word != target else 0
            prefetch(w_out, own_row(private, word))
        rows[u64(start + slot_size - 1)] = self.negatives + 1

    def learn(self, w_out: Matrix, worker: int, example: int, hidden: Any, alpha: float) -> Any:
        return _decide(self.decisions, w_out, worker, example, hidden, alpha, self.offset)


class HierarchicalSoftmax(NamedTuple):
    """A decision at each inner node on the way from the root of a Huffman tree to the target."""

    decisions: Decisions
    path_starts: np.ndarray  # int64, V + 1
    paths: np.ndarray  # uint32: twice the node, plus 1 where the answer is yes

    def reset(self) -> None:
        """Nothing lasts from one launch to the next."""

    def plan(
        self, w_out: Matrix, private: PrivateRows, worker: int, example: int, target: int, bits: int
    ) -> None:
        rows, signs, _, slot_size = self.decisions
        start = _slot(self.decisions, worker, example)
        path_start = self.path_starts[u64(target)]
        length = self.path_starts[u64(target + 1)] - path_start
        for k in range(length):
            turn = i64(self.paths[u64(path_start + k)])
            rows[u64(start + k)] = own_row(private, turn >> 1)
            signs[u64(start + k)] = 2 * (turn & 1) - 1
            prefetch(w_out, own_row(private, turn >> 1))
        for k in range(LOGISTIC_LANES):
            signs[u64(start + length + k)] = 0
        rows[u64(start + slot_size - 1)] = length

    def learn(self, w_out: Matrix, worker: int, example: int, hidden: Any, alpha: float) -> Any:
        return _decide(self.decisions, w_out, worker, example, hidden, alpha, np.float32(0))
