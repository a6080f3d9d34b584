"""Documents' vectors for a model without a trained table: smooth inverse frequency (Arora et al. 2017)."""

import numpy as np

from fastcbow.corpus import Vocabulary
from fastcbow.corpus.vocabulary import Indexed
from fastcbow.vectors import Vectors
from fastcbow.vectors.geometry import unit

HALVING_SHARE = 1e-3  # a word with this share of the corpus gets weight 0.5
_BLOCK_TOKENS = 1 << 22


def weighted_sums(vocabulary: Vocabulary, vectors: Vectors, text: Indexed, edges: np.ndarray) -> np.ndarray:
    """Return the sum of each document's words' directions, of which the frequent ones count for less.

    Document k is tokens[edges[k] : edges[k + 1]].
    """
    sums = np.zeros((len(edges) - 1, vectors.vector_size))  # float32 would lose a long text's last words
    for start in range(edges[0], edges[-1], _BLOCK_TOKENS):
        end = min(start + _BLOCK_TOKENS, edges[-1])
        words = text.word_of[text.tokens[start:end]]
        documents = np.repeat(np.arange(len(sums), dtype=np.uint32), np.diff(edges.clip(start, end)))
        _add_words(sums, documents, words, vocabulary, vectors)
    return sums.astype(np.float32)


def _add_words(
    sums: np.ndarray, documents: np.ndarray, words: np.ndarray, vocabulary: Vocabulary, vectors: Vectors
) -> None:
    """Add each word to its document's sum. Only those that occur are scaled, so that a short text is quick."""
    from fastcbow.kernels.sums import add_rows  # loads Numba

    occurs = np.zeros(len(vocabulary) + 1, bool)
    occurs[words] = True
    known = np.flatnonzero(occurs[:-1])
    weights = HALVING_SHARE / (HALVING_SHARE + vocabulary.counts[known] / vocabulary.counts.sum())
    table = np.zeros((1 + len(known), vectors.vector_size), np.float32)  # row 0 is for all other tokens
    table[1:] = unit(vectors[[vocabulary.words[word] for word in known.tolist()]])
    table[1:] *= weights[:, None]
    row_of = np.zeros(len(occurs), np.uint32)
    row_of[known] = np.arange(1, len(table))
    add_rows(sums, documents, table, row_of[words], np.ones(len(words), np.float32))
