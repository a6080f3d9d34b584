"""fastText's subwords: a vector for each hash bucket of character n-grams, from which any word gets a vector.

The buckets of a published model take gigabytes, and are mapped from its file. They are therefore visited in
order, and their pages are given back along the way.
"""

import mmap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

_FNV_OFFSET = 2166136261
_FNV_PRIME = np.uint32(16777619)
_BLOCK_NGRAMS = 1 << 22  # about so many are sorted at a time
_CHUNK_BYTES = 1 << 19  # of the rows that are added at a time
_MAPPED_BYTES = 1 << 25  # of the buckets that are in memory at a time
_WORD_BITS = np.uint64(32)


def release_pages(array: np.ndarray) -> None:
    """Give back the memory of an array that is mapped from a file for reading. It is read again when needed."""
    owner: Any = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED") and memoryview(owner).readonly:
        owner.madvise(mmap.MADV_DONTNEED)


def ngram_hashes(
    words: Sequence[bytes | None], min_n: int, max_n: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, for each n, the hash of every n-gram of "<word>" and the index of its word. None has no n-grams.

    As in fastText, n counts UTF-8 characters, "<" and ">" alone are no n-grams, and the hash is 32-bit FNV-1a
    over bytes that are taken as signed.
    """
    marked = [b"" if word is None else b"<%b>" % word for word in words]
    text = np.frombuffer(b"".join([*marked, b"\0"]), np.int8)
    word_ends = np.cumsum([len(word) for word in marked])
    is_continuation = text < -64
    # `at` is the next byte of the n-gram that starts at each character.
    at = np.flatnonzero(~is_continuation[:-1])
    owners = np.searchsorted(word_ends, at, side="right")
    hashes = np.full(len(at), _FNV_OFFSET, np.uint32)
    for n in range(1, max_n + 1):
        is_inside = at < word_ends[owners]
        at = at[is_inside]
        owners = owners[is_inside]
        hashes = hashes[is_inside]
        if not len(at):
            return
        growing = np.arange(len(at))
        while len(growing):  # once for each byte of the next character
            hashes[growing] = (hashes[growing] ^ text[at[growing]].astype(np.uint32)) * _FNV_PRIME
            at[growing] += 1
            growing = growing[is_continuation[at[growing]]]
        if n == 1 and min_n <= 1:
            is_marker = (np.diff(owners, prepend=-1) != 0) | (at == word_ends[owners])
            yield hashes[~is_marker], owners[~is_marker]
        elif n >= min_n:
            yield hashes, owners


class Subwords:
    """The vectors of character n-grams.

    buckets: a row for each bucket.
    min_n, max_n: the shortest and the longest n-grams.
    encoding: that of the text on which the model was trained.
    """

    def __init__(self, buckets: np.ndarray, min_n: int, max_n: int, encoding: str = "utf-8") -> None:
        self.buckets = buckets
        self.min_n = min_n
        self.max_n = max_n
        self.encoding = encoding

    def encoded(self, words: Iterable[str]) -> Iterator[bytes]:
        return (word.encode(self.encoding, "backslashreplace") for word in words)

    def vectors_for(self, words: Sequence[str]) -> np.ndarray:
        """Return, for each unknown word, the mean of its n-grams' vectors, or zeros if it has none."""
        matrix = np.zeros((len(words), self.buckets.shape[1]), np.float32)
        self._average(matrix, self.encoded(words), own_rows=0)
        return matrix

    def blend_into(self, matrix: np.ndarray, words: Iterable[bytes | None]) -> None:
        """Replace each known word's own row with the mean of that row and its n-grams' vectors."""
        self._average(matrix, words, own_rows=1)

    def _average(self, matrix: np.ndarray, words: Iterable[bytes | None], own_rows: int) -> None:
        if not len(self.buckets) or self.max_n < max(self.min_n, 1):
            return
        start = 0
        for block in self._blocks(words):
            rows = matrix[start : start + len(block)]
            counts = self._add_ngrams(rows, block)
            rows /= np.maximum(counts + own_rows, 1).astype(np.float32)[:, None]
            start += len(block)

    def _blocks(self, words: Iterable[bytes | None]) -> Iterator[list[bytes | None]]:
        # Hashing needs more memory for each byte than sorting does for each n-gram.
        most_bytes = _BLOCK_NGRAMS // max(self.max_n - self.min_n + 1, 4)
        block: list[bytes | None] = []
        size = 0
        for word in words:
            block.append(word)
            size += len(word or b"") + 2
            if size >= most_bytes:
                yield block
                block = []
                size = 0
        if block:
            yield block

    def _add_ngrams(self, sums: np.ndarray, words: Sequence[bytes | None]) -> np.ndarray:
        """Add the vectors of each word's n-grams to its row, and return how many each word has."""
        counts = np.zeros(len(words), np.int64)
        parts = [np.zeros(0, np.uint64)]
        for hashes, owners in ngram_hashes(words, self.min_n, self.max_n):
            counts += np.bincount(owners, minlength=len(words))
            buckets = (hashes % np.uint32(len(self.buckets))).astype(np.uint64)
            parts.append(buckets << _WORD_BITS | owners.astype(np.uint64))
        pairs = np.concatenate(parts)  # the bucket in the high half, and the word in the low one
        del parts
        pairs.sort()

        row_bytes = self.buckets.shape[1] * self.buckets.itemsize
        first_buckets = np.arange(0, len(self.buckets), max(1, _MAPPED_BYTES // row_bytes), dtype=np.uint64)
        chunk = max(1, _CHUNK_BYTES // row_bytes)
        for stretch in np.split(pairs, pairs.searchsorted(first_buckets[1:] << _WORD_BITS)):
            for start in range(0, len(stretch), chunk):
                self._add_pairs(sums, stretch[start : start + chunk])
            if len(stretch):
                release_pages(self.buckets)
        return counts

    def _add_pairs(self, sums: np.ndarray, pairs: np.ndarray) -> None:
        # As bytes, since the rows in a file need not be aligned.
        stored = self.buckets.view(np.uint8)
        while len(pairs):  # `+=` adds only once to a row, so a word that recurs waits for the next turn
            owners, places = np.unique(pairs.astype(np.uint32), return_index=True)
            sums[owners] += stored[pairs[places] >> _WORD_BITS].view(self.buckets.dtype)
            pairs = np.delete(pairs, places)
