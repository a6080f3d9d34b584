"""The exact softmax over the whole vocabulary.

Every example writes all of W', so Hogwild threads would only fight over it. Instead one worker leads the example
loop, and all threads share each example's sweep over W', a shard of the vocabulary each. The result is plain
per-example SGD for any number of threads.

W' is read once for each example: a sweep applies the previous example's update to a block of rows, scores them, and
adds them to W'y with a running softmax, all while they are in the nearest cache.
"""

from typing import Any

import numpy as np
from numba import types

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.emitting.emitter import Emitter, Variable, emitted
from fastcbow.kernels.emitting.values import Value, where
from fastcbow.kernels.simd.activations import exp
from fastcbow.kernels.simd.matrix import LINE_FLOATS, Matrix, Rows, register_floats
from fastcbow.kernels.simd.rows import add_product, clear, multiply, spans, sums_of_four
from fastcbow.kernels.simd.scalars import COUNTER_SPACING, advance_to, observe, pause, publish, yield_core

from .loss import Loss

BLOCK = 8  # rows
NO_SCORE = -1e30
# Entries of `counters` and `numbers`. The leader's come first, and then COUNTER_SPACING for each shard.
_SWEEP, _PENDING_TARGET = range(2)
_PENDING_LOG_SUM = 0
_CLAIMED, _DONE = range(2)
_PEAK, _SUM = range(2)
_FINISHED = -1
_SPINS = 200


class Softmax(Loss):
    """The state that the leading worker and its assistants share."""

    w_out: Matrix  # W' transposed: (V, N), and spare rows up to a whole BLOCK
    words: int  # V
    shards: int
    shard_starts: np.ndarray  # int64 (shards + 1,): multiples of BLOCK, and then V
    scores: np.ndarray  # float32 (V up to a whole BLOCK,): u of the last example
    errors: np.ndarray  # float32, as long: e of the example whose update is pending
    hidden: Matrix  # (1, N): h
    pending: Matrix  # (1, N): -alpha * h of the example whose update is pending
    parts: Matrix  # (shards, N): each shard's part of W'y, times exp(log_sum - its peak)
    counters: np.ndarray  # int64, zero at each launch
    numbers: np.ndarray  # float64

    def learn(self, first: int, stop: int, alpha: float) -> float:
        target = self.slots.targets[first]  # a batch is one example
        scale = self.slots.scales[first]
        multiply(self.hidden, self.slots.hidden, scale)
        sweep = self.counters[_SWEEP] + 1
        publish(self.counters, _SWEEP, sweep)
        self.sweep_free_shards(0, sweep)
        log_sum = self.log_sum(sweep)

        multiply(self.pending, self.hidden, -alpha)
        self.counters[_PENDING_TARGET] = target
        self.numbers[_PENDING_LOG_SUM] = log_sum

        correction = self.slots.hidden  # -alpha W'e, where W'e = W'y - W' onehot(target)
        multiply(correction, self.w_out[target], alpha * scale)
        for shard in range(self.shards):
            share = np.exp(self.numbers[_entries(shard) + _PEAK] - log_sum)
            add_product(correction, self.parts[shard], -alpha * scale * share)
        return log_sum - self.scores[target]

    def log_sum(self, sweep: int) -> float:
        """Wait until all shards are swept, and return log(sum(exp(u)))."""
        peak = NO_SCORE
        for shard in range(self.shards):
            _next_value(self.counters, _entries(shard) + _DONE, sweep - 1)
            if self.numbers[_entries(shard) + _PEAK] > peak:
                peak = self.numbers[_entries(shard) + _PEAK]
        total = 0.0
        for shard in range(self.shards):
            total += self.numbers[_entries(shard) + _SUM] * np.exp(
                self.numbers[_entries(shard) + _PEAK] - peak
            )
        return peak + np.log(total)

    def assist(self, thread: int) -> None:
        sweep = _next_value(self.counters, _SWEEP, 0)
        while sweep != _FINISHED:
            self.sweep_free_shards(thread, sweep)
            sweep = _next_value(self.counters, _SWEEP, sweep)

    def finish(self) -> None:
        """Let the other threads return, and apply the last example's update."""
        publish(self.counters, _SWEEP, _FINISHED)
        self.find_errors(0, self.words)
        for word in range(self.words):
            add_product(self.w_out[word], self.pending, self.errors[word])
        clear(self.pending)

    def sweep_free_shards(self, thread: int, sweep: int) -> None:
        """Sweep the thread's own shard, and then any that nobody has claimed, so that none waits for the absent."""
        for turn in range(self.shards):
            shard = (thread + turn) % self.shards
            claim = _entries(shard) + _CLAIMED
            if observe(self.counters, claim) < sweep and advance_to(self.counters, claim, sweep):
                self.sweep(shard)
                publish(self.counters, _entries(shard) + _DONE, sweep)

    def sweep(self, shard: int) -> None:
        """Update and score a shard's rows, and leave its largest score, its sum and its part of W'y.

        A block is added to W'y after the next is scored, so that it does not wait for its own exponentials.
        """
        start = self.shard_starts[shard]
        stop = self.shard_starts[shard + 1]
        part = self.parts[shard]
        self.find_errors(start, stop)
        clear(part)
        peak = np.float32(NO_SCORE)
        total = 0.0
        for block in range(start - BLOCK, stop, BLOCK):
            highest = _update_and_score(self, block + BLOCK) if block + BLOCK < stop else peak
            if block >= start:
                total += _add_block(self, part, block, peak)
            if highest > peak:
                shrink = np.exp(peak - highest)
                multiply(part, part, shrink)
                total *= shrink
                peak = highest
        self.numbers[_entries(shard) + _PEAK] = peak
        self.numbers[_entries(shard) + _SUM] = total

    def find_errors(self, start: int, stop: int) -> None:
        """Set these words' `errors` to the pending example's e = y - onehot(target)."""
        _find_probabilities(self, start, stop, self.numbers[_PENDING_LOG_SUM])
        if start <= self.counters[_PENDING_TARGET] < stop:
            self.errors[self.counters[_PENDING_TARGET]] -= 1


