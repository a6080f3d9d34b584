"""Counting pairs of neighbouring tokens, and joining chosen ones.

A pair is one uint64, the first id above the second; tokens and ids are uint32. Pairs are counted by their joined
spelling, so "new_york city", "new york_city" and the token "new_york_city" add up. A single token is the pair
(LINE_END, token).

`hashes` is uint64, tokens x 2, as `hash_tokens` fills it. `slots` is a hash table of uint64 with 2^k rows, whose
columns are PAIR, VALUE and, for counting, SPELLING. A row is free while its pair is 0.
"""

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline
from fastcbow.kernels.simd.scalars import prefetch_element, smaller

from .splitting import FIRST_ID, LINE_END, mix

PAIR, VALUE, SPELLING = range(3)
FULL = -1
_BASE = 0xD6E8FEB86659FD93
_UNDERSCORE = ord("_")
_AHEAD = 16  # tokens between asking for memory and using it


@inline
def _pair(first: int, second: int) -> np.uint64:
    return u64(first) << u64(32) | u64(second)


@inline
def _first(pair: np.uint64) -> np.uint64:
    return pair >> u64(32)


@inline
def _second(pair: np.uint64) -> np.uint64:
    return pair & u64(0xFFFFFFFF)


@inline
def _spelling(hashes: np.ndarray, pair: np.uint64) -> np.uint64:
    """Return the hash of the two tokens' bytes with "_" between them."""
    second = _second(pair)
    return mix(mix(hashes[_first(pair), 0] * hashes[second, 1] + hashes[second, 0]))


@inline
def _slot_of(slots: np.ndarray, start: np.uint64, pair: np.uint64) -> np.uint64:
    """Return the slot that holds the pair, or the free one where it belongs. The search begins at the hash `start`."""
    mask = u64(len(slots) - 1)
    slot = start & mask
    while (slots[slot, PAIR] != pair) & (slots[slot, PAIR] != 0):
        slot = (slot + u64(1)) & mask
    return slot


@Kernel
def hash_tokens(words: np.ndarray, word_ends: np.ndarray, hashes: np.ndarray) -> None:
    """Give each token of a lexicon a polynomial of "_" and its bytes, and the power that appends it to another."""
    for token in range(FIRST_ID, len(word_ends)):
        value = u64(_UNDERSCORE + 1)
        power = u64(_BASE)
        for at in range(word_ends[token - 1], word_ends[token]):
            value = value * u64(_BASE) + u64(words[at]) + u64(1)
            power *= u64(_BASE)
        hashes[token, 0] = value
        hashes[token, 1] = power


