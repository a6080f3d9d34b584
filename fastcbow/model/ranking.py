"""The best words by their scores, as `fill` and `recommend` return them."""

import numbers
from collections.abc import Sequence

import numpy as np

from fastcbow.corpus import Vocabulary
from fastcbow.vectors.geometry import highest
from fastcbow.vectors.words import Keys, known_words


def best_words(
    scores: np.ndarray,
    vocabulary: Vocabulary,
    *,
    topn: int | None,
    among: Keys | None,
    left_out: Sequence[int] = (),
) -> list[tuple[str, float]]:
    """Return words with their scores, the highest first.

    Args:
        scores: One for each word of the vocabulary.
        vocabulary: The model's.
        topn: How many words to return, or None for all.
        among: If given, only these words are ranked. A warning names those that are unknown.
        left_out: The ids of words that are never returned.
    """
    if topn is not None and not (isinstance(topn, numbers.Integral) and topn >= 0):
        raise ValueError(f"topn must be a whole number of at least 0, or None for all words, not {topn!r}")
    is_candidate = np.full(len(scores), among is None)
    if among is not None:
        is_candidate[vocabulary.ids(known_words(among, vocabulary, stacklevel=5))] = True
    is_candidate[list(left_out)] = False
    candidates = np.flatnonzero(is_candidate)
    best = candidates[highest(scores[candidates], len(candidates) if topn is None else topn)]
    return [(vocabulary.words[word], float(scores[word])) for word in best.tolist()]
