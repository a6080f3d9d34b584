"""Lengths, directions and rankings of rows. A zero vector has the cosine 0 with everything."""

import numpy as np


def lengths(rows: np.ndarray) -> np.ndarray:
    """What to divide each row by to give it length 1. It is 1 for a row of zeros."""
    # float32 squares would overflow or vanish for values that are themselves fine.
    squares = np.einsum("...k,...k->...", rows, rows, dtype=np.float64)
    return np.where(squares == 0, 1, np.sqrt(squares)).astype(np.float32)


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / lengths(rows)[..., None]


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores, best first. Of equal scores the earlier comes first."""
    if count >= len(scores):
        return np.argsort(-scores, kind="stable")
    places = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[np.argsort(-scores[places], kind="stable")[:count]]
