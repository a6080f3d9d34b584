"""Array arithmetic on pairs of neighbouring tokens: hashing their spelling, and joining chosen ones."""

import numpy as np

from .splitting import FIRST_ID, LINE_END

_BASE = 0xD6E8FEB86659FD93


def packed(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    return firsts.astype(np.uint64) << np.uint64(32) | seconds


def join_pairs(
    block: np.ndarray, keys: np.ndarray, phrases: np.ndarray, sides: np.ndarray
) -> tuple[np.ndarray, int]:
    """The block with pairs joined from the left, and how many tokens that used: the last is only looked at."""
    places = np.flatnonzero(sides[0][block[:-1]] & sides[1][block[1:]])
    pairs = packed(block[places], block[places + 1])
    found = keys.searchsorted(pairs) % len(keys)
    is_phrase = keys[found] == pairs
    places, found = places[is_phrase], found[is_phrase]
    # Of overlapping pairs, the first is joined, and then every second one.
    firsts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
    is_joined = (places - firsts) % 2 == 0
    places, found = places[is_joined], found[is_joined]
    block[places], used = phrases[found], max(len(block) - 1, places.max(initial=-2) + 2)
    return np.delete(block[:used], places + 1), int(used)


def token_hashes(words: np.ndarray, word_ends: np.ndarray) -> np.ndarray:
    """For each token, a polynomial of "_" and its bytes, and the power that appends it to another."""
    lengths = np.diff(word_ends, prepend=0)
    hashes = np.tile(np.array([ord("_") + 1, _BASE], np.uint64), (len(lengths), 1))
    hashes[LINE_END], ids = 0, np.arange(FIRST_ID, len(lengths))
    for k in range(lengths.max()):
        ids = ids[lengths[ids] > k]
        hashes[ids] *= np.uint64(_BASE)
        hashes[ids, 0] += words[word_ends[ids] - lengths[ids] + k] + np.uint64(1)
    return hashes


def spelling_hashes(hashes: np.ndarray, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """A hash of each pair's joined spelling."""
    ends = hashes.take(seconds, axis=0)
    joined = hashes[:, 0][firsts] * ends[:, 1] + ends[:, 0]
    return (joined ^ joined >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
