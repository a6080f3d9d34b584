"""Tells items from language by how a corpus's tokens are ordered. What the tokens are called plays no part.

In language, two neighbours nearly always stand the same way round ("of the"), and words further apart do
not. The items of baskets and walks stand either way round or, if they were sorted, always one way.
"""

import itertools
from typing import NamedTuple

import numpy as np

from fastcbow.corpus.lexicon import LINE_END

_SAMPLE_BLOCKS = 30
_BLOCK_TOKENS = 2000
_FURTHEST = 5  # places between the tokens of a pair that is not of neighbours
_PRIOR_PAIRS = (
    40  # a measure counts so many more pairs that behave as in language, so a tiny text is language
)

# Each bound lies between what was measured for language (the comment) and for items.
_USUAL_NEAR_AGREEMENT = 0.9
_LEAST_NEAR_AGREEMENT = 0.66  # 0.74 to 0.95; baskets, ratings and walks have up to 0.57
_USUAL_FAR_AGREEMENT = 0.55
_MOST_FAR_AGREEMENT = 0.85  # 0.45 to 0.76; sorted baskets have 1
_LEAST_SKIPPING = 0.25  # sentences from a template have 0, and sorted baskets over 0.4
_COMMON_TOKENS = 10
_LEAST_COMMON_SHARE = 0.1  # of the text that the commonest tokens make up
_LEAST_RARE_SHARE = 0.2  # of the distinct tokens that occur once: 0.26 to 0.8
_LEAST_REPEATED_SHARE = 0.01  # of neighbours whose pair occurs again: over 0.1 in a text of this many pairs
_PAIRS_FOR_REPEATS = 5000


class _Pairs(NamedTuple):
    """Occurrences of two different tokens on one line."""

    earlier: np.ndarray
    later: np.ndarray

    def keys(self) -> np.ndarray:
        return self.earlier << 32 | self.later


def is_ordered_like_items(tokens: np.ndarray) -> bool:
    """Return whether a sample of these token ids is ordered as no language is. In doubt, it is language."""
    sample = _distinct_lines(tokens)
    by_distance = [_pairs(sample, distance) for distance in range(1, _FURTHEST + 1)]
    neighbours = by_distance[0]
    if not len(neighbours.earlier):
        return False
    if _agreement([neighbours], _USUAL_NEAR_AGREEMENT) < _LEAST_NEAR_AGREEMENT:
        return True

    repeated = _repeated_share(neighbours)
    if len(neighbours.earlier) >= _PAIRS_FOR_REPEATS and repeated < _LEAST_REPEATED_SHARE:
        return True

    # What is left has a direction: language, but also sorted baskets, click paths and directed walks.
    _, counts = np.unique(sample[sample != LINE_END], return_counts=True)
    has_common_tokens = np.sort(counts)[-_COMMON_TOKENS:].sum() >= _LEAST_COMMON_SHARE * counts.sum()
    has_rare_tokens = np.mean(counts == 1) >= _LEAST_RARE_SHARE
    if _agreement(by_distance, _USUAL_FAR_AGREEMENT) > _MOST_FAR_AGREEMENT:
        # In a sorted basket any item may be missing, so tokens that are two apart are often neighbours too.
        skipping = np.isin(by_distance[1].keys(), neighbours.keys()).sum() / max(len(by_distance[1].later), 1)
        return bool(skipping > _LEAST_SKIPPING * repeated or not has_common_tokens)
    return not (has_common_tokens or has_rare_tokens)


def _distinct_lines(tokens: np.ndarray) -> np.ndarray:
    """Return lines from all over the corpus, each only once: a repeated line would prove an order of its own."""
    if len(tokens) <= _SAMPLE_BLOCKS * _BLOCK_TOKENS:
        lines = _lines(tokens)
    else:
        lines = []
        for start in np.linspace(0, len(tokens) - _BLOCK_TOKENS, _SAMPLE_BLOCKS).astype(np.int64):
            found = _lines(tokens[start : start + _BLOCK_TOKENS])
            lines += found[1:-1] or found  # the first and the last are cut off
    line_end = np.uint32(LINE_END).tobytes()
    joined = line_end.join(dict.fromkeys(lines))
    return np.frombuffer(joined, np.uint32).astype(np.uint64)


def _lines(tokens: np.ndarray) -> list[bytes]:
    tokens = np.asarray(tokens, np.uint32)
    ends = np.flatnonzero(tokens == LINE_END).tolist()
    return [tokens[start + 1 : end].tobytes() for start, end in itertools.pairwise([-1, *ends, len(tokens)])]


def _pairs(sample: np.ndarray, distance: int) -> _Pairs:
    lines = np.cumsum(sample == LINE_END)
    earlier = sample[:-distance]
    later = sample[distance:]
    is_pair = (lines[:-distance] == lines[distance:]) & (earlier != LINE_END) & (earlier != later)
    return _Pairs(earlier[is_pair], later[is_pair])


def _agreement(groups: list[_Pairs], usual: float) -> float:
    """Return the chance that another occurrence of an occurrence's two tokens stands the same way round."""
    earlier = np.concatenate([pairs.earlier for pairs in groups])
    later = np.concatenate([pairs.later for pairs in groups])
    unordered = _Pairs(np.minimum(earlier, later), np.maximum(earlier, later)).keys()
    keys, totals = np.unique(unordered, return_counts=True)
    rising_keys, rising_counts = np.unique(unordered[earlier < later], return_counts=True)
    rising = np.zeros(len(keys))
    rising[np.searchsorted(keys, rising_keys)] = rising_counts

    rising = rising[totals > 1]
    totals = totals[totals > 1]
    falling = totals - rising
    agreeing = (rising * (rising - 1) + falling * (falling - 1)) / (totals - 1)
    return float((agreeing.sum() + _PRIOR_PAIRS * usual) / (totals.sum() + _PRIOR_PAIRS))


def _repeated_share(pairs: _Pairs) -> float:
    _, counts = np.unique(pairs.keys(), return_counts=True)
    return float(counts[counts > 1].sum() / counts.sum())
