"""Corpora in text files."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from fastcbow.system.files import PathLike, reading

MAX_WORDS_IN_BATCH = 10_000
_CHUNK_BYTES = 1 << 16


class LineSentence:
    """The sentences of a UTF-8 file: one on each line, with white space between its words.

    Each pass reads the file anew, and gives a list of strings for each line that has any.

    source: a path or a URL, which may be compressed, or an open file that can seek.
    max_sentence_length: a line with more words gives several sentences.
    limit: read only so many lines.
    """

    def __init__(
        self,
        source: PathLike | IO[Any],
        max_sentence_length: int = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
    ) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit

    def __iter__(self) -> Iterator[list[str]]:
        if isinstance(self.source, str | os.PathLike):
            with reading(self.source) as file:
                yield from self._sentences_of(file)
        else:
            self.source.seek(0)
            yield from self._sentences_of(self.source)

    def _sentences_of(self, lines: Iterable[str | bytes]) -> Iterator[list[str]]:
        for number, line in enumerate(itertools.islice(lines, self.limit), 1):
            try:
                words = (line if isinstance(line, str) else line.decode()).split()
            except UnicodeDecodeError as error:
                error.add_note(
                    f"Line {number:,} is not UTF-8; save the file as UTF-8, or open it with its encoding."
                )
                raise
            for start in range(0, len(words), self.max_sentence_length):
                yield words[start : start + self.max_sentence_length]


class PathLineSentences:
    """The sentences of all files in a folder, in the order of their names. Its subfolders are left out.

    source: the folder, or a single file. Anything else raises a ValueError.
    max_sentence_length, limit: as for `LineSentence`, and for each file.
    """

    def __init__(
        self, source: PathLike, max_sentence_length: int = MAX_WORDS_IN_BATCH, limit: int | None = None
    ) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit
        path = Path(source)
        if not path.exists():
            raise ValueError(f"{source} is neither a file nor a folder")
        candidates = path.iterdir() if path.is_dir() else [path]
        self.input_files = sorted(str(file) for file in candidates if not file.is_dir())

    def __iter__(self) -> Iterator[list[str]]:
        for name in self.input_files:
            yield from LineSentence(name, self.max_sentence_length, self.limit)


class Text8Corpus:
    """The words of a UTF-8 file that has no sentences, such as text8, in lists of equal length.

    fname: a path or a URL, which may be compressed. Line ends count as spaces.
    max_sentence_length: the words in each list but the last.
    """

    def __init__(self, fname: PathLike, max_sentence_length: int = MAX_WORDS_IN_BATCH) -> None:
        self.fname = fname
        self.max_sentence_length = max_sentence_length

    def __iter__(self) -> Iterator[list[str]]:
        with reading(self.fname) as file:
            words = itertools.chain.from_iterable(_words_by_chunk(file))
            while sentence := list(itertools.islice(words, self.max_sentence_length)):
                yield sentence


def _words_by_chunk(file: IO[bytes]) -> Iterator[list[str]]:
    """Yield a file's words without holding a whole line, which may be all of the file."""
    unfinished = b""
    while chunk := file.read(_CHUNK_BYTES):
        pieces = (unfinished + chunk).split()
        unfinished = b"" if chunk[-1:].isspace() else pieces.pop()
        yield b" ".join(pieces).decode().split()
    yield unfinished.decode().split()
