"""The update of the documents' table: two random halves of a passage must find each other within a batch.

A half's vector is the sum of its words' rows, scaled to length 1. The loss is the softmax loss over the cosines
between the first halves and the second ones, taken in both directions. V words, size N, B passages in a batch.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline
from fastcbow.kernels.randomness import below, random_bits

from .arithmetic import add_scaled, clear, dot, scale
from .bags import Text, count_words, term_weight

_TINY = 1e-30
_STEPS = 1 << 16  # of a random fraction


class Learner(NamedTuple):
    """What all threads change, without locks."""

    table: np.ndarray  # (V, N) float32
    squares: np.ndarray  # (V,) float32: the sum of each row's squared gradients so far, for Adagrad
    rates: np.ndarray  # (V,) float32: the length of each row's first step
    chances: np.ndarray  # (V,) float32: that a word of a passage has its row moved
    temperature: float


class Batch(NamedTuple):
    """One thread's own arrays. L is the most tokens in a passage."""

    slots: np.ndarray  # (V,) int32, for `count_words`
    sizes: np.ndarray  # (B,) int64: the distinct words of each passage
    words: np.ndarray  # (B, L) int32
    counts: np.ndarray  # (B, L) int64
    halves: np.ndarray  # (B, L) uint8: the half that each word is in
    vectors: np.ndarray  # (2, B, N) float32: each half's sum, scaled to length 1
    lengths: np.ndarray  # (2, B) float32: of the sums
    totals: np.ndarray  # (2, B) float32: the denominator of each half's softmax
    errors: np.ndarray  # (2, B, B) float32: [half, i, j] is about that half of i and the other half of j
    gradients: np.ndarray  # (2, N) float32: for the sums of one passage's halves

    @classmethod
    def empty(cls, passages: int, longest: int, words: int, size: int) -> "Batch":
        return cls(
            slots=np.zeros(words, np.int32),
            sizes=np.zeros(passages, np.int64),
            words=np.zeros((passages, longest), np.int32),
            counts=np.zeros((passages, longest), np.int64),
            halves=np.zeros((passages, longest), np.uint8),
            vectors=np.zeros((2, passages, size), np.float32),
            lengths=np.zeros((2, passages), np.float32),
            totals=np.zeros((2, passages), np.float32),
            errors=np.zeros((2, passages, passages), np.float32),
            gradients=np.zeros((2, size), np.float32),
        )


@Kernel
def train_batches(text: Text, spans: np.ndarray, key: int, learner: Learner, batch: Batch) -> float:
    """Train on each batch in turn, and return the sum of their mean losses.

    spans: (batches, B, 2): where each passage starts and ends in the tokens. Each has two words or more.
    key: names the random numbers, together with each passage's start.
    """
    loss = 0.0
    for number in range(len(spans)):
        for passage in range(len(batch.sizes)):
            _split(text, spans[number, passage, 0], spans[number, passage, 1], key, batch, passage)
            _sum_halves(learner.table, batch, passage)
        loss += _compare_halves(batch, learner.temperature)
        for passage in range(len(batch.sizes)):
            _find_gradients(batch, passage)
            _update_rows(learner, batch, passage, u64(key) + u64(spans[number, passage, 0]))
    return loss


@inline
def _split(text: Text, start: int, end: int, key: int, batch: Batch, passage: int) -> None:
    """Put each distinct word of a passage into a random half, and leave neither half empty."""
    size = count_words(text, start, end, batch.slots, batch.words[passage], batch.counts[passage])
    batch.sizes[passage] = size
    halves = batch.halves[passage]
    in_second = 0
    for k in range(size):
        halves[k] = random_bits(u64(key) + u64(start + k)) >> u64(63)
        in_second += halves[k] == 1
    if in_second == 0 or in_second == size:
        moved = below(random_bits(u64(key) + u64(start)), size)
        halves[moved] = in_second == 0


@inline
def _sum_halves(table: np.ndarray, batch: Batch, passage: int) -> None:
    for half in range(2):
        clear(batch.vectors[half, passage])
    for k in range(batch.sizes[passage]):
        total = batch.vectors[batch.halves[passage, k], passage]
        add_scaled(total, term_weight(batch.counts[passage, k]), table[batch.words[passage, k]])
    for half in range(2):
        total = batch.vectors[half, passage]
        length = math.sqrt(dot(total, total))
        batch.lengths[half, passage] = length
        scale(total, 1 / length if length > 0 else 0)


@inline
def _compare_halves(batch: Batch, temperature: float) -> float:
    """Set `errors` to the loss's derivatives by the cosines, but for a constant factor, and return the loss."""
    passages = len(batch.sizes)
    odds = batch.errors[0]
    for half in range(2):
        clear(batch.totals[half])
    for i in range(passages):
        for j in range(passages):
            cosine = dot(batch.vectors[0, i], batch.vectors[1, j])
            odds[i, j] = math.exp(np.float32((cosine - 1) / temperature))
            batch.totals[0, i] += odds[i, j]
            batch.totals[1, j] += odds[i, j]
    loss = 0.0
    for i in range(passages):
        loss -= math.log(odds[i, i] / batch.totals[0, i] * odds[i, i] / batch.totals[1, i])
        for j in range(passages):
            chances = odds[i, j] / batch.totals[0, i] + odds[i, j] / batch.totals[1, j]
            error = chances - 2 * (i == j)
            batch.errors[0, i, j] = error
            batch.errors[1, j, i] = error
    return loss / (2 * passages)


@inline
def _find_gradients(batch: Batch, passage: int) -> None:
    for half in range(2):
        gradient = batch.gradients[half]
        clear(gradient)
        for other in range(len(batch.sizes)):
            add_scaled(gradient, batch.errors[half, passage, other], batch.vectors[1 - half, other])
        # A cosine ignores the sum's length, so only the part across its direction counts.
        vector = batch.vectors[half, passage]
        add_scaled(gradient, -dot(gradient, vector), vector)
        length = batch.lengths[half, passage]
        scale(gradient, 1 / length if length > 0 else 0)


@inline
def _update_rows(learner: Learner, batch: Batch, passage: int, counter: int) -> None:
    """Move the row of each word of the passage by Adagrad, with one rate for the whole row.

    `counter` names the passage's random numbers, of which `_split` has used only the highest bits.
    """
    first = batch.gradients[0]
    second = batch.gradients[1]
    squared_lengths = (dot(first, first), dot(second, second))
    for k in range(batch.sizes[passage]):
        word = batch.words[passage, k]
        if below(random_bits(counter + u64(k)), _STEPS) >= learner.chances[word] * _STEPS:
            continue
        half = batch.halves[passage, k]
        weight = term_weight(batch.counts[passage, k])
        squares = learner.squares[word] + weight * weight * squared_lengths[half]
        learner.squares[word] = squares
        step = learner.rates[word] * weight / math.sqrt(squares + _TINY)
        add_scaled(learner.table[word], -step, batch.gradients[half])
