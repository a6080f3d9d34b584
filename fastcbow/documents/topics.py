"""Latent semantic analysis of a sample of the passages, by their words and the words' character n-grams."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from fastcbow.system.blas import one_blas_thread
from fastcbow.system.threads import ThreadPool

from .bags import bags_of
from .passages import Passages

_MOST_PASSAGES = 50_000
_MOST_TOKENS = 4_000_000
_ITERATIONS = 2
_NGRAM_WEIGHT = 1.7  # of all of a word's n-grams together, against the word itself
_BLOCK_COLUMNS = 64  # a thread's task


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


@one_blas_thread()
def topic_rows(
    sample: csr_array, ngrams: csr_array | None, size: int, random: np.random.Generator, threads: int
) -> np.ndarray:
    """Return each word's place on the sample's strongest axes, of which there are at most `size`.

    This is a randomised SVD (Halko et al. 2011) of [sample, sample @ ngrams], which is never formed. A word's
    row is its own part of the axes, plus those of its n-grams.
    """
    by_word = sample.T.tocsr()

    def to_words(columns: np.ndarray) -> np.ndarray:
        rows = by_word @ columns
        if ngrams is not None:
            rows += ngrams @ (ngrams.T @ rows)
        return rows

    def there_and_back(columns: np.ndarray) -> np.ndarray:
        return sample @ to_words(columns)

    basis = random.standard_normal((sample.shape[0], size), np.float32)
    with ThreadPool(threads) as pool:
        for _ in range(_ITERATIONS):
            basis = _by_columns(there_and_back, basis, sample.shape[0], pool)
            precise = basis.astype(np.float64)
            basis = basis @ _whitening(precise.T @ precise, least=1e-11)
        rows = _by_columns(to_words, basis, sample.shape[1], pool)
        back = _by_columns(sample.dot, rows, sample.shape[0], pool)
    return rows @ _whitening(basis.T @ back, least=1e-5)


def _by_columns(
    product: Callable[[np.ndarray], np.ndarray], matrix: np.ndarray, rows: int, pool: ThreadPool
) -> np.ndarray:
    """Return product(matrix), which has so many rows. Threads take a few columns at a time."""
    result = np.empty((rows, matrix.shape[1]), np.float32)

    def fill(first: int) -> None:
        columns = slice(first, first + _BLOCK_COLUMNS)
        result[:, columns] = product(np.ascontiguousarray(matrix[:, columns]))

    list(pool.map(fill, range(0, matrix.shape[1], _BLOCK_COLUMNS)))
    return result


def _whitening(products: np.ndarray, least: float) -> np.ndarray:
    """Return the matrix that makes columns with these inner products orthonormal, the strongest axis first.

    Axes with less than the share `least` of the strongest are rounding errors, and are left out.
    """
    strengths, axes = np.linalg.eigh(products.astype(np.float64))
    kept = np.flatnonzero(strengths > least * strengths[-1])[::-1]
    return (axes[:, kept] / np.sqrt(strengths[kept])).astype(np.float32)
