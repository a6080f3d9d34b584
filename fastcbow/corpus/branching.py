"""Whether a corpus consists of random walks, and how many ways a walk can go from a node."""

from typing import NamedTuple

import numpy as np

from .lexicon import LINE_END

_SLICES = 16  # of the corpus that are measured, since walks may be sorted by their first node
_SLICE_TOKENS = 1 << 15
_SHORTEST_WALK = 3.5  # on average, so that walks of 4 count though a slice cuts some
_LEAST_PEAK = 1.3
_EQUAL_SHARE = 0.8  # of the tokens are in lines of one length, if walks were cut at that length


class WalkShape(NamedTuple):
    """What the defaults for walks depend on."""

    # 1 / the chance that two steps from one node go the same way. Without weights, that is the mean degree.
    branching: float
    length: float  # of the walk that the average token is in


def walk_shape(tokens: np.ndarray, are_walks: bool) -> WalkShape | None:
    """Measure a sample of the tokens. Return None if they are neither known to be walks nor look like them."""
    sample = _sample(tokens)
    lengths = np.diff(np.flatnonzero(sample == LINE_END)) - 1
    tokens_by_length = np.bincount(lengths, weights=lengths)
    if not tokens_by_length.any():
        return None
    shape = WalkShape(_branching(sample), float(np.average(lengths, weights=lengths)))
    if are_walks:
        return shape

    # A walk often steps back, so its repeats peak at the distance 2. Those of a basket or a history only fade.
    stays, steps_back, circles = (_repeat_rate(sample, distance) for distance in (1, 2, 3))
    if shape.length < _SHORTEST_WALK or steps_back <= _LEAST_PEAK * (stays + circles) / 2:
        return None
    liking = steps_back * shape.branching  # for the way back, against any other way
    is_unbiased = 0.7 < liking < 1.4
    have_one_length = tokens_by_length.max() >= _EQUAL_SHARE * lengths.sum()
    return shape if is_unbiased or (have_one_length and liking > 0.05) else None


def _sample(tokens: np.ndarray) -> np.ndarray:
    """Return slices from all over the corpus, with a line end before and after each."""
    line_end = np.array([LINE_END], tokens.dtype)
    pieces = [line_end]
    spacing = max(_SLICE_TOKENS, -(-len(tokens) // _SLICES))
    for start in range(0, len(tokens), spacing):
        pieces += [tokens[start : start + _SLICE_TOKENS], line_end]
    return np.concatenate(pieces)


def _repeat_rate(sample: np.ndarray, distance: int) -> float:
    """Return how often a token is the same as the one so many places before it in its line."""
    lines = np.cumsum(sample == LINE_END)
    is_pair = (lines[distance:] == lines[:-distance]) & (sample[:-distance] != LINE_END)
    is_repeat = is_pair & (sample[distance:] == sample[:-distance])
    return float(is_repeat.sum() / max(is_pair.sum(), 1))


def _branching(sample: np.ndarray) -> float:
    """Compare each step with the next one from the same node, and return 1 / the share that go the same way."""
    is_step = (sample[:-1] != LINE_END) & (sample[1:] != LINE_END)
    sources = sample[:-1][is_step]
    order = np.argsort(sources, kind="stable")
    sources = sources[order]
    targets = sample[1:][is_step][order]
    have_one_source = sources[1:] == sources[:-1]
    have_one_target = have_one_source & (targets[1:] == targets[:-1])
    return float((have_one_source.sum() + 1) / (have_one_target.sum() + 1))
