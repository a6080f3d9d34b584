"""Splitting bytes at separators, and numbering the strings between them in a hash table.

Texts end with PADDING separator bytes, so that eight bytes can be read from anywhere in a string.
"""

from typing import NamedTuple

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline
from fastcbow.kernels.simd.scalars import eight_bytes, fetch_and_add, larger, prefetch_element, smaller
from fastcbow.kernels.structs import Struct

# Token ids with a meaning of their own, as in corpus/lexicon.py.
LINE_END = 0
OVERLONG = 1
FIRST_ID = 2
# Classes of bytes. The low bit means "separates", and the next one "ends a line".
PLAIN = 0
SEPARATOR = 1
NEWLINE = 3

PADDING = 16
_IN_SLOT = 11  # a slot holds this many of a string's bytes, so most lookups touch one cache line
_AHEAD = 16  # strings between asking for a slot and using it
_MULTIPLIER = 0x9E3779B97F4A7C15
_LINE_FEED = ord("\n")


@inline
def mix(bits: np.uint64) -> np.uint64:
    """Return a hash of 64 bits."""
    product = bits * u64(_MULTIPLIER)
    return product ^ (product >> u64(32))


@inline
def _head(text: np.ndarray, at: int, length: int) -> np.uint64:
    """Return the first bytes of a string, up to eight, as a number."""
    return eight_bytes(text, at) & (~u64(0) >> u64(64 - 8 * smaller(length, 8)))


class Key(NamedTuple):
    """What a slot holds of a string, and the first slot to try for it."""

    head: np.uint64  # eight bytes
    tail: np.uint64  # three more, and the length
    slot: int


class Table(Struct):
    """A hash table with open addressing, from strings to their ids."""

    slots: np.ndarray  # uint64 (2^k, 2): a key's head, and then its tail with the id in the upper half
    last_slot: int  # 2^k - 1
    text: np.ndarray  # uint8: the strings in the order of their ids, each followed by a newline
    starts: np.ndarray  # int64: where each id's string starts, and where the next will

    def key_of(self, text: np.ndarray, start: int, length: int) -> Key:
        head = _head(text, start, length)
        tail_bits = 8 * smaller(larger(length - 8, 0), _IN_SLOT - 8)
        tail = eight_bytes(text, start + 8) & u64((1 << tail_bits) - 1) | u64(smaller(length, 255) << 24)
        bits = mix(head) + tail
        for k in range(_IN_SLOT, length, 8):
            bits = mix(bits) + _head(text, start + k, length - k)
        return Key(head, tail, i64(mix(bits)) & self.last_slot)

    def find(self, key: Key, text: np.ndarray, start: int, length: int) -> int:
        """Return the slot that holds a string, or the empty one where it belongs."""
        slot = key.slot
        while True:
            number = self.id_in(slot)
            has_tail = self.slots[2 * slot + 1] & u64(0xFFFFFFFF) == key.tail
            has_key = (self.slots[2 * slot] == key.head) & has_tail
            if has_key and (length <= _IN_SLOT or self.spells(number, text, start, length)):
                return slot
            if number == 0:
                return slot
            slot = (slot + 1) & self.last_slot

    def id_in(self, slot: int) -> int:
        """Return the id in a slot, or 0 if it is empty."""
        return i64(self.slots[2 * slot + 1] >> u64(32))

    def spells(self, number: int, text: np.ndarray, start: int, length: int) -> bool:
        """Return whether an id's string is this one, given that their first eight bytes are the same."""
        stored = self.starts[number]
        if self.starts[number + 1] - stored - 1 != length:
            return False
        for k in range(8, length, 8):
            if _head(text, start + k, length - k) != _head(self.text, stored + k, length - k):
                return False
        return True


class Scan(Struct):
    """A text, and room for what is found in it."""

    text: np.ndarray  # uint8 (length,)
    length: int
    ids: np.ndarray  # uint32 (length,): of its strings and line ends
    misses: (
        np.ndarray
    )  # int64 (length / 2, 3): for a string that the table lacks, its place in `ids`, start and length


class Separators(Struct):
    """How a text is split."""

    classes: np.ndarray  # uint8 (256,): of each byte
    longest: int  # a longer string is OVERLONG
    edges: np.ndarray  # uint32: room for where each string of a text starts and stops


