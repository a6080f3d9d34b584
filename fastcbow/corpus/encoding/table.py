"""A growing table that numbers byte strings in the order of their first appearance."""

import numpy as np

from fastcbow.kernels.simd.matrix import aligned_zeros
from fastcbow.kernels.text import splitting
from fastcbow.kernels.text.splitting import FIRST_ID, NEWLINE, PADDING, PLAIN, SEPARATOR

MAX_STRINGS = 2**31


def with_room(array: np.ndarray, length: int) -> np.ndarray:
    """The array, or a copy with zeros added, of at least this length."""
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
        self._longest, self._room = longest, 0

    def look_up(self, table: "StringTable", parts: list[bytes]) -> None:
        """Set `ids`, with holes that `StringTable.complete` fills."""
        self.text = np.frombuffer(bytearray().join([*parts, b" " * PADDING]), np.uint8)
        if self._room < len(self.text):
            self._room = 2 * len(self.text)
            self._edges, self._ids = aligned_zeros((2, self._room), np.uint32)
            self._misses = aligned_zeros((self._room // 2, 3), np.int64)
        results = self._edges, self._ids, self._misses
        count, missed = splitting.look_up(table.arrays, self.text, self._classes, self._longest, *results)
        self.ids, self.misses = self._ids[:count], self._misses[:missed]


class StringTable:
    """Ids below FIRST_ID are reserved, and stand for empty strings."""

    def __init__(self) -> None:
        self.size = FIRST_ID
        text = np.full(FIRST_ID + PADDING, ord("\n"), np.uint8)
        slots, starts = np.zeros((16, 2), np.uint64), np.arange(FIRST_ID + 1, dtype=np.int64)
        self.arrays = splitting.Table(slots, text, starts)

    @property
    def text_bytes(self) -> int:
        return int(self.arrays.starts[self.size])

    def lines(self, first: int = 0) -> np.ndarray:
        """The strings from this id on, each followed by a newline."""
        return self.arrays.text[self.arrays.starts[first] : self.text_bytes]

    def complete(self, splitter: Splitter) -> None:
        """Add the strings that a splitter missed, and give it their ids."""
        self._reserve(len(splitter.misses), len(splitter.text))
        self.size = splitting.insert(self.arrays, self.size, splitter.text, splitter.misses, splitter.ids)

    def _reserve(self, strings: int, text_bytes: int) -> None:
        size = self.size + strings
        if size > MAX_STRINGS:
            raise ValueError(f"the corpus has more than {MAX_STRINGS:,} distinct tokens, which is the limit")
        slots, text, starts = self.arrays
        text, starts = with_room(text, self.text_bytes + text_bytes + PADDING), with_room(starts, size + 1)
        self.arrays = splitting.Table(slots, text, starts)
        if 3 * size > 2 * len(slots):
            self.arrays = self.arrays._replace(slots=aligned_zeros((2 << size.bit_length(), 2), np.uint64))
            # Inserting the table's own text again gives each string its old id.
            edges = starts[FIRST_ID : self.size + 1]
            spans = np.column_stack([np.zeros_like(edges[1:]), edges[:-1], np.diff(edges) - 1])
            splitting.insert(self.arrays, FIRST_ID, text, spans, np.zeros(1, np.uint32))
