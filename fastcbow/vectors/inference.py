"""Vectors for unknown words, from the known words that share their n-grams. Importing this loads Numba."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcbow.kernels.grams import (
    DIRECTORY_BITS,
    LONGEST_INFERRED,
    SHORTEST_INFERRED,
    add_spelt_alike,
    hash_grams,
)
from fastcbow.network.spelling import Spellings

from .geometry import unit

_CONSULTED_WORDS = 300_000
_SAMPLED_WORDS = 2000
_FEWEST_FOR_RARITY = 1000  # in a smaller vocabulary, the first and the last words differ mostly by chance


class _Layout(NamedTuple):
    """How the known vectors lie."""

    norms: np.ndarray
    length: float  # the usual one
    rarity: np.ndarray  # the direction from the first words to the last, which are the rarest
    rare_level: float  # how far along it the last words lie


def _layout(matrix: np.ndarray, norms: np.ndarray) -> _Layout:
    words = len(matrix)
    length = float(norms.mean()) if words else 0
    if words < _FEWEST_FOR_RARITY:
        return _Layout(norms, length, np.zeros(matrix.shape[1], np.float32), 0)
    frequent, rare = (
        unit(part[:: len(part) // _SAMPLED_WORDS + 1]).mean(axis=0)
        for part in (matrix[: words // 10], matrix[words // 2 :])
    )
    rarity = unit(rare - frequent)
    return _Layout(norms, length, rarity, float(rare @ rarity))


class GramIndex:
    """Which words have each n-gram."""

    def __init__(self, words: Sequence[str]) -> None:
        spellings = Spellings(words[:_CONSULTED_WORDS])
        self._id_bits, sizes = (
            len(spellings.lengths).bit_length(),
            range(SHORTEST_INFERRED, LONGEST_INFERRED + 1),
        )
        ends = np.cumsum([np.maximum(spellings.lengths - size + 1, 0).sum() for size in sizes])
        self._keys = np.empty(ends[-1], np.uint64)  # each n-gram's hash above its word's id
        for size, part in zip(sizes, np.split(self._keys, ends[:-1]), strict=True):
            hash_grams(spellings.codes, spellings.lengths, size, self._id_bits, part)
        self._keys.sort()
        pages = np.arange(1 << DIRECTORY_BITS, dtype=np.uint64) << np.uint64(64 - DIRECTORY_BITS)
        self._directory = np.append(np.searchsorted(self._keys, pages), len(self._keys))
        self._layout: _Layout | None = None

    def vectors(self, words: Sequence[str], matrix: np.ndarray, norms: np.ndarray) -> np.ndarray:
        """A row of the usual length for each word, or of zeros if it shares no n-gram."""
        asked, sums = Spellings(words), np.zeros((len(words), matrix.shape[1]), np.float32)
        add_spelt_alike(
            asked.codes, asked.lengths, self._keys, self._directory, self._id_bits, matrix, norms, sums
        )
        if self._layout is None or self._layout.norms is not norms:  # new norms mean changed vectors
            self._layout = _layout(matrix, norms)
        _, length, rarity, rare_level = self._layout
        # An unknown word is rare, and those that stood for its n-grams are frequent: meet half way.
        guesses = unit(sums)
        guesses += np.outer((rare_level - guesses @ rarity) * sums.any(axis=1) / 2, rarity)
        return unit(guesses) * length
