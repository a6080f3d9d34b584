"""A stretch of the corpus as a bag: its distinct words, each with its count."""

import math
from typing import NamedTuple

import numpy as np

from fastcbow.kernels.compiling import Kernel, inline

from .arithmetic import add_scaled


class Text(NamedTuple):
    """Tokens, and which of the V words each one is."""

    tokens: np.ndarray  # uint32
    word_of: np.ndarray  # uint32: each token id's word, or V for a token that is none


@inline
def count_words(
    text: Text, start: int, end: int, slots: np.ndarray, words: np.ndarray, counts: np.ndarray
) -> int:
    """Count the words of tokens[start:end], and return how many distinct ones there are.

    slots: (V,) zeros, which are zeros again afterwards. Meanwhile each word has its place in `words`, plus 1.
    words, counts: they get the words in order of appearance, and their counts.
    """
    size = 0
    for place in range(start, end):
        word = text.word_of[text.tokens[place]]
        if word < len(slots):
            if slots[word] == 0:
                words[size] = word
                counts[size] = 0
                size += 1
                slots[word] = size
            counts[slots[word] - 1] += 1
    for k in range(size):
        slots[words[k]] = 0
    return size


@inline
def term_weight(count: int) -> np.float32:
    """Return how much a word counts that occurs so often. Each repeat says less than the one before."""
    if count == 1:
        return np.float32(1)
    return np.float32(1 + math.log(count))


@Kernel
def fill_bags(
    text: Text, spans: np.ndarray, slots: np.ndarray, words: np.ndarray, counts: np.ndarray, edges: np.ndarray
) -> None:
    """Write the bag of each (start, end) of `spans`. Bag k is words[edges[k] : edges[k + 1]], with its counts.

    `words` and `counts` need room for all of the spans' tokens, and edges[0] must be 0.
    """
    for k in range(len(spans)):
        first = edges[k]
        size = count_words(text, spans[k, 0], spans[k, 1], slots, words[first:], counts[first:])
        edges[k + 1] = first + size


@Kernel
def sum_bags(
    text: Text,
    edges: np.ndarray,
    table: np.ndarray,
    slots: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to sums[k] the rows of `table` for the words of tokens[edges[k] : edges[k + 1]].

    table: (V, N). slots, words, counts: (V,), as `count_words` takes them.
    """
    for document in range(len(sums)):
        size = count_words(text, edges[document], edges[document + 1], slots, words, counts)
        for k in range(size):
            add_scaled(sums[document], term_weight(counts[k]), table[words[k]])
