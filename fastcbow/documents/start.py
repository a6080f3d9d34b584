"""The table before training: each word's topics, its word vector, and a random part where there is room."""

import numpy as np

from fastcbow.network.rows import row_blocks
from fastcbow.options import Options
from fastcbow.vectors.geometry import lengths, unit

from .ngrams import shared_ngrams
from .passages import Passages
from .topics import sampled_matrix, topic_rows, weighted_ngrams

# The lengths of a row's parts, where its topics have the mean length 1.
_WORD_VECTOR_LENGTH = 0.4
_RANDOM_LENGTH = 2.0
_GIVEN_VECTORS_WORTH = 1000  # passages. Vectors from a larger corpus know more than a few documents can show


def starting_table(
    passages: Passages,
    words: list[str],
    vectors: np.ndarray,
    *,
    options: Options,
    has_earlier_knowledge: bool,
    threads: int,
) -> np.ndarray:
    """Return a float32 row for each word, which includes the word's weight."""
    random = np.random.default_rng(options.seed)
    weights = passages.word_weights()
    table = np.zeros(vectors.shape, np.float32)
    topics = 0
    if len(passages):
        sample = sampled_matrix(passages, weights)
        ngrams = weighted_ngrams(shared_ngrams(words), passages) if options.spelling else None
        rows = topic_rows(sample, ngrams, options.vector_size, random, threads)
        topics = rows.shape[1]
        # The mean is of words that recur, since the number of the others says only how low min_count is.
        frequencies = np.bincount(sample.indices, minlength=len(table))
        recurring = frequencies >= min(2, frequencies.max())
        np.divide(rows, lengths(rows)[recurring].mean(), out=table[:, :topics])
    _fill_randomly(table[:, topics:], _RANDOM_LENGTH / table.shape[1] ** 0.5, random)
    length = _WORD_VECTOR_LENGTH
    if has_earlier_knowledge:
        length += _GIVEN_VECTORS_WORTH / (100 + len(passages))
    _add_word_vectors(table, vectors, weights * (1 + passages.frequencies), length)
    table *= weights[:, None]
    return table


def _fill_randomly(columns: np.ndarray, spread: float, random: np.random.Generator) -> None:
    """Few passages have few topics. Random rows then let two new texts be alike for each word that they share."""
    columns[:] = spread * random.standard_normal(columns.shape, np.float32)


def _add_word_vectors(table: np.ndarray, vectors: np.ndarray, masses: np.ndarray, length: float) -> None:
    """Add each word's direction, less the mean one, which all texts would share. `masses` weights that mean."""
    blocks = row_blocks(*vectors.shape)
    mean = sum(np.einsum("i,ij->j", masses[block], unit(vectors[block])) for block in blocks) / masses.sum()
    for block in blocks:
        table[block] += length * (unit(vectors[block]) - mean.astype(np.float32))
