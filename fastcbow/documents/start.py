"""The table before training: each word's topics, its word vector, and a random part where there is room."""

import numpy as np

from fastcbow.network.rows import row_blocks
from fastcbow.options import Options
from fastcbow.system.blas import one_blas_thread
from fastcbow.vectors.geometry import lengths, unit

from .ngrams import shared_ngrams
from .passages import Passages
from .state import table_size
from .topics import sampled_matrix, weighted_ngrams, write_topics

# The lengths of a row's other parts, where its topics have the mean length 1.
_WORD_VECTOR_LENGTH = 0.4
_RANDOM_LENGTH = 2.0  # if it took all columns

# Vectors from a larger corpus know more than a few documents can show. They are longer by this over the passages.
_GIVEN_VECTORS_WORTH = 1000
_FEW_PASSAGES = 100


@one_blas_thread()
def starting_table(
    passages: Passages,
    words: list[str],
    vectors: np.ndarray,
    *,
    options: Options,
    has_earlier_knowledge: bool,
    threads: int,
) -> np.ndarray:
    """Return a float32 row for each word, which includes the word's weight.

    `has_earlier_knowledge` says that the word vectors began as those of another corpus.
    """
    random = np.random.default_rng(options.seed)
    weights = passages.word_weights()
    table = np.zeros((len(words), table_size(options)), np.float32)
    topics = 0
    if len(passages):
        sample = sampled_matrix(passages, weights)
        ngrams = weighted_ngrams(shared_ngrams(words), passages) if options.spelling else None
        topics = write_topics(table, sample, ngrams, random, threads)
        # The mean is of words that recur, since the number of the others says only how low min_count is.
        frequencies = np.bincount(sample.indices, minlength=len(table))
        recurs = frequencies >= min(2, frequencies.max())
        table /= lengths(table)[recurs].mean()
    # Few passages have few topics. Random columns then let two new texts be alike for each word that they share.
    spread = _RANDOM_LENGTH / table.shape[1] ** 0.5
    table[:, topics:] = spread * random.standard_normal(table[:, topics:].shape, np.float32)
    length = _WORD_VECTOR_LENGTH
    if has_earlier_knowledge:
        length += _GIVEN_VECTORS_WORTH / (_FEW_PASSAGES + len(passages))
    rotation = length * _random_rotation(vectors.shape[1], table.shape[1], random)
    _add_word_vectors(table, vectors, rotation, masses=weights * (1 + passages.frequencies))
    table *= weights[:, None]
    return table


def _random_rotation(rows: int, columns: int, random: np.random.Generator) -> np.ndarray:
    """Return a matrix that takes vectors to another size, and keeps their lengths and angles as far as can be."""
    axes, _ = np.linalg.qr(random.standard_normal((max(rows, columns), min(rows, columns))))
    rotation = axes.T if rows < columns else axes * (rows / columns) ** 0.5
    return rotation.astype(np.float32)


def _add_word_vectors(
    table: np.ndarray, vectors: np.ndarray, rotation: np.ndarray, masses: np.ndarray
) -> None:
    """Add each word's direction, less the mean one, which all texts would share. `masses` weights that mean."""
    blocks = row_blocks(*vectors.shape)
    total = sum(masses[block] @ unit(vectors[block]) for block in blocks)
    mean = np.asarray(total / masses.sum(), np.float32)
    for block in blocks:
        table[block] += (unit(vectors[block]) - mean) @ rotation
