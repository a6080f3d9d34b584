"""What every reader of vector files shares: its options, its result, and the gathering of checked rows."""

import codecs
import dataclasses
import operator
import warnings
from collections.abc import Callable, Container
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from fastcbow.system.machine import usable_memory
from fastcbow.vectors.subwords import Subwords
from fastcbow.vectors.words import repeated_rows

MAX_VECTOR_SIZE = 1_000_000
MAX_ROW_BYTES = 32 * MAX_VECTOR_SIZE
_NEAR_MISS_BYTES = 1 << 20


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    """How to read a vector file. The first four are the arguments of `Vectors.load`."""

    binary: bool | None = None
    limit: int | None = None
    encoding: str = "utf-8"
    errors: str = "strict"
    dtype: DTypeLike = np.float32
    has_no_header: bool = False  # the first line is a row, even if it looks like a header
    wanted_words: Container[str] | None = None  # the other rows need not be kept
    wants_unblended: bool = False  # see `Contents.unblended`

    def __post_init__(self) -> None:
        if self.limit is not None and operator.index(self.limit) < 1:
            raise ValueError(f"limit must be 1 or more, or None for all rows, not {self.limit}")
        try:
            codecs.lookup(self.encoding)
            codecs.lookup_error(self.errors)
        except LookupError as error:
            raise ValueError(
                f"{error}; encoding and errors take the same values as in Python's open()"
            ) from None


class Contents(NamedTuple):
    """What a vector file holds."""

    words: list[str]
    matrix: np.ndarray
    counts: np.ndarray | None = None
    subwords: Subwords | None = None  # those of a fastText model
    unblended: np.ndarray | None = None  # its words' own rows, without their subwords


class CutOff(ValueError, EOFError):
    """A file ends too soon. Programs that were written for gensim expect an EOFError."""


def undecodable_word(encoding: str) -> str:
    """Return the cause and the cure for a word that cannot be decoded."""
    return (
        f'the word is not valid {encoding}; pass errors="replace" (--errors replace), '
        "or the file's encoding= (--encoding)"
    )


def without_duplicates(name: str, contents: Contents) -> Contents:
    """Keep the first row of each word, as gensim does. The matrix is changed in place, as it may fill the memory."""
    repeats = repeated_rows(contents.words)
    if not repeats:
        return contents
    word = contents.words[repeats[0]]
    warnings.warn(
        f"{name}: left out {len(repeats):,} of the rows, each a duplicate of an earlier word, whose first "
        f"vector is kept; row {repeats[0] + 1} ({word[:40]!r}) repeats row {contents.words.index(word) + 1}",
        stacklevel=2,
    )
    is_kept = np.ones(len(contents.words), bool)
    is_kept[repeats] = False
    kept = np.flatnonzero(is_kept)
    for row in range(repeats[0], len(kept)):
        contents.matrix[row] = contents.matrix[kept[row]]
    return contents._replace(
        words=list(compress(contents.words, is_kept)),
        matrix=contents.matrix[: len(kept)],
        counts=None if contents.counts is None else contents.counts[kept],
        unblended=None if contents.unblended is None else contents.unblended[kept],
    )