@Kernel
def sort_into_buckets(
    firsts: np.ndarray,
    seconds: np.ndarray,
    lowest_first: int,
    hashes: np.ndarray,
    buckets: np.ndarray,
    ends: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Write the pairs of `firsts` and `seconds` to `pairs`, sorted into buckets by their spelling.

    `ends` comes as int64 zeros, and then says where each bucket ends. Its last bucket takes what is no pair, as
    across a line end. `buckets` is uint16, and only room to work in.
    """
    count = u64(len(ends) - 1)
    for at in range(len(firsts)):
        prefetch_element(hashes, 2 * i64(seconds[u64(smaller(at + _AHEAD, len(firsts) - 1))]))
        spelling = _spelling(hashes, _pair(firsts[at], seconds[at]))
        is_pair = (firsts[at] >= lowest_first) & (seconds[at] >= FIRST_ID)
        bucket = (spelling >> u64(32)) * count >> u64(32) if is_pair else count
        buckets[at] = bucket
        ends[bucket] += 1
    start = 0
    for number in range(len(ends)):
        size = ends[number]
        ends[number] = start
        start += size
    for at in range(len(firsts)):
        place = ends[buckets[at]]
        prefetch_element(pairs, place + _AHEAD)
        pairs[u64(place)] = _pair(firsts[at], seconds[at])
        ends[buckets[at]] = place + 1


@Kernel
def count_pairs(
    pairs: np.ndarray, hashes: np.ndarray, counts: np.ndarray, slots: np.ndarray, used: np.ndarray, size: int
) -> int:
    """Add the pairs to their slots' values. A single token adds its number in `counts`.

    `used[:size]` lists the slots that are taken. Returns the new size, or FULL if `used` has no more room.
    """
    for at in range(len(pairs)):
        later = pairs[u64(smaller(at + _AHEAD, len(pairs) - 1))]
        prefetch_element(hashes, 2 * i64(_first(later)))
        prefetch_element(hashes, 2 * i64(_second(later)))
        pair = pairs[at]
        spelling = _spelling(hashes, pair)
        slot = _slot_of(slots, spelling, pair)
        used[u64(size)] = slot
        size += slots[slot, PAIR] == 0
        if size == len(used):
            return FULL
        slots[slot, PAIR] = pair
        slots[slot, SPELLING] = spelling
        slots[slot, VALUE] += u64(counts[pair]) if _first(pair) == LINE_END else u64(1)
    return size


@Kernel
def take_counts(
    slots: np.ndarray, used: np.ndarray, min_count: int, token_counts: np.ndarray, frequent: np.ndarray
) -> tuple[int, int]:
    """Add up the counts of each spelling, and free the `used` slots.

    A single token's total goes to `token_counts`. A pair above `min_count` gets a row of `frequent`: its first id,
    its second and its total. Returns the number of distinct spellings, and that of those rows.
    """
    spellings = 0
    rows = 0
    mask = u64(len(slots) - 1)
    for own in used:
        pair = slots[own, PAIR]
        spelling = slots[own, SPELLING]
        # Pairs of one spelling start their search at one slot, so all lie between it and the next free one.
        slot = spelling & mask
        total = 0
        last = own
        while slots[slot, PAIR] != 0:
            if slots[slot, SPELLING] == spelling:
                total += i64(slots[slot, VALUE])
                last = slot
            slot = (slot + u64(1)) & mask
        spellings += last == own
        if _first(pair) == LINE_END:
            token_counts[pair] = total
        elif total > min_count:
            frequent[rows, 0] = _first(pair)
            frequent[rows, 1] = _second(pair)
            frequent[rows, 2] = total
            rows += 1
    for own in used:
        slots[own, PAIR] = 0
        slots[own, VALUE] = 0
    return spellings, rows


@Kernel
def enter_phrases(phrases: np.ndarray, slots: np.ndarray) -> None:
    """Fill the slots for `join_pairs`. `phrases` has rows of the first id, the second and their phrase's."""
    for row in range(len(phrases)):
        pair = _pair(phrases[row, 0], phrases[row, 1])
        slot = _slot_of(slots, mix(pair), pair)
        slots[slot, PAIR] = pair
        slots[slot, VALUE] = phrases[row, 2]


@Kernel
def join_pairs(
    tokens: np.ndarray, slots: np.ndarray, new_ids: np.ndarray, counts: np.ndarray, size: int
) -> tuple[int, int, int]:
    """Join phrases from the left, in place, and give ids anew in order of appearance.

    The last token is only looked at. `new_ids` and `counts` go by the old ids, and `size` new ones are in use.
    Returns the number of tokens read, that of those written, and the new size.
    """
    read = 0
    written = 0
    while read < len(tokens) - 1:
        later = u64(smaller(read + _AHEAD, len(tokens) - 2))
        prefetch_element(slots, 2 * (mix(_pair(tokens[later], tokens[later + u64(1)])) & u64(len(slots) - 1)))
        prefetch_element(new_ids, tokens[later])
        prefetch_element(counts, tokens[later])

        pair = _pair(tokens[u64(read)], tokens[u64(read + 1)])
        phrase = slots[_slot_of(slots, mix(pair), pair), VALUE]
        token = phrase if phrase else _first(pair)
        if (new_ids[token] == LINE_END) & (token != LINE_END):
            new_ids[token] = size
            size += 1
        tokens[u64(written)] = new_ids[token]
        counts[token] += 1
        read += 1 + (phrase != 0)
        written += 1
    return read, written, size