@inline
def _entries(shard: int) -> int:
    """Return where a shard's entries of `counters` and `numbers` start."""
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


def _is_word(loss: Any, block: Value, like: Value) -> Value:
    """Return which lanes of a block are words, and not spare rows."""
    return like.like(list(range(BLOCK))) < (loss.words - block).to_float()


@emitted()
def _find_probabilities(emit: Emitter, loss: Any, start: Value, stop: Value, log_sum: Value) -> None:
    """Set errors[start:stop] = exp(scores[start:stop] - log_sum). Spare rows get 0, and so stay zeros."""
    with emit.loop(start, stop, BLOCK) as block:
        chances = exp(loss.scores.vector(block, BLOCK) - log_sum)
        loss.errors[block] = where(_is_word(loss, block, chances), chances, 0)


@emitted(types.float32)
def _update_and_score(emit: Emitter, loss: Any, block: Value) -> Value:
    """Update and score a block of rows, and return the largest score. It stands for:

    for word in range(block, block + BLOCK):
        w_out[word] += errors[word] * pending
        scores[word] = w_out[word] @ hidden
    """
    rows = [loss.w_out.row(block + k) for k in range(BLOCK)]
    products = [Variable(emit.zeros(register_floats())) for _ in rows]
    later = loss.w_out.row(block + 2 * BLOCK).start
    for span in spans(emit, loss.w_out, register_floats()):
        pending = loss.pending[span]
        h = loss.hidden[span]
        for k, row in enumerate(rows):
            updated = row[span] + pending * loss.errors[block + k]
            row[span] = updated
            products[k].value += updated * h
        for offset in range(0, BLOCK * span.lanes, LINE_FLOATS):
            (later + (span.first * BLOCK + offset)).prefetch(to_write=True)
    sums = [product.value for product in products]
    scores = sums_of_four(sums[:4]).pick(range(BLOCK), sums_of_four(sums[4:]))
    scores = where(_is_word(loss, block, scores), scores, NO_SCORE)
    loss.scores[block] = scores
    return scores.reduce(lambda first, second: where(first > second, first, second))


@emitted(types.float32)
def _add_block(emit: Emitter, loss: Any, part: Rows, block: Value, peak: Value) -> Value:
    """Add a block of rows to `part`, a row of N, and return the sum of their weights. It stands for:

    for word in range(block, block + BLOCK):
        part += exp(scores[word] - peak) * w_out[word]
    """
    weights = exp(loss.scores.vector(block, BLOCK) - peak)
    factors = [weights.pick([k] * register_floats()) for k in range(BLOCK)]
    for span in spans(emit, part, register_floats()):
        total = part[span]
        for k, factor in enumerate(factors):
            total += loss.w_out.row(block + k)[span] * factor
        part[span] = total
    return weights.reduce()
