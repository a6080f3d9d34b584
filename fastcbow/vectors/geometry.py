"""Lengths, directions and rankings of rows. A zero vector has the cosine 0 with everything."""

import math
from collections.abc import Collection, Sequence

import numpy as np

Ranking = list[tuple[str, float]]


def lengths(rows: np.ndarray) -> np.ndarray:
    """What to divide each row by to give it length 1. It is 1 for a row of zeros."""
    # float32 squares would overflow or vanish for values that are themselves fine.
    squares = np.einsum("...k,...k->...", rows, rows, dtype=np.float64)
    return np.where(squares == 0, 1, np.sqrt(squares)).astype(np.float32)


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / lengths(rows)[..., None]


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """The indices of the highest scores, best first. Of equal scores the earlier comes first."""
    # What reaches the top of a sample is a short list that holds the top of all.
    sample = scores[:: 1 + math.isqrt(len(scores) // (count + 1)) // 4]
    least = np.partition(sample, -count)[-count] if 0 < count < len(sample) else -np.inf
    indices = np.flatnonzero(scores >= least)
    return indices[np.argsort(-scores[indices], kind="stable")[:count]]


class Candidates:
    """The words that a query may find: those of all rows of `matrix`, or of the sorted `rows`."""

    def __init__(
        self, words: Sequence[str], matrix: np.ndarray, norms: np.ndarray, rows: np.ndarray | None
    ) -> None:
        self._words, self._all_rows = words, len(matrix)
        chosen = slice(len(matrix)) if rows is None else rows[rows < len(matrix)]
        self.rows, self._matrix, self._norms = np.arange(len(matrix))[chosen], matrix[chosen], norms[chosen]

    def cosines(self, queries: np.ndarray) -> np.ndarray:
        """A column for each candidate. The queries have length 1."""
        cosines = queries @ self._matrix.T
        cosines /= self._norms
        return cosines

    def by_row(self, scores: np.ndarray) -> np.ndarray:
        spread = np.full(self._all_rows, -np.inf, np.float32)
        spread[self.rows] = scores
        return spread

    def ranking(self, scores: np.ndarray, topn: int, left_out: Collection[str]) -> Ranking:
        best = highest(scores, topn + len(left_out))
        found = zip(self.rows[best].tolist(), scores[best].tolist(), strict=True)
        return [(self._words[row], score) for row, score in found if self._words[row] not in left_out][:topn]
