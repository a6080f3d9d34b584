"""The exact softmax over the whole vocabulary.

Every example writes all of W', so Hogwild threads would only fight over it. Instead one worker leads
the example loop, and all workers share each example's sweep over W', a shard of the vocabulary each.
The result is plain per-example SGD for any number of workers.

W' is read once for each example: a sweep applies the previous example's update to a row, scores it,
and adds it to W'y with a running softmax, all while the row is in the nearest cache.
"""

from typing import NamedTuple

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.activations import EXP_LANES, exponentials, largest
from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.simd.rows import add_product, clear, copy, dot, multiply, new_row, prefetch, row
from fastcbow.kernels.simd.scalars import (
    COUNTER_SPACING,
    advance_to,
    observe,
    pause,
    publish,
    smaller,
    yield_core,
)

from .interface import Chunk

# Rows of `vectors`: h, the previous example's -alpha * h, then each shard's part of W'y.
HIDDEN, PENDING, FIRST_PART = 0, 1, 2
# Entries of `counters` and `numbers`. The leader's come first, then a group for each shard.
SWEEP, PENDING_TARGET, CLAIMED, DONE = 0, 1, 0, 1
PENDING_LOG_SUM, PEAK, SUM = 0, 0, 1
FINISHED = -1
NO_SCORE = -1e30
_SPINS = 200


@inline
def _group(shard: int) -> int:
    return (shard + 1) * COUNTER_SPACING


@inline
def _next_value(counters: np.ndarray, at: int, old: int) -> int:
    """Wait for a counter to change. After a few microseconds, whoever should change it may be short of a core."""
    turns = 0
    while observe(counters, at) == old:
        turns += 1
        if turns < _SPINS:
            pause()
        else:
            yield_core()
    return observe(counters, at)


class Softmax(NamedTuple):
    shard_starts: np.ndarray  # int64: multiples of EXP_LANES, then V
    scores: np.ndarray  # float32: u of the last example, padded to EXP_LANES with NO_SCORE
    weights: np.ndarray  # float32, as long: working space
    vectors: Matrix
    counters: np.ndarray  # int64, zero at each launch
    numbers: np.ndarray  # float64

    def learn(self, w_out: Matrix, chunk: Chunk, slots: tuple[int, int], alpha: float) -> float:
        hidden, correction = chunk.hidden, chunk.corrections  # a batch is one example
        target, shards = i64(chunk.examples.targets[slots[0]]), len(self.shard_starts) - 1
        copy(row(self.vectors, HIDDEN), hidden)
        sweep = self.counters[SWEEP] + 1
        publish(self.counters, SWEEP, sweep)
        _sweep_free_shards(self, w_out, chunk.worker, sweep)

        peak, total = NO_SCORE, 0.0
        for shard in range(shards):
            _next_value(self.counters, _group(shard) + DONE, sweep - 1)
            peak = max(peak, self.numbers[_group(shard) + PEAK])
        for shard in range(shards):
            total += self.numbers[_group(shard) + SUM] * np.exp(self.numbers[_group(shard) + PEAK] - peak)
        log_sum = peak + np.log(total)

        multiply(correction, row(w_out, target), -1.0)  # W'e = W'y - W' onehot(target)
        for shard in range(shards):
            share = np.exp(self.numbers[_group(shard) + PEAK] - log_sum)
            add_product(correction, row(self.vectors, FIRST_PART + shard), share)
        multiply(correction, correction, -alpha)
        multiply(row(self.vectors, PENDING), hidden, -alpha)
        self.counters[PENDING_TARGET], self.numbers[PENDING_LOG_SUM] = target, log_sum
        return log_sum - self.scores[target]

    def assist(self, w_out: Matrix, worker: int) -> None:
        sweep = _next_value(self.counters, SWEEP, 0)
        while sweep != FINISHED:
            _sweep_free_shards(self, w_out, worker, sweep)
            sweep = _next_value(self.counters, SWEEP, sweep)

    def finish(self, w_out: Matrix, worker: int) -> None:
        """Let the other threads return, and apply the last example's update."""
        publish(self.counters, SWEEP, FINISHED)
        pending = row(self.vectors, PENDING)
        words = self.shard_starts[-1]
        for block in range(0, words, EXP_LANES):
            _pending_errors(self, block)
            for word in range(block, smaller(block + EXP_LANES, words)):
                add_product(row(w_out, word), pending, self.weights[u64(word)])
        clear(pending)


@inline
def _pending_errors(loss: Softmax, block: int) -> None:
    """Set a block of `weights` to the previous example's e = y - onehot(target)."""
    exponentials(loss.scores, block, loss.numbers[PENDING_LOG_SUM], loss.weights)
    if block <= loss.counters[PENDING_TARGET] < block + EXP_LANES:
        loss.weights[loss.counters[PENDING_TARGET]] -= 1


@inline
def _sweep_free_shards(loss: Softmax, w_out: Matrix, worker: int, sweep: int) -> None:
    """Sweep the worker's own shard, then any that nobody has claimed, so that none waits for the absent."""
    shards = len(loss.shard_starts) - 1
    for turn in range(shards):
        shard = (worker + turn) % shards
        claim = _group(shard) + CLAIMED
        if observe(loss.counters, claim) >= sweep or not advance_to(loss.counters, claim, sweep):
            continue
        _sweep(loss, w_out, shard)
        publish(loss.counters, _group(shard) + DONE, sweep)


@inline
def _sweep(loss: Softmax, w_out: Matrix, shard: int) -> None:
    """Update and score a shard's rows, and leave its largest score, its sum and its part of W'y.

    A block is added to W'y while the next is scored, so that no row waits for its own exponential.
    """
    start, stop = loss.shard_starts[shard], loss.shard_starts[shard + 1]
    for block in range(start, stop, EXP_LANES):
        _pending_errors(loss, block)
    hidden, pending, part = new_row(w_out), new_row(w_out), new_row(w_out)
    copy(hidden, row(loss.vectors, HIDDEN))
    copy(pending, row(loss.vectors, PENDING))
    clear(part)
    peak, total = np.float32(NO_SCORE), 0.0
    for word in range(start, smaller(start + EXP_LANES, stop)):
        _update_and_score(loss, w_out, word, pending, hidden)
    for block in range(start, stop, EXP_LANES):
        highest = largest(loss.scores, block)
        if highest > peak:
            shrink = np.exp(peak - highest)
            peak, total = highest, total * shrink
            multiply(part, part, shrink)
        total += exponentials(loss.scores, block, peak, loss.weights)
        for word in range(block, smaller(block + EXP_LANES, stop)):
            if word + EXP_LANES < stop:
                _update_and_score(loss, w_out, word + EXP_LANES, pending, hidden)
            add_product(part, row(w_out, word), loss.weights[u64(word)])
    copy(row(loss.vectors, FIRST_PART + shard), part)
    loss.numbers[_group(shard) + PEAK], loss.numbers[_group(shard) + SUM] = peak, total


@inline
def _update_and_score(loss: Softmax, w_out: Matrix, word: int, pending: Matrix, hidden: Matrix) -> None:
    prefetch(w_out, word + 8)
    add_product(row(w_out, word), pending, loss.weights[u64(word)])
    loss.scores[u64(word)] = dot(row(w_out, word), hidden)
