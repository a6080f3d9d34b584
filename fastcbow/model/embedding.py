"""A vector for each text, from those of its words. docs/features.md has the measurements behind the choices."""

import itertools
import warnings
from collections.abc import Iterable

import numpy as np

from fastcbow.corpus import Vocabulary
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.corpus.tokenizers import BUILT_IN
from fastcbow.kernels.sums import sum_rows
from fastcbow.vectors import Vectors
from fastcbow.vectors.geometry import unit

from .texts import Text, Words, batches_of, tokens_of, words_of

HALVING_SHARE = 1e-3  # a word with this share of the corpus counts half
_SAMPLED_TOKENS, _FEWEST_LOST, _LOST_SHARE = 2000, 20, 0.1


def embedded(
    texts: Iterable[Text], tokenization: Tokenization, vocabulary: Vocabulary, vectors: Vectors
) -> np.ndarray:
    result, doubts = bytearray(), []  # it grows in place, where joining blocks would need twice the memory
    for batch in batches_of(texts):
        if not result:
            doubts += _about_splitting(batch, tokenization, vocabulary)
        result += unit(_sums(words_of(batch, tokenization, vocabulary), vocabulary, vectors)).data
    matrix = np.frombuffer(result, np.float32).reshape(-1, vectors.vector_size)
    if len(empty := np.flatnonzero(~matrix.any(axis=1))):
        doubts.append(
            f"{len(empty):,} of {len(matrix):,} text(s) have no word that the model knows, and get zeros (the first "
            f"is row {empty[0]}); model.tokenize shows a text's tokens, and a lower min_count keeps more words"
        )
    if doubts:
        warnings.warn(". ".join(doubts), stacklevel=3)
    return matrix


def _sums(words: Words, vocabulary: Vocabulary, vectors: Vectors) -> np.ndarray:
    """Only the words that occur are scaled, so that one short text takes little time."""
    occurs = np.zeros(len(vocabulary) + 1, bool)
    occurs[words.ids] = True
    known = np.flatnonzero(occurs[:-1])
    weights = HALVING_SHARE / (HALVING_SHARE + vocabulary.counts[known] / vocabulary.counts.sum())
    table = np.zeros((1 + len(known), vectors.vector_size), np.float32)  # row 0 is for all other tokens
    table[1:] = unit(vectors[[vocabulary.words[word] for word in known.tolist()]])
    table[1:] *= weights[:, None]
    row_of = np.zeros(len(occurs), np.uint32)
    row_of[known] = np.arange(1, len(table))
    sums = np.empty((len(words.ends), vectors.vector_size), np.float32)
    sum_rows(table, row_of[words.ids], words.ends, np.empty(vectors.vector_size), sums)
    return sums


def _about_splitting(batch: list[Text], tokenization: Tokenization, vocabulary: Vocabulary) -> list[str]:
    """Splitting at spaces alone, for a model of clean words, loses those with a capital or a comma."""
    if isinstance(batch[0], str) and tokenization.name != "whitespace":
        return []
    rows = (tokens_of(text[: 10 * _SAMPLED_TOKENS], tokenization) for text in batch)
    sample = list(itertools.islice(itertools.chain.from_iterable(rows), _SAMPLED_TOKENS))
    unknown = [token for token in sample if token not in vocabulary]
    enough = max(_FEWEST_LOST, _LOST_SHARE * len(sample))
    if len(unknown) < enough:
        return []
    lost = [token for token in unknown if " ".join(BUILT_IN["words"](token)) in vocabulary]
    if len(lost) < enough:
        return []
    cure = (
        "pass the texts unsplit"
        if tokenization.name == "words"
        else "clean the texts as those of training were"
    )
    return [
        f"{len(lost) / len(sample):.0%} of the first tokens are unknown only for their capitals or punctuation, "
        f"such as {lost[0]!r}; {cure}"
    ]
