"""Vectors for unknown words, from the known words that share their character n-grams."""

from collections.abc import Iterator, Sequence

import numpy as np

from fastcbow.network.rows import add_rows
from fastcbow.network.spelling import code_points

from .geometry import unit

_MIN_N, _MAX_N = 3, 8
_INDEXED_WORDS, _ROW_BITS = 300_000, 19  # the first words, and enough bits for their rows
_ROW_MASK = np.uint64(2**_ROW_BITS - 1)
_WORDS_PER_NGRAM = 32  # the first ones that have it
_BLOCK_WORDS = 1024
_MIN_WORDS_FOR_RARITY = 1000  # in a smaller vocabulary, the first and the last words differ mostly by chance
_SAMPLED_WORDS = 2000


def _ngrams(words: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each n in turn: every n-gram's hash with its low bits clear, the index of its word, and n."""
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


def _rarity(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The direction from the first words to the last, which are the rarest, and how far along it those lie."""
    if len(matrix) < _MIN_WORDS_FOR_RARITY:
        return np.zeros(matrix.shape[1], np.float32), 0
    frequent, rare = (
        unit(part[:: len(part) // _SAMPLED_WORDS + 1]).mean(axis=0)
        for part in (matrix[: len(matrix) // 10], matrix[len(matrix) // 2 :])
    )
    direction = unit(rare - frequent)
    return direction, float(rare @ direction)


class NgramIndex:
    """Which words have each n-gram, as sorted keys: the n-gram's hash above the word's row."""

    def __init__(self, words: Sequence[str]) -> None:
        self._keys = np.concatenate([hashes | rows for hashes, rows, _ in _ngrams(words[:_INDEXED_WORDS])])
        self._keys.sort()
        self._norms: np.ndarray | None = None

    def infer(self, words: Sequence[str], matrix: np.ndarray, norms: np.ndarray) -> np.ndarray:
        """A row of the mean length for each word, or of zeros if it shares no n-gram."""
        if norms is not self._norms:  # the vectors may have changed
            self._rarity, self._length = _rarity(matrix), float(norms.mean()) if len(norms) else 0
            self._norms = norms
        blocks = (words[start : start + _BLOCK_WORDS] for start in range(0, len(words), _BLOCK_WORDS))
        guesses = np.vstack([unit(self._sums(block, matrix, norms)) for block in blocks])
        # An unknown word is rare, and those that stood for its n-grams are frequent: move it half way.
        direction, rare_level = self._rarity
        guesses += np.outer((rare_level - guesses @ direction) * guesses.any(axis=1) / 2, direction)
        return unit(guesses) * self._length

    def _sums(self, words: Sequence[str], matrix: np.ndarray, norms: np.ndarray) -> np.ndarray:
        """Each n-gram adds the unit vectors of the k words that have it, times n² / (k + 1)."""
        hashes, owners, n = map(np.concatenate, zip(*_ngrams(words), strict=True))
        order = hashes.argsort()  # so that n-grams that repeat find their rows in the cache
        hashes, owners, n = hashes[order], owners[order].astype(np.int64), n[order]
        starts = self._keys.searchsorted(hashes)
        counts = np.minimum(self._keys.searchsorted(hashes | _ROW_MASK) - starts, _WORDS_PER_NGRAM)
        found = np.repeat(starts + counts - counts.cumsum(), counts) + np.arange(counts.sum())
        rows = (self._keys[found] & _ROW_MASK).view(np.int64)
        weights = np.repeat(n**2 / (counts + 1), counts) / norms[rows]
        sums = np.zeros((len(words), matrix.shape[1]), np.float32)
        add_rows(sums, np.repeat(owners, counts), matrix, rows, weights)
        return sums
