"""Lets a word's vector learn from the other forms of that word. Importing this loads Numba.

Two words with one stem are related by a rule, such as "ed" to "ing". A rule counts only if the words that it
joins are alike in use, after Soricut and Och (2015), "Unsupervised Morphology Induction Using Word Embeddings".
"""

import unicodedata
from collections.abc import Sequence

import numpy as np

from fastcbow.kernels.sums import add_rows

Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]  # each pair's two word ids, and a number for its rule

_MAX_CHARACTERS = 40  # of a longer token, such as a URL, the rest is ignored
_IDEOGRAPHS = [0x3400, 0xA000, 0x20000, 0x40000]  # the starts and ends of their ranges
_MIN_STEM, _MAX_ENDING = 3, 8  # characters
_MIN_ENDING_WORDS = 4  # a rarer ending makes no rule
_MAX_PARTNERS = 8  # the words of a stem are paired with its most frequent ones
_BLOCK_PAIRS = 512

_RULE_PRIOR = 5  # a rule's means count this many more pairs, with zeros
_LOW, _HIGH = 0.55, 1.3  # a pair's weight rises from 0 to 1 between these multiples of the typical similarity
_CHANCE_COSINE = 0.03  # the step fades out as the mean cosine of all pairs falls below this
# A partner gets weight 0.5 at this count plus this share of the word's own.
_RELIABLE_COUNT, _RELIABLE_SHARE = 10, 0.2
_PARTNER_PRIOR = 0.5  # the weight of a partner of zeros, so that doubtful ones move a word less
_STEP, _STEP_COUNT = 1.8, 200  # a rare word's step, and the count from which it falls
_OFFSET_SCALE = 2.0  # above 1, so that a word's own forms do not crowd its neighbours out


def code_points(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The words as one array, each between "<" and ">", and their lengths in it.

    In lower case and decomposed, so that an accent is a character and a Korean syllable is its letters.
    A Chinese character says as much as a syllable, so it stands three times.
    """
    cut = [unicodedata.normalize("NFD", word).lower()[:_MAX_CHARACTERS] for word in words]
    codes = np.frombuffer(f"<{'><'.join(cut)}>".encode("utf-32-le", "surrogatepass"), "<u4")
    lengths = np.fromiter(map(len, cut), np.int64, len(cut)) + 2
    if codes.max() < _IDEOGRAPHS[0]:
        return codes, lengths
    repeats = 1 + 2 * (np.searchsorted(_IDEOGRAPHS, codes, "right") % 2)
    return np.repeat(codes, repeats), np.add.reduceat(repeats, np.cumsum(lengths) - lengths)


def _splits(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each way to split a word: its id, hashes of the stem and the ending, and the ending's first character."""
    codes, lengths = code_points(words)
    ends = np.cumsum(lengths)
    starts = ends - lengths
    # With a random factor for each place, the hash of a part is a difference of running sums.
    factors = np.random.default_rng(0).integers(0, 2**64, lengths.max(), np.uint64)
    from_start = np.cumsum(factors[np.arange(len(codes)) - np.repeat(starts, lengths)] * codes)
    from_end = np.cumsum(factors[np.repeat(ends - 1, lengths) - np.arange(len(codes))] * codes)
    ids, ending_lengths = np.nonzero(lengths[:, None] - 2 - np.arange(_MAX_ENDING + 1) >= _MIN_STEM)
    last = ends[ids] - 2 - ending_lengths  # of the stem
    stems = from_start[last] - from_start[starts][ids]
    return ids, stems, from_end[ends - 1][ids] - from_end[last], codes[last + 1]


def word_pairs(words: Sequence[str]) -> Pairs:
    """The pairs of words that differ only in their endings."""
    ids, stems, endings, initials = _splits(words)
    _, endings, uses = np.unique(endings, return_inverse=True, return_counts=True)
    order = np.flatnonzero(uses[endings] >= _MIN_ENDING_WORDS)
    order = order[np.argsort(stems[order], kind="stable")]
    ids, stems, endings, initials = ids[order], stems[order], endings[order], initials[order]
    heads = np.searchsorted(stems, stems)  # where the words of each one's stem begin
    later, parts = np.arange(len(ids)), []
    for place in range(_MAX_PARTNERS):
        later = later[later > heads[later] + place]
        earlier = heads[later] + place
        # Endings that begin alike belong to a longer stem. Their order gives each rule one direction.
        for one, other in (earlier, later), (later, earlier):
            kept = initials[one] < initials[other]
            one, other = one[kept], other[kept]
            parts.append([ids[one], ids[other], endings[one] * len(uses) + endings[other]])
    first, second, rules = np.concatenate(parts, axis=1)
    del ids, stems, endings, order, heads, parts  # they would add to the peak of the whole job
    return first, second, np.unique(rules, return_inverse=True)[1]


def _pair_weights(unit: np.ndarray, first: np.ndarray, second: np.ndarray, rules: np.ndarray) -> np.ndarray:
    """How surely each pair is two forms of one word, from 0 to 1. "police" and "policy" are not."""
    cosines = np.empty(len(rules))
    for start in range(0, len(rules), _BLOCK_PAIRS):
        block = slice(start, start + _BLOCK_PAIRS)
        cosines[block] = np.einsum("ij,ij->i", unit[first[block]], unit[second[block]])
    of_rule = np.maximum(np.bincount(rules, cosines) / (np.bincount(rules) + _RULE_PRIOR), 0)[rules]
    if not of_rule.any():
        return of_rule
    typical = np.average(of_rule, weights=of_rule)  # it grows with the corpus, as vectors get less noisy
    similarities = np.sqrt(np.maximum(cosines, 0) * of_rule) / typical
    meaningful = np.clip(cosines.mean() / _CHANCE_COSINE, 0, 1)  # 0 for ids, whose spelling says nothing
    return meaningful * np.clip((similarities - _LOW) / (_HIGH - _LOW), 0, 1)


def smooth_by_word_forms(unit: np.ndarray, pairs: Pairs, counts: np.ndarray, strength: float) -> None:
    """Add to each row what the word's other forms predict for it: their vector plus the rule's mean offset.

    `unit` has centred rows of length 1, and changes in place. Rare words move most.
    """
    first, second, rules = pairs
    weights = _pair_weights(unit, first, second, rules)
    kept = np.flatnonzero(weights)
    first, second, weights = first[kept], second[kept], weights[kept]
    used, rules = np.unique(rules[kept], return_inverse=True)
    before = unit.copy()
    offsets = np.zeros((len(used), unit.shape[1]), np.float32)  # from the second word to the first
    shares = _OFFSET_SCALE * weights / (np.bincount(rules, weights) + _RULE_PRIOR)[rules]
    add_rows(offsets, rules, before, first, shares)
    add_rows(offsets, rules, before, second, -shares)

    ids, partners = np.r_[first, second], np.r_[second, first]
    shares = np.tile(weights, 2) * counts[partners]
    shares /= counts[partners] + _RELIABLE_COUNT + _RELIABLE_SHARE * counts[ids]
    steps = strength * _STEP * np.sqrt(_STEP_COUNT / (_STEP_COUNT + counts))
    shares *= (steps / (np.bincount(ids, shares, len(unit)) + _PARTNER_PRIOR))[ids]
    add_rows(unit, ids, before, partners, shares)
    add_rows(unit, ids, offsets, np.tile(rules, 2), shares * np.repeat([1, -1], len(rules)))
