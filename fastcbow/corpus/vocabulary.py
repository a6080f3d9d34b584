"""The words that a model knows."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .lexicon import FIRST_ID, Lexicon

_BLOCK = 1 << 22


class Vocabulary:
    """A model's words and their counts, most frequent first. A word's id is its place in `words`.

    It works with `in`, `len` and `for`. An integer stands for the word that its digits spell, never for an id.

    Attributes:
        words: The words, as a list of strings.
        counts: How often each occurred in the corpus, as an array.
    """

    def __init__(self, words: list[str], counts: np.ndarray) -> None:
        self.words = words
        self.counts = counts

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def index(self, word: str | int) -> int:
        """Return a word's id, which is its row in the model's matrices.

        Raises:
            KeyError: The word is not in the vocabulary.
        """
        if word not in self:
            raise KeyError(f"{word!r} is not in the vocabulary")
        return self._ids[str(word)]

    def ids(self, words: Iterable[str]) -> np.ndarray:
        """Return the ids of many words as a uint32 array. An unknown word gets `len(vocabulary)`."""
        return np.fromiter(map(self._ids.get, words, itertools.repeat(len(self))), np.uint32)

    def one_hot(self, word: str | int) -> np.ndarray:
        """Return a float32 vector as long as the vocabulary, with 1 at the word's id and 0 elsewhere.

        Raises:
            KeyError: The word is not in the vocabulary.
        """
        vector = np.zeros(len(self), np.float32)
        vector[self.index(word)] = 1
        return vector

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str | int | np.integer) and str(word) in self._ids

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<Vocabulary: {len(self):,} words, {self.counts.sum():,} occurrences>"


class Indexed(NamedTuple):
    """A corpus's tokens as the words of one vocabulary."""

    tokens: np.ndarray  # uint32: LINE_END or a token id
    word_of: np.ndarray  # uint32: each token id's word, or the vocabulary's size for a token outside it


def select(lexicon: Lexicon, min_count: int, limit: int | None) -> tuple[Vocabulary, np.ndarray]:
    """The vocabulary of the most frequent tokens, and each token id's word in it."""
    ids = lexicon.most_frequent(min_count, limit)
    word_of = np.full(len(lexicon.counts), len(ids), np.uint32)
    word_of[ids] = np.arange(len(ids))
    return Vocabulary(lexicon.spell(ids), lexicon.counts[ids]), word_of


def words_in(vocabulary: Vocabulary, lexicon: Lexicon) -> np.ndarray:
    """Each token id's word in a vocabulary that was made elsewhere."""
    word_of = np.full(len(lexicon.counts), len(vocabulary), np.uint32)
    for start in range(FIRST_ID, len(word_of), _BLOCK):
        ids = np.arange(start, min(start + _BLOCK, len(word_of)))
        word_of[ids] = vocabulary.ids(lexicon.spell(ids))
    return word_of


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """The chance that subsampling keeps each word."""
    if sample == 0:
        return np.ones(len(counts))
    ratio = sample * counts.sum() / np.maximum(counts, 1)  # a frozen word may not occur at all
    return np.minimum(1, np.sqrt(ratio) + ratio)
