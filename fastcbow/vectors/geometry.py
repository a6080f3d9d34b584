"""Queries on the rows of a matrix, which serve both `Vectors` and gensim's `KeyedVectors`.

A zero vector has the cosine 0 with everything.
"""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

Ranking = list[tuple[str, float]]

_COSMUL_EPSILON = 1e-6  # as in gensim


def lengths(rows: np.ndarray) -> np.ndarray:
    """Return the Euclidean length of a vector, or of each row of a matrix, as float32."""
    # float32 squares would overflow or vanish for values that are themselves fine.
    squares = np.einsum("...k,...k->...", rows, rows, dtype=np.float64)
    return np.sqrt(squares).astype(np.float32)


def divisors(norms: np.ndarray) -> np.ndarray:
    """Return lengths that are safe to divide by, so that a row of zeros stays zeros."""
    return norms + (norms == 0)


def unit(rows: np.ndarray) -> np.ndarray:
    """Scale a vector, or each row of a matrix, to length 1."""
    if rows.ndim == 1:  # each query does this, and einsum takes long to start
        wide = rows.astype(np.float64)
        return rows / np.float32(math.sqrt(wide.dot(wide)) or 1)
    return rows / divisors(lengths(rows))[..., None]


def cosine(first: np.ndarray, second: np.ndarray) -> np.floating:
    """Return the cosine of two vectors."""
    one = first.astype(np.float64)
    other = second.astype(np.float64)
    product_of_lengths = math.sqrt(one.dot(one) * other.dot(other))
    return np.float32(one.dot(other) / (product_of_lengths or 1))


def weighted_mean(vectors: Sequence[np.ndarray], weights: Sequence[float], size: int) -> np.ndarray:
    """Return the weighted sum of the vectors over the sum of the weights' magnitudes. No vectors give zeros."""
    total_weight = sum(map(abs, weights))
    if not total_weight:
        return np.zeros(size, np.float32)
    return (np.dot(np.array(weights, np.float64), vectors) / total_weight).astype(np.float32)


def by_centrality(keys: Sequence[Any], vectors: np.ndarray) -> list[tuple[Any, Any]]:
    """Return (score, key) pairs, highest first. A score is a vector's extent in the direction of their mean."""
    scores = vectors @ unit(vectors.mean(axis=0))
    return sorted(zip(scores, keys, strict=True), key=lambda pair: (pair[0], str(pair[1])), reverse=True)


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of the highest scores, best first. Equal scores keep their order, and NaN comes last."""
    # All of the best scores reach the top of a sample, which is a quick way to a short list.
    sample = scores[:: 1 + math.isqrt(len(scores) // (count + 1)) // 4]
    if 0 < count < len(sample):
        threshold = np.partition(sample, -count)[-count]
        short_list = (scores >= threshold).nonzero()[0]
        if len(short_list) >= count:  # unless NaNs have raised the threshold
            return short_list[(-scores[short_list]).argsort(kind="stable")[:count]]
    return (-scores).argsort(kind="stable")[:count]


class Candidates:
    """The rows that a query may find.

    keys: the key of each row of `matrix`.
    norms: the length of each row of `matrix`.
    rows: the rows to search, in ascending order. A range needs no copy of them.
    """

    def __init__(
        self, keys: Sequence[Any], matrix: np.ndarray, norms: np.ndarray, rows: range | np.ndarray
    ) -> None:
        chosen = slice(rows.start, rows.stop) if isinstance(rows, range) else rows
        self.rows = rows
        self._keys = keys
        self._matrix = matrix[chosen]
        self._divisors = divisors(norms[chosen])

    def cosines(self, queries: np.ndarray) -> np.ndarray:
        """Return each candidate's cosine with a query of length 1. A matrix of queries gives a row for each."""
        cosines = queries @ self._matrix.T
        cosines /= self._divisors
        return cosines

    def cosmul_scores(self, positive: Sequence[np.ndarray], negative: Sequence[np.ndarray]) -> np.ndarray:
        """Return each candidate's score by 3CosMul (Levy and Goldberg 2014), for vectors of length 1."""
        shifted = (1 + self.cosines(np.array([*positive, *negative]))) / 2
        numerator = shifted[: len(positive)].prod(axis=0)
        denominator = shifted[len(positive) :].prod(axis=0)
        return numerator / (denominator + _COSMUL_EPSILON)

    def ranking(self, scores: np.ndarray, topn: int, left_out: Collection[int]) -> Ranking:
        """Return the best (key, score) pairs, without those of the rows in `left_out`."""
        best = highest(scores, topn + len(left_out))
        rows = [self.rows[place] for place in best.tolist()]
        found = zip(rows, scores[best].tolist(), strict=True)
        return [(self._keys[row], score) for row, score in found if row not in left_out][:topn]
