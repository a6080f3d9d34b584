"""A growing table that numbers byte strings in the order of their first appearance."""

import dataclasses

import numpy as np

from fastcbow.kernels.simd.matrix import aligned_zeros
from fastcbow.kernels.text import splitting
from fastcbow.kernels.text.splitting import (
    FIRST_ID,
    NEWLINE,
    PADDING,
    PLAIN,
    SEPARATOR,
    Scan,
    Separators,
    Table,
)

MAX_STRINGS = 2**31
_FIRST_SLOTS = 16


def with_room(array: np.ndarray, length: int) -> np.ndarray:
    """Return the array if it has at least this length, and else a longer copy with zeros added."""
    if len(array) >= length:
        return array
    larger = aligned_zeros((max(length, 2 * len(array)),), array.dtype.type)
    larger[: len(array)] = array
    return larger


class Splitter:
    """One thread's buffers for looking up the strings of a text. Only the parts in use take memory."""

    def __init__(self, separators: bytes, longest: int) -> None:
        self._classes = np.full(256, PLAIN, np.uint8)
        self._classes[list(separators)] = SEPARATOR
        self._classes[list(b"\r\n")] = NEWLINE
        self._longest = longest
        self._room = 0

    def look_up(self, table: "StringTable", parts: list[bytes]) -> None:
        """Set `ids` to those of the joined parts' strings, with holes that `StringTable.complete` fills."""
        self.text = np.frombuffer(bytearray().join([*parts, b" " * PADDING]), np.uint8)
        if self._room < len(self.text):
            self._make_room(2 * len(self.text))
        self.scan = Scan(text=self.text, length=len(self.text), ids=self._ids, misses=self._misses)
        count, self.missed = splitting.look_up(table.arrays, self.scan, self._separators)
        self.ids = self._ids[:count]

    def _make_room(self, length: int) -> None:
        self._room = length
        self._ids = aligned_zeros((length,), np.uint32)
        self._misses = aligned_zeros((length // 2, 3), np.int64)
        edges = aligned_zeros((length,), np.uint32)
        self._separators = Separators(classes=self._classes, longest=self._longest, edges=edges)


class StringTable:
    """Ids below FIRST_ID are reserved, and stand for empty strings."""

    def __init__(self) -> None:
        self.size = FIRST_ID
        self.arrays = Table(
            slots=np.zeros((_FIRST_SLOTS, 2), np.uint64),
            last_slot=_FIRST_SLOTS - 1,
            text=np.full(FIRST_ID + PADDING, ord("\n"), np.uint8),
            starts=np.arange(FIRST_ID + 1, dtype=np.int64),
        )

    @property
    def text_bytes(self) -> int:
        return int(self.arrays.starts[self.size])

    def lines(self, first: int = 0) -> np.ndarray:
        """Return the strings from this id on, each followed by a newline."""
        return self.arrays.text[self.arrays.starts[first] : self.text_bytes]

    def complete(self, splitter: Splitter) -> None:
        """Add the strings that a splitter missed, and give it their ids."""
        self._reserve(splitter.missed, len(splitter.text))
        self.size = splitting.insert(self.arrays, self.size, splitter.scan, splitter.missed)

    def _reserve(self, strings: int, text_bytes: int) -> None:
        size = self.size + strings
        if size > MAX_STRINGS:
            raise ValueError(f"the corpus has more than {MAX_STRINGS:,} distinct tokens, which is the limit")
        self.arrays = dataclasses.replace(
            self.arrays,
            text=with_room(self.arrays.text, self.text_bytes + text_bytes + PADDING),
            starts=with_room(self.arrays.starts, size + 1),
        )
        if 3 * size > 2 * len(self.arrays.slots):
            self._rehash(2 << size.bit_length())

    def _rehash(self, slots: int) -> None:
        """Move to so many slots. Inserting the table's own text again gives each string its old id."""
        self.arrays = dataclasses.replace(
            self.arrays, slots=aligned_zeros((slots, 2), np.uint64), last_slot=slots - 1
        )
        edges = self.arrays.starts[FIRST_ID : self.size + 1]
        misses = np.column_stack([np.zeros_like(edges[1:]), edges[:-1], np.diff(edges) - 1])
        own_text = Scan(
            text=self.arrays.text, length=self.text_bytes, ids=np.zeros(1, np.uint32), misses=misses
        )
        splitting.insert(self.arrays, FIRST_ID, own_text, len(misses))
