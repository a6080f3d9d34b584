"""Where each document of an encoded corpus ends: a file of int64 offsets into its tokens."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from fastcbow.corpus.lexicon import LINE_END

from .token_file import read_into, write_all

_BLOCK = 1 << 20


class CorpusFiles(NamedTuple):
    """The two open, unbuffered files that a corpus is encoded into."""

    tokens: BinaryIO
    document_ends: BinaryIO
    folder: Path  # where they lie, and where temporary files may go


class TokenWriter:
    """Writes token ids without their empty lines, and notes where the documents end."""

    def __init__(self, files: CorpusFiles) -> None:
        self._files = files
        self._length = 0
        self._is_at_line_start = True
        self._announced = bytearray()
        self.words = 0

    def announce(self, ends_document: np.ndarray) -> None:
        """Say for each coming line end whether it ends a document. One that was not announced does."""
        self._announced += ends_document.tobytes()

    def write(self, batch: np.ndarray) -> int:
        """Append these ids, and return how many of them are words."""
        if not len(batch):
            return 0
        line_ends = np.flatnonzero(batch == LINE_END)
        previous_end = -1 if self._is_at_line_start else -2
        is_empty = np.diff(line_ends, prepend=previous_end) == 1
        offsets = self._length + line_ends + 1 - np.cumsum(is_empty)
        kept = np.delete(batch, line_ends[is_empty]) if is_empty.any() else batch

        write_all(self._files.tokens, kept, self._files.folder)
        document_ends = offsets[self._take_announced(len(line_ends))].astype("<i8")
        write_all(self._files.document_ends, document_ends, self._files.folder)

        self._length += len(kept)
        self._is_at_line_start = batch[-1] == LINE_END
        words = len(batch) - len(line_ends)
        self.words += words
        return words

    def _take_announced(self, count: int) -> np.ndarray:
        flags = self._announced[:count].ljust(count, b"\1")
        del self._announced[:count]
        return np.frombuffer(flags, bool)


def blocks_of(file: BinaryIO, dtype: str) -> Iterator[np.ndarray]:
    """A file of numbers from its start, a block at a time. The file may be written to between blocks."""
    start = 0
    while len(block := read_into(np.empty(_BLOCK, dtype), file, start)):
        start += len(block)
        yield block


def _line_ends(tokens: BinaryIO) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each block of tokens: the offset after each line end, and the number of lines up to there."""
    yield np.zeros(1, np.int64), np.zeros(1, np.int64)  # where empty documents at the start end
    offset = 0
    lines = 0
    for block in blocks_of(tokens, "<u4"):
        ends = offset + 1 + np.flatnonzero(block == LINE_END)
        if len(ends):
            yield ends, lines + 1 + np.arange(len(ends))
        offset += len(block)
        lines += len(ends)


def _translate(files: CorpusFiles, tables: Iterator[tuple[np.ndarray, np.ndarray]]) -> None:
    """Replace each document's end by the value that it has in the tables, which come in rising order."""
    file = files.document_ends
    old, new = next(tables)
    for ends in blocks_of(file, "<i8"):
        translated = np.empty_like(ends)
        done = 0
        while True:
            covered = ends.searchsorted(old[-1], "right")
            translated[done:covered] = new[old.searchsorted(ends[done:covered])]
            done = covered
            if done == len(ends):
                break
            old, new = next(tables)
        file.seek(-ends.nbytes, os.SEEK_CUR)
        write_all(file, translated, files.folder)


def count_ends_in_lines(files: CorpusFiles) -> None:
    """Turn the offsets into numbers of lines, which stay right when tokens are joined."""
    _translate(files, _line_ends(files.tokens))


def count_ends_in_tokens(files: CorpusFiles) -> None:
    """Undo `count_ends_in_lines`, for the tokens as they are now."""
    _translate(files, ((lines, offsets) for offsets, lines in _line_ends(files.tokens)))
