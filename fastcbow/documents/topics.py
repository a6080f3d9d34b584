"""Latent semantic analysis of a sample of the passages, by their words and the words' character n-grams."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from fastcbow.system.threads import ThreadPool

from .bags import bags_of
from .passages import Passages

_MOST_PASSAGES = 30_000
_MOST_TOKENS = 4_000_000
_NGRAM_WEIGHT = 5.0  # of all of a word's n-grams together, against the word itself
_BLOCK_COLUMNS = 64
_BLOCK_ROWS = 1024


def sampled_matrix(passages: Passages, word_weights: np.ndarray) -> csr_array:
    """Return evenly spread passages as weighted bags of words: a row of length 1 for each."""
    mean_length = passages.occurrences.sum() / len(passages)
    count = min(len(passages), _MOST_PASSAGES, int(_MOST_TOKENS / mean_length))
    spans = passages.spans[np.arange(count) * len(passages) // count]
    bags = bags_of(passages.text, spans, len(word_weights))
    values = (1 + np.log(bags.counts, dtype=np.float32)) * word_weights[bags.words]
    lengths = np.sqrt(np.add.reduceat(values**2, bags.edges[:-1]))
    values /= np.repeat(lengths, np.diff(bags.edges))
    return csr_array((values, bags.words, bags.edges), shape=(count, len(word_weights)))


def weighted_ngrams(ngrams: csr_array, passages: Passages) -> csr_array:
    """Return the matrix that turns a weighted bag of words into one of n-grams, each with its own rarity."""
    ngram_rarity = passages.rarity(ngrams.T @ passages.frequencies)
    per_word = np.diff(ngrams.indptr)
    shares = _NGRAM_WEIGHT / np.sqrt(np.maximum(per_word, 1)) / passages.rarity(passages.frequencies)
    values = np.repeat(shares, per_word) * ngram_rarity[ngrams.indices]
    return csr_array((values.astype(np.float32), ngrams.indices, ngrams.indptr), shape=ngrams.shape)


def write_topics(
    table: np.ndarray, sample: csr_array, ngrams: csr_array | None, random: np.random.Generator, threads: int
) -> int:
    """Write each word's place on the sample's strongest axes into the table, and return the number of axes.

    That is all of the table's columns, unless the sample is too small. This is a randomised SVD (Halko et al.
    2011) of [sample, sample @ ngrams], which is never formed. A word's row is its own part of the axes, plus
    those of its n-grams.
    """
    by_word = sample.T.tocsr()
    by_ngram = None if ngrams is None else ngrams.T.tocsr()

    def to_words(columns: np.ndarray) -> np.ndarray:
        rows = by_word @ columns
        if ngrams is not None:
            rows += ngrams @ (by_ngram @ rows)
        return rows

    with ThreadPool(threads) as pool:
        # The basis has a row for each passage. A trip to the words and back turns it towards the strongest axes.
        # More trips would make the axes more exact, but the trained table no better.
        basis = random.standard_normal((sample.shape[0], min(table.shape[1], sample.shape[0])), np.float32)
        _map_columns(lambda columns: sample @ to_words(columns), basis, basis, pool)
        basis = _orthonormal(basis, pool)
        rows = table[:, : basis.shape[1]]
        _map_columns(to_words, basis, rows, pool)
        back = np.empty(basis.shape, np.float32)
        _map_columns(sample.dot, rows, back, pool)
        axes = _whitening(_inner_products(basis, back, pool), least=1e-5)
        return _turned_in_place(rows, axes, pool).shape[1]


def _orthonormal(basis: np.ndarray, pool: ThreadPool) -> np.ndarray:
    precise = basis.astype(np.float64)  # the columns' strengths differ by more than float32 can square
    axes = _whitening(_inner_products(precise, precise, pool), least=1e-11)
    return _turned_in_place(basis, axes, pool)


# Threads take blocks of fixed sizes, so that no bit of the result depends on how many threads there are.


def _map_columns(
    product: Callable[[np.ndarray], np.ndarray], matrix: np.ndarray, out: np.ndarray, pool: ThreadPool
) -> None:
    """out[:] = product(matrix), a few columns at a time."""

    def fill(first: int) -> None:
        columns = slice(first, first + _BLOCK_COLUMNS)
        out[:, columns] = product(np.ascontiguousarray(matrix[:, columns]))

    list(pool.map(fill, range(0, matrix.shape[1], _BLOCK_COLUMNS)))


def _inner_products(left: np.ndarray, right: np.ndarray, pool: ThreadPool) -> np.ndarray:
    """Return left.T @ right."""
    blocks = [slice(first, first + _BLOCK_ROWS) for first in range(0, len(left), _BLOCK_ROWS)]
    return np.asarray(sum(pool.map(lambda block: left[block].T @ right[block], blocks)))


def _turned_in_place(matrix: np.ndarray, axes: np.ndarray, pool: ThreadPool) -> np.ndarray:
    """Return matrix @ axes, which takes the place of the matrix's first columns. The others become zeros."""

    def turn(first: int) -> None:
        block = matrix[first : first + _BLOCK_ROWS]
        block[:, : axes.shape[1]] = block @ axes
        block[:, axes.shape[1] :] = 0

    list(pool.map(turn, range(0, len(matrix), _BLOCK_ROWS)))
    return matrix[:, : axes.shape[1]]


def _whitening(products: np.ndarray, least: float) -> np.ndarray:
    """Return the matrix that makes columns with these inner products orthonormal, the strongest axis first.

    Axes with less than the share `least` of the strongest are rounding errors, and are left out.
    """
    strengths, axes = np.linalg.eigh(products.astype(np.float64))
    kept = np.flatnonzero(strengths > least * strengths[-1])[::-1]
    return (axes[:, kept] / np.sqrt(strengths[kept])).astype(np.float32)
