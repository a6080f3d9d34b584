"""Counting pairs of neighbouring tokens, and joining chosen ones.

A pair is one uint64: the first id above the second. Pairs are counted by their joined spelling, as gensim's are, so
"new_york city", "new york_city" and the token "new_york_city" add up. A single token is the pair (LINE_END, token).

`hashes` is uint64, token ids x 2. `slots` is a hash table of uint64, 2^k x 3 for counting and 2^k x 2 for joining, and
`frequent` has its first two columns. The rest are vectors; counts and `renumbered` go by token id.
"""

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline
from fastcbow.kernels.simd.scalars import prefetch_element

from .splitting import FIRST_ID, LINE_END, mix

PAIR, VALUE, SPELLING = range(3)  # the columns of a slot, which is free while its pair is 0
_BASE = 0xD6E8FEB86659FD93
_UNDERSCORE = 95
_AHEAD = 16


@inline
def _pair(first: int, second: int) -> np.uint64:
    return u64(first) << u64(32) | u64(second)


@inline
def _spelling(hashes: np.ndarray, pair: np.uint64) -> np.uint64:
    first, second = pair >> u64(32), pair & u64(0xFFFFFFFF)
    return mix(mix(hashes[first, 0] * hashes[second, 1] + hashes[second, 0]))


@inline
def _slot_of(slots: np.ndarray, start: np.uint64, pair: np.uint64) -> np.uint64:
    """Where the pair is, or belongs."""
    slot = start & u64(len(slots) - 1)
    while (slots[slot, PAIR] != pair) & (slots[slot, PAIR] != 0):
        slot = (slot + u64(1)) & u64(len(slots) - 1)
    return slot


def _hash_tokens(words: np.ndarray, word_ends: np.ndarray, hashes: np.ndarray) -> None:
    """A polynomial of "_" and each token's bytes, and the power that appends it to another."""
    for token in range(FIRST_ID, len(word_ends)):
        value, power = u64(_UNDERSCORE + 1), u64(_BASE)
        for at in range(word_ends[token - 1], word_ends[token]):
            value, power = value * u64(_BASE) + u64(words[at]) + u64(1), power * u64(_BASE)
        hashes[token, 0], hashes[token, 1] = value, power


def _distribute(
    firsts: np.ndarray,
    seconds: np.ndarray,
    lowest_first: int,
    hashes: np.ndarray,
    buckets: np.ndarray,
    ends: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Sort pairs into buckets by their spelling. What is no pair goes to one more bucket, the last of `ends`."""
    count = u64(len(ends) - 1)
    for at in range(len(firsts)):
        prefetch_element(hashes, 2 * i64(seconds[min(at + _AHEAD, len(firsts) - 1)]))
        bucket = (_spelling(hashes, _pair(firsts[at], seconds[at])) >> u64(32)) * count >> u64(32)
        buckets[at] = bucket if (firsts[at] >= lowest_first) & (seconds[at] >= FIRST_ID) else count
        ends[buckets[at]] += 1
    start = 0
    for bucket in range(len(ends)):
        start, ends[bucket] = start + ends[bucket], start
    for at in range(len(firsts)):
        pairs[u64(ends[buckets[at]])] = _pair(firsts[at], seconds[at])
        ends[buckets[at]] += 1


def _count_pairs(
    pairs: np.ndarray, hashes: np.ndarray, counts: np.ndarray, slots: np.ndarray, used: np.ndarray, size: int
) -> int:
    """Count the pairs in, and list the slots that they take. Returns how many are taken, or -1 for too many."""
    for at in range(len(pairs)):
        pair, later = pairs[at], pairs[min(at + _AHEAD, len(pairs) - 1)]
        prefetch_element(hashes, 2 * i64(later >> u64(32)))
        prefetch_element(hashes, 2 * i64(later & u64(0xFFFFFFFF)))
        spelling = _spelling(hashes, pair)
        slot = _slot_of(slots, spelling, pair)
        used[size] = slot
        size += slots[slot, PAIR] == 0
        if size == len(used):
            return -1
        slots[slot, PAIR], slots[slot, SPELLING] = pair, spelling
        slots[slot, VALUE] += u64(counts[pair]) if pair >> u64(32) == LINE_END else u64(1)
    return size


def _collect_frequent(
    slots: np.ndarray, used: np.ndarray, min_count: int, token_counts: np.ndarray, frequent: np.ndarray
) -> tuple[int, int]:
    """Empty the slots into the tokens' counts and the rows of `frequent`. Returns the spellings and those rows."""
    spellings, found, last = 0, 0, u64(len(slots) - 1)
    for own in used:
        pair, spelling = slots[own, PAIR], slots[own, SPELLING]
        # Pairs of one spelling start their search at one slot, so all lie between it and the next free one.
        slot, total, latest = spelling & last, u64(0), u64(own)
        while slots[slot, PAIR] != 0:
            if slots[slot, SPELLING] == spelling:
                total, latest = total + slots[slot, VALUE], slot
            slot = (slot + u64(1)) & last
        spellings += latest == own
        if pair >> u64(32) == LINE_END:
            token_counts[pair] = total
        elif i64(total) > min_count:
            frequent[found, PAIR], frequent[found, VALUE] = pair, total
            found += 1
    for own in used:
        slots[own, PAIR], slots[own, VALUE] = 0, 0
    return spellings, found


def _insert_pairs(firsts: np.ndarray, seconds: np.ndarray, joined: np.ndarray, slots: np.ndarray) -> None:
    for at in range(len(joined)):
        pair = _pair(firsts[at], seconds[at])
        slot = _slot_of(slots, mix(pair), pair)
        slots[slot, PAIR], slots[slot, VALUE] = pair, joined[at]


def _join(
    tokens: np.ndarray, slots: np.ndarray, renumbered: np.ndarray, counts: np.ndarray, size: int
) -> tuple[int, int, int]:
    """Join pairs from the left, in place, and give ids anew in order of appearance. The last token is only looked at.

    `counts` goes by the old ids. Returns how many tokens were read and written, and how many new ids there are now.
    """
    read, written = 0, 0
    while read < len(tokens) - 1:
        later = u64(min(read + _AHEAD, len(tokens) - 2))
        prefetch_element(slots, 2 * (mix(_pair(tokens[later], tokens[later + u64(1)])) & u64(len(slots) - 1)))
        prefetch_element(renumbered, tokens[later])
        prefetch_element(counts, tokens[later])
        pair = _pair(tokens[u64(read)], tokens[u64(read + 1)])
        joined = slots[_slot_of(slots, mix(pair), pair), VALUE]
        token = joined if joined else pair >> u64(32)
        if (renumbered[token] == LINE_END) & (token != LINE_END):
            renumbered[token] = size
            size += 1
        tokens[u64(written)] = renumbered[token]
        counts[token] += 1
        read += 1 + (joined != 0)
        written += 1
    return read, written, size


hash_tokens, distribute, count_pairs = Kernel(_hash_tokens), Kernel(_distribute), Kernel(_count_pairs)
collect_frequent, insert_pairs, join = Kernel(_collect_frequent), Kernel(_insert_pairs), Kernel(_join)
