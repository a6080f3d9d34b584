"""The words that a model knows."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np


class Vocabulary:
    """Words and their counts, most frequent first. A word's id is its place in `words`."""

    def __init__(self, words: list[str], counts: np.ndarray) -> None:
        self.words, self.counts = words, counts

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def index(self, word: str | int) -> int:
        """The word's id. An integer stands for its digits, never for an id."""
        if word not in self:
            raise KeyError(f"{word!r} is not in the vocabulary")
        return self._ids[str(word)]

    def one_hot(self, word: str | int) -> np.ndarray:
        vector = np.zeros(len(self), np.float32)
        vector[self.index(word)] = 1
        return vector

    def __contains__(self, word: Any) -> bool:
        return isinstance(word, str | int | np.integer) and str(word) in self._ids

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<Vocabulary: {len(self):,} words, {self.counts.sum():,} occurrences>"


def ids_in(vocabulary: Vocabulary, words: list[str]) -> np.ndarray:
    """Each word's id, or the vocabulary's size for a word outside it."""
    ids, outside = vocabulary._ids, len(vocabulary)
    return np.array([ids.get(word, outside) for word in words], np.uint32)


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """The chance that subsampling keeps each word."""
    if sample == 0:
        return np.ones(len(counts))
    ratio = sample * counts.sum() / counts
    return np.minimum(1, np.sqrt(ratio) + ratio)
