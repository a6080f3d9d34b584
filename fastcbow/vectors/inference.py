"""Vectors for unknown words, from the known words that share their character n-grams."""

from collections.abc import Iterator, Sequence

import numpy as np

from fastcbow.network.rows import add_rows
from fastcbow.network.spelling import code_points

from .geometry import unit

_MIN_N = 3
_MAX_N = 8
_INDEXED_WORDS = 300_000  # only the first words lend their vectors
_ROW_BITS = 19  # enough for their rows
_ROW_MASK = np.uint64(2**_ROW_BITS - 1)
_WORDS_PER_NGRAM = 32  # the first ones that have it
_BLOCK_WORDS = 1024
_MIN_WORDS_FOR_RARITY = 1000  # in a smaller vocabulary, the first and the last words differ mostly by chance
_SAMPLED_WORDS = 2000


def _ngrams(words: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield three arrays for each n: every n-gram's hash with its low bits clear, the index of its word, and n."""
    codes, lengths = code_points(words)
    owners = np.repeat(np.arange(len(words), dtype=np.uint32), lengths)
    hashes = np.zeros(len(owners), np.uint64)
    for n in range(1, _MAX_N + 1):
        ends = owners[n - 1 :]
        hashes = hashes[: len(ends)]
        hashes += codes[n - 1 : len(owners)]
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> 29
        if n >= _MIN_N:
            starts = np.flatnonzero(ends == owners[: len(ends)])  # of those within one word
            yield hashes[starts] << _ROW_BITS, ends[starts], np.full(len(starts), n, np.int8)


def _mean_direction(rows: np.ndarray) -> np.ndarray:
    sample = rows[:: len(rows) // _SAMPLED_WORDS + 1]
    return unit(sample).mean(axis=0)


def _rarity(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the direction from the frequent words to the rare ones, and how far along it the rare ones lie."""
    if len(matrix) < _MIN_WORDS_FOR_RARITY:
        return np.zeros(matrix.shape[1], np.float32), 0
    frequent = _mean_direction(matrix[: len(matrix) // 10])
    rare = _mean_direction(matrix[len(matrix) // 2 :])
    direction = unit(rare - frequent)
    return direction, float(rare @ direction)


class NgramIndex:
    """Which words have each n-gram, as sorted keys: the n-gram's hash above the word's row."""

    def __init__(self, words: Sequence[str]) -> None:
        self._keys = np.concatenate([hashes | rows for hashes, rows, _ in _ngrams(words[:_INDEXED_WORDS])])
        self._keys.sort()
        self._norms: np.ndarray | None = None

    def infer(self, words: Sequence[str], matrix: np.ndarray, norms: np.ndarray) -> np.ndarray:
        """Return a vector of the mean length for each word, or zeros for one that shares no n-gram."""
        if norms is not self._norms:  # the vectors may have changed
            self._rarity = _rarity(matrix)
            self._length = float(norms.mean()) if len(norms) else 0
            self._norms = norms
        blocks = (words[start : start + _BLOCK_WORDS] for start in range(0, len(words), _BLOCK_WORDS))
        guesses = np.vstack([unit(self._sums(block, matrix, norms)) for block in blocks])
        # An unknown word is rare, but its guess comes from frequent words. So it moves half way to the rare ones.
        direction, rare_level = self._rarity
        gaps = (rare_level - guesses @ direction) * guesses.any(axis=1)
        guesses += np.outer(gaps / 2, direction)
        return unit(guesses) * self._length

    def _sums(self, words: Sequence[str], matrix: np.ndarray, norms: np.ndarray) -> np.ndarray:
        """Sum, for each n-gram of each word, the unit vectors of the k known words that have it, times n² / (k + 1)."""
        hashes, owners, n = map(np.concatenate, zip(*_ngrams(words), strict=True))
        order = hashes.argsort()  # so that n-grams that repeat find their rows in the cache
        hashes = hashes[order]
        owners = owners[order].astype(np.int64)
        n = n[order]
        starts = self._keys.searchsorted(hashes)
        counts = np.minimum(self._keys.searchsorted(hashes | _ROW_MASK) - starts, _WORDS_PER_NGRAM)
        # The places in the index from each start onwards, one run after another.
        found = np.repeat(starts + counts - counts.cumsum(), counts) + np.arange(counts.sum())
        rows = (self._keys[found] & _ROW_MASK).view(np.int64)
        weights = np.repeat(n**2 / (counts + 1), counts) / norms[rows]
        sums = np.zeros((len(words), matrix.shape[1]), np.float32)
        add_rows(sums, np.repeat(owners, counts), matrix, rows, weights)
        return sums