def _look_up(table: Table, scan: Scan, separators: Separators) -> tuple[int, int]:
    """Fill a scan's `ids` and `misses`, and return how many each has. Threads can share the table."""
    text = scan.text
    edges = separators.edges
    # Finding all edges first takes no branch that depends on the text.
    found = 0
    before = 1
    for at in range(scan.length):
        separates = separators.classes[text[at]] & 1
        edges[found] = at
        found += separates ^ before
        before = separates
    edges[found] = scan.length

    count = 0
    missed = 0
    stop = 0
    for edge in range(0, found + 1, 2):
        start = i64(edges[edge])
        while stop < start:  # the separators before the string, of which the line ends stay
            scan.ids[count] = LINE_END
            count += separators.classes[text[stop]] >> 1
            stop += 1
        if edge == found:
            break
        stop = i64(edges[edge + 1])
        later = edge + 2 * _AHEAD
        if later < found:
            later_start = i64(edges[later])
            later_key = table.key_of(text, later_start, edges[later + 1] - later_start)
            prefetch_element(table.slots, 2 * later_key.slot)

        length = stop - start
        number = OVERLONG
        if length <= separators.longest:
            number = table.id_in(table.find(table.key_of(text, start, length), text, start, length))
        if number == 0:
            scan.misses[3 * missed] = count
            scan.misses[3 * missed + 1] = start
            scan.misses[3 * missed + 2] = length
            missed += 1
        scan.ids[count] = number
        count += 1
    return count, missed


def _insert(table: Table, size: int, scan: Scan, missed: int) -> int:
    """Give ids to a scan's missed strings, in order, and return the table's new size."""
    text = scan.text
    misses = scan.misses
    for miss in range(missed):
        later = smaller(miss + _AHEAD, missed - 1)
        later_key = table.key_of(text, misses[3 * later + 1], misses[3 * later + 2])
        prefetch_element(table.slots, 2 * later_key.slot)

        start = misses[3 * miss + 1]
        length = misses[3 * miss + 2]
        key = table.key_of(text, start, length)
        slot = table.find(key, text, start, length)
        if table.id_in(slot) == 0:
            table.slots[2 * slot] = key.head
            table.slots[2 * slot + 1] = key.tail | u64(size << 32)
            stored = table.starts[size]
            for k in range(length):
                table.text[stored + k] = text[start + k]
            table.text[stored + length] = _LINE_FEED
            size += 1
            table.starts[size] = stored + length + 1
        scan.ids[misses[3 * miss]] = table.id_in(slot)
    return size


class Expansion(Struct):
    """Pieces of text, the tokens that each stands for, and where to write and count those."""

    pieces: np.ndarray  # uint32 (length,): ids
    length: int
    starts: np.ndarray  # int64: piece p stands for expansions[starts[p] : starts[p + 1]]
    expansions: np.ndarray  # uint32: token ids
    tokens: np.ndarray  # uint32: room for the result
    # int64, by token id. Frequent tokens appear early and so have low ids: each thread counts those by itself.
    own_counts: np.ndarray
    own_ids: int
    shared_counts: np.ndarray
    keeps_empty_lines: bool


def _expand(work: Expansion) -> int:
    """Write and count each piece's tokens, and return how many."""
    pieces = work.pieces
    starts = work.starts
    last = work.length - 1
    count = 0
    previous = OVERLONG
    for place in range(work.length):
        prefetch_element(starts, pieces[smaller(place + 2 * _AHEAD, last)])
        prefetch_element(work.expansions, starts[pieces[smaller(place + _AHEAD, last)]])
        piece = i64(pieces[place])
        for k in range(starts[piece], starts[piece + 1]):
            token = i64(work.expansions[k])
            work.tokens[count] = token
            count += ((token | previous) != LINE_END) | work.keeps_empty_lines
            previous = token
            if token < work.own_ids:
                work.own_counts[token] += 1
            else:
                fetch_and_add(work.shared_counts, token, 1)
    return count


look_up = Kernel(_look_up, vectorize=False)
insert = Kernel(_insert, vectorize=False)
expand = Kernel(_expand, vectorize=False)
