"""Vectors for unknown words, from the known words that share their n-grams. Importing this loads Numba."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from fastcbow.kernels.grams import DIRECTORY_BITS, LONGEST_INFERRED, SHORTEST_INFERRED, add_spelt_alike
from fastcbow.network.grams import Spellings

from .geometry import unit

_CONSULTED_WORDS = 300_000
_SAMPLED_NORMS = 1000


def _spellings(words: Sequence[str]) -> Spellings:
    # Decomposed, an accent changes few n-grams, and a Korean syllable is its two or three letters.
    return Spellings([unicodedata.normalize("NFD", word).lower() for word in words])


class GramIndex:
    """Which words have each n-gram. It holds no vectors, so it stays right when they change."""

    def __init__(self, words: Sequence[str]) -> None:
        spellings = _spellings(words[:_CONSULTED_WORDS])
        self._keys = spellings.sorted_keys(*range(SHORTEST_INFERRED, LONGEST_INFERRED + 1))
        self._id_bits = spellings.id_bits
        pages = np.arange(1 << DIRECTORY_BITS, dtype=np.uint64) << np.uint64(64 - DIRECTORY_BITS)
        self._directory = np.append(np.searchsorted(self._keys, pages), len(self._keys))

    def vectors(self, words: Sequence[str], matrix: np.ndarray, norms: np.ndarray) -> np.ndarray:
        """A row of the usual length for each word, or of zeros if it shares no n-gram."""
        asked, sums = _spellings(words), np.zeros((len(words), matrix.shape[1]), np.float32)
        add_spelt_alike(
            asked.codes, asked.lengths, self._keys, self._directory, self._id_bits, matrix, norms, sums
        )
        sampled = norms[:: len(norms) // _SAMPLED_NORMS + 1]
        return unit(sums) * (sampled.sum() / max(len(sampled), 1))