class Rows:
    """The rows of a file, gathered in one matrix and checked against its header.

    name: the file's name, for messages.
    size: how many numbers a row has.
    promised: the header's number of rows, if there is a header.
    """

    def __init__(self, name: str, size: int, promised: int | None, options: ReadOptions) -> None:
        if not 1 <= size <= MAX_VECTOR_SIZE:
            raise ValueError(f"{name} gives a vector size of {size:,}; it must be 1 to {MAX_VECTOR_SIZE:,}")
        self.name = name
        self.size = size
        self.promised = promised
        self.dtype = np.dtype(options.dtype)
        self.count = 0  # the rows that have been read
        # A limit that leaves nothing out must not hide the rows that a wrong header forgot.
        is_beyond_header = promised is not None and (options.limit or 0) > promised
        self.limit = None if is_beyond_header else options.limit
        self._options = options
        self._words: list[str] = []
        self._last_word = b""
        self._matrix = np.empty((0, size), self.dtype)

    @property
    def expected(self) -> int:
        """The number of rows that will be read, or 0 if that is not known."""
        return 0 if self.promised is None else self.limit or self.promised

    @property
    def is_full(self) -> bool:
        return self.count == self.limit

    def wanted(self, available: int) -> int:
        """Return how many of the available rows are within the limit."""
        return available if self.limit is None else min(available, self.limit - self.count)

    def reserve(self, file_bytes: int | None, bytes_per_number: int) -> None:
        """Make room for the promised rows, and refuse a header that cannot be true.

        Where the file's size is not known, room grows with the rows instead.
        """
        row_bytes = bytes_per_number * self.size + 1
        promise = f"the header of {self.name} promises {self.promised:,} rows of {self.size:,} numbers"
        # A near miss is read all the same, so that the message can name the row where it ends.
        if file_bytes is not None and self.expected * row_bytes > file_bytes + _NEAR_MISS_BYTES:
            raise CutOff(
                f"{promise}, but its {file_bytes:,} bytes hold at most {file_bytes // row_bytes:,}; "
                "the file is cut off, or its header is wrong"
            )
        if self._options.wanted_words is not None:
            return
        if self.expected * self.size * self.dtype.itemsize > usable_memory():
            raise ValueError(f"{promise}, more than fits in memory; read fewer with limit= (--limit)")
        if file_bytes is not None:
            self._matrix = np.empty((self.expected, self.size), self.dtype)

    def problem(self, index: int, word: bytes, cause: str, line: int | None = None) -> str:
        """Return the message for a fault in one of the rows that are about to be added."""
        place = f"row {self.count + index + 1}"
        if line is not None:
            place += f" on line {line}"
        return f"{self.name}, {place} ({word[:40].decode(errors='replace')!r}): {cause}"

    def check_finite(self, words: list[bytes], numbers: np.ndarray) -> None:
        """Refuse the first of these rows that holds a value that is not finite."""
        if not np.isfinite(numbers).all():
            index = int(np.isfinite(numbers).all(axis=1).argmin())
            cause = "a value is not finite; correct or remove the row"
            raise ValueError(self.problem(index, words[index], cause))

    def add(self, encoded_words: list[bytes], numbers: np.ndarray) -> None:
        if not encoded_words:
            return
        words = self._decoded(encoded_words)
        self.count += len(words)
        self._last_word = encoded_words[-1]
        if self._options.wanted_words is not None:
            is_wanted = [word in self._options.wanted_words for word in words]
            words = list(compress(words, is_wanted))
            numbers = numbers[is_wanted]
        start = len(self._words)
        stop = start + len(words)
        if stop > len(self._matrix):
            self._matrix.resize((stop + stop // 8, self.size), refcheck=False)
        self._matrix[start:stop] = numbers
        self._words += words

    def _decoded(self, words: list[bytes]) -> list[str]:
        encoding = self._options.encoding
        errors = self._options.errors
        try:
            return [word.decode(encoding, errors) for word in words]
        except UnicodeDecodeError as error:
            index = next(index for index, word in enumerate(words) if word.endswith(error.object))
            raise ValueError(self.problem(index, error.object, undecodable_word(encoding))) from error

    def finish(self, unescape: Callable[[str], str] | None = None) -> Contents:
        """Return the words and the matrix, or raise ValueError if their number is not the header's.

        unescape: gives the word that a stored one stands for, in a format that escapes some.
        """
        if self.promised is not None and self.count not in (self.promised, self.limit):
            mismatch = f"the header of {self.name} promises {self.promised} rows, but it has {self.count}"
            if self.count < self.promised:
                raise CutOff(
                    f"{mismatch}; it is cut off after row {self.count}: fetch it again, or correct the header"
                )
            # GloVe's -write-header does not count the <unk> that it appends.
            if self._last_word != b"<unk>" or self.count != self.promised + 1:
                raise ValueError(f"{mismatch}; correct the header")
        self._matrix.resize((len(self._words), self.size), refcheck=False)
        words = self._words if unescape is None else list(map(unescape, self._words))
        return without_duplicates(self.name, Contents(words, self._matrix))
