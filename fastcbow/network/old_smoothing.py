"""The spelling steps of earlier releases, for checkpoints and pickles that hold weights but no vectors.

Nothing here may change what it computes: tests/formats compares it with the vectors that those releases gave.
Each step takes centred rows of length 1, and changes them in place.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .rows import add_rows, row_blocks, row_products, squared_lengths
from .spelling import Pairs


class _Groups(NamedTuple):
    """The words that share each character n-gram, for the n-grams of one length in the order of their hash."""

    members: np.ndarray  # word ids, group after group
    groups: np.ndarray  # the number of each member's group
    sizes: np.ndarray


def _ngram_groups(words: Sequence[str], length: int) -> _Groups:
    marked = [f"<{word[:40]}>" for word in words]
    codes = np.frombuffer("".join(marked).encode("utf-32-le", "surrogatepass"), "<u4")
    owners = np.repeat(np.arange(len(words), dtype=np.uint64), list(map(len, marked)))
    starts = np.flatnonzero(owners[length - 1 :] == owners[: max(len(owners) - length + 1, 0)])
    hashes = np.zeros(len(starts), np.uint64)
    for place in range(length):
        hashes += codes[starts + place]
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)

    id_bits = np.uint64(len(words).bit_length())
    keys = np.unique(hashes << id_bits | owners[starts])
    ngrams = keys >> id_bits
    _, sizes = np.unique(ngrams, return_counts=True)
    members = (keys - (ngrams << id_bits))[np.repeat(sizes > 1, sizes)]
    sizes = sizes[sizes > 1]
    return _Groups(members.astype(np.int64), np.repeat(np.arange(len(sizes)), sizes), sizes)


def _group_sums(unit: np.ndarray, groups: _Groups) -> np.ndarray:
    sums = np.zeros((len(groups.sizes), unit.shape[1]), np.float32)
    add_rows(sums, groups.groups, unit, groups.members, np.ones(len(groups.members)))
    return sums


def _coherence(unit: np.ndarray, groups: _Groups) -> np.ndarray:
    """Return the mean cosine among each group's words."""
    sizes = groups.sizes
    return (squared_lengths(_group_sums(unit, groups)) - sizes) / (sizes * (sizes - 1))


def _meaningfulness(coherences: list[np.ndarray]) -> float:
    """Return 1 for a language, and down to 0 where spelling says nothing."""
    values = np.concatenate(coherences)
    return float(np.clip(values.sum() / max(len(values), 1) / 0.05, 0, 1))


def add_ngram_kin(unit: np.ndarray, words: Sequence[str], counts: np.ndarray, strength: float) -> None:
    """Version 1, for W and the sum: add the words that share a word's n-grams, as far as those are alike."""
    all_groups = [_ngram_groups(words, length) for length in (6, 5, 4, 3)]
    coherences = [_coherence(unit, groups) for groups in all_groups]
    kin = np.zeros_like(unit)
    own_share = np.zeros(len(unit))
    all_trust = np.zeros(len(unit))
    for groups, coherence in zip(all_groups, coherences, strict=True):
        trust = np.maximum(coherence, 0) ** 2
        shares = (trust / (groups.sizes + 2))[groups.groups]
        add_rows(kin, groups.members, _group_sums(unit, groups), groups.groups, shares)
        own_share += np.bincount(groups.members, shares, len(unit))
        all_trust += np.bincount(groups.members, trust[groups.groups], len(unit))

    steps = strength * _meaningfulness(coherences) * np.sqrt(100 / (100 + counts))
    steps /= np.maximum(all_trust, 1e-6)
    for block in row_blocks(*unit.shape):
        unit[block] += steps[block, None] * (kin[block] - own_share[block, None] * unit[block])


def add_fitted_ngrams(unit: np.ndarray, words: Sequence[str], counts: np.ndarray, strength: float) -> None:
    """Version 1, for the joint export: fit each row as a sum of vectors of its n-grams, and add that sum.

    The fit is one pass of ridge regression: each n-gram takes its share of what the earlier ones left.
    """
    weights = (counts + 1) / (counts + 31)
    weights = (weights / weights.mean()).astype(np.float32)
    remainder = unit.copy()
    coherences = []
    for length in (6, 5, 4, 3):
        groups = _ngram_groups(words, length)
        coherences.append(_coherence(unit, groups)[:1000])
        ends = np.cumsum(groups.sizes)
        for start, end in zip((ends - groups.sizes).tolist(), ends.tolist(), strict=True):
            members = groups.members[start:end]
            rows = remainder[members]
            shares = weights[members]
            remainder[members] = rows - np.einsum("i,ij->j", shares, rows) / (shares.sum() + 30)

    steps = 2.2 * strength * _meaningfulness(coherences) * np.sqrt(200 / (200 + counts))
    for block in row_blocks(*unit.shape):
        unit[block] += steps[block, None] * (unit[block] - remainder[block])


def add_alike_forms(unit: np.ndarray, pairs: Pairs, counts: np.ndarray, strength: float) -> None:
    """Version 2: like today's step, but it weighs a pair by likeness alone, and lets lists get crowded."""
    cosines = row_products(unit, pairs.first, pairs.second).astype(np.float64)
    rule_means = np.bincount(pairs.rules, cosines) / (np.bincount(pairs.rules) + 5)
    of_rule = np.maximum(rule_means, 0)[pairs.rules]
    if not of_rule.any():
        return
    similarities = np.sqrt(np.maximum(cosines, 0) * of_rule) / np.average(of_rule, weights=of_rule)
    weights = np.clip(cosines.mean() / 0.03, 0, 1) * np.interp(similarities, [0.55, 1.3], [0, 1])
    first, second, rules = pairs.where(weights > 0)
    weights = weights[weights > 0]

    totals = np.bincount(rules, weights)
    offsets = np.zeros((len(totals), unit.shape[1]), np.float32)
    shares = 2 * weights / (totals + 5)[rules]
    add_rows(offsets, rules, unit, first, shares)
    add_rows(offsets, rules, unit, second, -shares)

    ids = np.concatenate([first, second])
    partners = np.concatenate([second, first])
    shares = np.tile(weights, 2) * counts[partners] / (counts[partners] + 10 + 0.2 * counts[ids])
    steps = 1.8 * strength * np.sqrt(200 / (200 + counts))
    shares *= (steps / (np.bincount(ids, shares, len(unit)) + 0.5))[ids]
    add_rows(unit, ids, unit.copy(), partners, shares)
    add_rows(unit, ids, offsets, np.tile(rules, 2), shares * np.repeat([1, -1], len(rules)))
