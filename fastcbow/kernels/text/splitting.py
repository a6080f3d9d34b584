"""Splitting bytes at separators, and numbering the strings between them in a hash table.

Texts end with PADDING separator bytes, so that eight bytes can be read from anywhere in a string.
`text` and the 256 `classes` are uint8. Ids, `edges` and tokens are uint32 vectors, with room for one per byte of text.
`misses` is int64, strings x 3. Counts and `starts` are int64, by id.
"""

from typing import NamedTuple

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline
from fastcbow.kernels.simd.scalars import eight_bytes, fetch_and_add, larger, prefetch_element, smaller

LINE_END, OVERLONG, FIRST_ID = 0, 1, 2
PADDING = 16
PLAIN, SEPARATOR, NEWLINE = 0, 1, 3  # classes of bytes; the low bit means "separates"
_IN_SLOT = 11  # a slot holds this many of a string's bytes, so most lookups touch one cache line
_AHEAD = 16  # strings between asking for a slot and using it
_MULTIPLIER = 0x9E3779B97F4A7C15


class Table(NamedTuple):
    slots: np.ndarray  # uint64, 2^k x 2: eight bytes; then three more, the length and the id
    text: np.ndarray  # uint8: the strings in order, each followed by a newline
    starts: np.ndarray  # int64: where each id's string starts, and where the next will


@inline
def mix(bits: np.uint64) -> np.uint64:
    product = bits * u64(_MULTIPLIER)
    return product ^ (product >> u64(32))


@inline
def _head(text: np.ndarray, at: int, length: int) -> np.uint64:
    """Up to eight bytes."""
    return eight_bytes(text, at) & (~u64(0) >> u64(64 - 8 * smaller(length, 8)))


@inline
def _is_stored_as(table: Table, number: int, text: np.ndarray, start: int, length: int) -> bool:
    stored = table.starts[number]
    if table.starts[number + u64(1)] - stored - 1 != length:
        return False
    for k in range(8, length, 8):
        if _head(text, start + k, length - k) != _head(table.text, stored + k, length - k):
            return False
    return True


@inline
def _key(table: Table, text: np.ndarray, start: int, length: int) -> tuple[int, np.uint64, np.uint64]:
    """The first slot to try for a string, and what its slot holds of it."""
    head = _head(text, start, length)
    tail = eight_bytes(text, start + 8) & ((u64(1) << u64(8 * smaller(larger(length - 8, 0), 3))) - u64(1))
    tail |= u64(smaller(length, 255) << 24)
    bits = mix(head) + tail
    for k in range(_IN_SLOT, length, 8):
        bits = mix(bits) + _head(text, start + k, length - k)
    return mix(bits) & u64(len(table.slots) - 1), head, tail


@inline
def _find(table: Table, text: np.ndarray, start: int, length: int) -> tuple[int, int, np.uint64, np.uint64]:
    """The string's id or 0, the slot where it is or belongs, and its key."""
    slot, head, tail = _key(table, text, start, length)
    while True:
        entry = table.slots[slot, 1]
        number = entry >> u64(32)
        same_key = (table.slots[slot, 0] == head) & (entry & u64(0xFFFFFFFF) == tail)
        if same_key and (length <= _IN_SLOT or _is_stored_as(table, number, text, start, length)):
            break
        if number == 0:
            break
        slot = (slot + u64(1)) & u64(len(table.slots) - 1)
    return number, slot, head, tail


def _look_up(
    table: Table,
    text: np.ndarray,
    classes: np.ndarray,
    longest: int,
    edges: np.ndarray,
    ids: np.ndarray,
    misses: np.ndarray,
) -> tuple[int, int]:
    """Write the ids of the text's strings and line ends. The table is only read, so threads can share it.

    A string that it lacks gets a row of `misses`: its place in `ids`, its start and its length.
    """
    # Finding all edges first takes no branch that depends on the text.
    found, before = 0, 1
    for at in range(len(text)):
        separates = classes[text[at]] & 1
        edges[u64(found)] = at
        found += separates ^ before
        before = separates
    edges[found] = len(text)

    count, missed, stop = 0, 0, 0
    for edge in range(0, found + 1, 2):
        start = i64(edges[u64(edge)])
        while stop < start:
            ids[u64(count)] = LINE_END
            count += classes[text[u64(stop)]] >> 1
            stop += 1
        if edge == found:
            break
        stop = i64(edges[u64(edge + 1)])
        if edge + 2 * _AHEAD < found:
            later, later_stop = i64(edges[u64(edge + 2 * _AHEAD)]), i64(edges[u64(edge + 2 * _AHEAD + 1)])
            prefetch_element(table.slots, 2 * _key(table, text, later, later_stop - later)[0])
        number = u64(OVERLONG) if stop - start > longest else _find(table, text, start, stop - start)[0]
        if number == 0:
            misses[missed, 0], misses[missed, 1], misses[missed, 2] = count, start, stop - start
            missed += 1
        ids[u64(count)] = number
        count += 1
    return count, missed


def _insert(table: Table, size: int, text: np.ndarray, misses: np.ndarray, ids: np.ndarray) -> int:
    """Give ids to the missed strings, in order, and return the table's new size."""
    for miss in range(len(misses)):
        later = smaller(miss + _AHEAD, len(misses) - 1)
        prefetch_element(table.slots, 2 * _key(table, text, misses[later, 1], misses[later, 2])[0])
        start, length = misses[miss, 1], misses[miss, 2]
        number, slot, head, tail = _find(table, text, start, length)
        if number == 0:
            number, stored = u64(size), table.starts[size]
            table.slots[slot, 0], table.slots[slot, 1] = head, tail | (number << u64(32))
            for k in range(length):
                table.text[u64(stored + k)] = text[u64(start + k)]
            table.text[stored + length] = 10
            size += 1
            table.starts[size] = stored + length + 1
        ids[misses[miss, 0]] = number
    return size


def _expand(
    pieces: np.ndarray,
    starts: np.ndarray,
    expansions: np.ndarray,
    tokens: np.ndarray,
    own_counts: np.ndarray,
    shared_counts: np.ndarray,
    keeps_empty_lines: bool,
) -> int:
    """Write and count each piece's tokens, and return how many.

    Frequent tokens appear early and so have low ids: each thread counts those by itself.
    """
    count, previous = 0, OVERLONG
    for place in range(len(pieces)):
        piece = pieces[place]
        prefetch_element(starts, pieces[u64(smaller(place + 2 * _AHEAD, len(pieces) - 1))])
        prefetch_element(expansions, starts[pieces[u64(smaller(place + _AHEAD, len(pieces) - 1))]])
        for k in range(starts[piece], starts[piece + u64(1)]):
            token = i64(expansions[u64(k)])
            tokens[u64(count)] = token
            count += ((token | previous) != LINE_END) | keeps_empty_lines
            previous = token
            if token < len(own_counts):
                own_counts[u64(token)] += 1
            else:
                fetch_and_add(shared_counts, token, 1)
    return count


look_up = Kernel(_look_up, vectorize=False)
insert = Kernel(_insert, vectorize=False)
expand = Kernel(_expand, vectorize=False)
