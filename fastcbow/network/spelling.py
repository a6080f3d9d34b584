"""Finds the pairs of words that may be forms of one word, such as "walked" and "walking", by spelling alone."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .rows import stable_order

_MAX_CHARACTERS = 40  # of a longer token, such as a URL, the rest is ignored
_IDEOGRAPHS = [0x3400, 0xA000, 0x20000, 0x40000]  # the starts and ends of their ranges
_MIN_STEM = 3  # characters
_MAX_ENDING = 8  # characters
_MIN_ENDING_WORDS = 4  # a rarer ending makes no rule
_MAX_PARTNERS = 8  # the words of a stem are paired with its most frequent ones


class Pairs(NamedTuple):
    """Pairs of words with one stem. A pair's rule is its two endings, such as "ed" and "ing"."""

    first: np.ndarray  # word ids
    second: np.ndarray  # word ids
    rules: np.ndarray  # numbered from 0, without gaps

    def where(self, is_kept: np.ndarray) -> "Pairs":
        """Return the pairs that the mask keeps, with their rules numbered anew."""
        rules = self.rules[is_kept]
        numbers = np.cumsum(np.bincount(rules) > 0) - 1
        return Pairs(self.first[is_kept], self.second[is_kept], numbers[rules])


class _Splits(NamedTuple):
    """Ways to split words into a stem and an ending, which may be empty."""

    ids: np.ndarray  # of the words
    stems: np.ndarray  # hashes
    endings: np.ndarray  # hashes, and later numbers
    initials: np.ndarray  # each ending's first character

    def at(self, places: np.ndarray) -> "_Splits":
        return _Splits(*(column[places] for column in self))


def code_points(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the words as one array of characters, each word between "<" and ">", and their lengths in it.

    They are in lower case and decomposed, so that an accent is a character and a Korean syllable is its
    letters. A Chinese character says as much as a syllable, so it stands three times.
    """
    cut = [unicodedata.normalize("NFD", word).lower()[:_MAX_CHARACTERS] for word in words]
    codes = np.frombuffer(f"<{'><'.join(cut)}>".encode("utf-32-le", "surrogatepass"), "<u4")
    lengths = np.fromiter(map(len, cut), np.int64, len(cut)) + 2
    if codes.max() < _IDEOGRAPHS[0]:
        return codes, lengths
    high = np.flatnonzero(codes >= _IDEOGRAPHS[0])
    ideographs = high[np.searchsorted(_IDEOGRAPHS, codes[high], "right") % 2 == 1]
    owners = np.searchsorted(np.cumsum(lengths), ideographs, "right")
    repeated = np.repeat(ideographs, 2)
    return np.insert(codes, repeated, codes[repeated]), lengths + 2 * np.bincount(owners, minlength=len(cut))


def word_pairs(words: Sequence[str]) -> Pairs:
    """Return the pairs of words that differ only in their endings. Frequent words must come first."""
    splits = _by_stem(_with_common_endings(_splits(words)))
    ending_count = splits.endings.max(initial=0) + 1
    places = np.arange(len(splits.ids))
    # Where the words of each split's stem begin.
    heads = np.maximum.accumulate(places * _starts_run(splits.stems))

    parts = []
    later = places
    for rank in range(_MAX_PARTNERS):
        later = later[later > heads[later] + rank]
        earlier = heads[later] + rank
        # Endings that begin alike belong to a longer stem. Their order gives each rule one direction.
        order = splits.initials[later].astype(np.int32) - splits.initials[earlier].astype(np.int32)
        one = np.concatenate([earlier[order > 0], later[order < 0]])
        other = np.concatenate([later[order > 0], earlier[order < 0]])
        both_endings = splits.endings[one] * ending_count + splits.endings[other]
        parts.append([splits.ids[one], splits.ids[other], both_endings])
    first, second, both_endings = (np.concatenate(column) for column in zip(*parts, strict=True))
    del splits, heads, places, parts  # they would add to the peak of the whole job
    return Pairs(first, second, rules=_numbered(both_endings))


def _splits(words: Sequence[str]) -> _Splits:
    """Return each way to split each word, word by word."""
    codes, lengths = code_points(words)
    ends = np.cumsum(lengths)
    starts = ends - lengths
    # With a random factor for each place in a word, the hash of a part is a difference of running sums.
    factors = np.random.default_rng(0).integers(0, 2**64, lengths.max(), np.uint64)
    places = np.arange(len(codes))
    from_start = np.cumsum(factors[places - np.repeat(starts, lengths)] * codes)
    from_end = np.cumsum(factors[np.repeat(ends - 1, lengths) - places] * codes)

    ways = np.clip(lengths - 2 - _MIN_STEM + 1, 0, _MAX_ENDING + 1)
    ids = np.repeat(np.arange(len(words)), ways)
    ending_lengths = np.arange(len(ids)) - np.repeat(np.cumsum(ways) - ways, ways)
    stem_ends = ends[ids] - 2 - ending_lengths  # the place of the stem's last character
    return _Splits(
        ids=ids,
        stems=from_start[stem_ends] - from_start[starts][ids],
        endings=from_end[ends - 1][ids] - from_end[stem_ends],
        initials=codes[stem_ends + 1],
    )


def _with_common_endings(splits: _Splits) -> _Splits:
    """Keep the splits whose ending several words have, and number the endings."""
    numbers = _numbered(_shortened(splits.endings))
    is_common = np.bincount(numbers) >= _MIN_ENDING_WORDS
    numbers_of_common = np.cumsum(is_common) - 1
    return splits._replace(endings=numbers_of_common[numbers]).at(np.flatnonzero(is_common[numbers]))


def _by_stem(splits: _Splits) -> _Splits:
    """Sort the splits by stem, and those of one stem by word."""
    return splits.at(stable_order(_shortened(splits.stems)))


def _shortened(hashes: np.ndarray) -> np.ndarray:
    """Return as many of the hashes' top bits as `stable_order` has room for: 44 for 100,000 words."""
    return hashes >> np.uint64(len(hashes).bit_length())


def _numbered(keys: np.ndarray) -> np.ndarray:
    """Return the rank of each key among the distinct ones, as `np.unique` does more slowly."""
    order = stable_order(keys)
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = np.cumsum(_starts_run(keys[order])) - 1
    return numbers


def _starts_run(values: np.ndarray) -> np.ndarray:
    """Return where a value differs from the one before it."""
    is_new = np.ones(len(values), bool)
    is_new[1:] = values[1:] != values[:-1]
    return is_new
