"""The two ways in which exported vectors learn from spelling. Both change centred rows of length 1 in place."""

import numpy as np

from fastcbow.kernels.grams import blend_strip, share_means
from fastcbow.kernels.simd.matrix import LINE_FLOATS, Matrix

from .blocks import on_threads
from .grams import Groups

_FULL_COHERENCE = 0.05
_SAMPLED_GRAMS = 1000  # of each length

_KIN_PRIOR = np.float32(2)
_KIN_HALF_COUNT = 100

_FIT_PRIOR = np.float32(30)  # an n-gram needs this many words to get half of their mean
_FIT_HALF_COUNT = 200
_FIT_STRENGTH = 2.2
_TRUSTED_COUNT = 30  # a word seen this often has half a say


def add_kin(unit: np.ndarray, grams: list[Groups], counts: np.ndarray, strength: float) -> None:
    """Add to each word the words that share its n-grams, as far as each n-gram's words are alike."""
    coherences = [groups.coherence(unit) for groups in grams]
    trusts = [np.maximum(coherence, 0) ** 2 for coherence in coherences]
    shares = [trust / (groups.sizes + _KIN_PRIOR) for groups, trust in zip(grams, trusts, strict=True)]
    own_share, all_trust = on_threads(lambda each: _totals(len(unit), grams, each), [shares, trusts])
    steps = _steps(strength * _meaningfulness(coherences), counts, _KIN_HALF_COUNT)
    steps /= np.maximum(all_trust, 1e-6)
    kept, weights = 1 - steps * own_share, np.ones(len(unit), np.float32)  # no word is its own kin

    def of_strip(first: int) -> None:
        strip, kin = _strip(unit, first), Matrix(len(unit), LINE_FLOATS)
        for groups, trust in zip(grams, trusts, strict=True):
            share_means(strip, kin, *groups, trust, weights, _KIN_PRIOR)
        blend_strip(unit, first, kept, kin.values, steps)

    on_threads(of_strip, range(0, unit.shape[1], LINE_FLOATS))


def add_fitted_grams(unit: np.ndarray, grams: list[Groups], counts: np.ndarray, strength: float) -> None:
    """Fit each word's vector as a sum of vectors of its n-grams, and add that sum to it.

    The fit is one pass of ridge regression by coordinates: each n-gram takes its share of what the earlier
    ones left unexplained. Only that remainder is kept, so there is no table of n-grams.
    """
    strength *= _meaningfulness([groups.sample(_SAMPLED_GRAMS).coherence(unit) for groups in grams])
    steps = _steps(_FIT_STRENGTH * strength, counts, _FIT_HALF_COUNT)
    weights = (counts + 1) / (counts + 1 + _TRUSTED_COUNT)
    weights = (weights / weights.mean()).astype(np.float32)
    gains = [np.full(len(groups.starts) - 1, -1, np.float32) for groups in grams]
    kept, taken = 1 + steps, -steps

    def of_strip(first: int) -> None:
        remainder = _strip(unit, first)
        for groups, gain in zip(grams, gains, strict=True):
            share_means(remainder, remainder, *groups, gain, weights, _FIT_PRIOR)
        blend_strip(unit, first, kept, remainder.values, taken)

    on_threads(of_strip, range(0, unit.shape[1], LINE_FLOATS))


def _totals(words: int, grams: list[Groups], values: list[np.ndarray]) -> np.ndarray:
    """For each word, the sum of its n-grams' values: the means of ones, shared with those gains."""
    ones, totals = Matrix(words, LINE_FLOATS), Matrix(words, LINE_FLOATS)
    ones.values[:] = 1
    for groups, gains in zip(grams, values, strict=True):
        share_means(ones, totals, *groups, gains, np.ones(words, np.float32), np.float32(0))
    return totals.values[:, 0].copy()


def _meaningfulness(coherences: list[np.ndarray]) -> float:
    """From 1 for a language down to 0 where spelling says nothing, as with the ids of a graph's nodes."""
    mean = sum(float(part.sum()) for part in coherences) / max(sum(map(len, coherences)), 1)
    return min(max(mean / _FULL_COHERENCE, 0), 1)


def _steps(strength: float, counts: np.ndarray, half_count: int) -> np.ndarray:
    """How far each word moves: rare words most."""
    return (strength * np.sqrt(half_count / (half_count + counts))).astype(np.float32)


def _strip(matrix: np.ndarray, first: int) -> Matrix:
    """A copy of a cache line's worth of columns. Strips are independent, so threads cannot change the result."""
    columns, strip = matrix[:, first : first + LINE_FLOATS], Matrix(len(matrix), LINE_FLOATS)
    strip.values[:, : columns.shape[1]] = columns
    return strip
