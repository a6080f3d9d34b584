"""The rows of a vector file, text or binary, gathered in one matrix and checked against the header."""

import contextlib
import io
import re
import warnings
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fastcbow.system.machine import usable_memory

BLOCK_BYTES = 1 << 20
MAX_VECTOR_SIZE = 1_000_000
MAX_ROW_BYTES = 32 * MAX_VECTOR_SIZE
# With Fortran's exponent, and C's hexadecimal form.
NUMBER = re.compile(
    rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[ed][-+]?\d+)?|inf|infinity|nan|0x[\da-f](?:\.[\da-f]*)?p[-+]?\d{1,3})",
    re.IGNORECASE,
)


def _number(field: bytes) -> float:
    if not NUMBER.fullmatch(field):
        raise ValueError(f"{field[:40].decode(errors='replace')!r} is not a number, such as -0.25 or 1e-3")
    text = field.decode().lower()
    value = float.fromhex(text) if "x" in text else float(text.replace("d", "e"))
    with np.errstate(over="ignore"):
        if not np.isfinite(np.float32(value)):
            raise ValueError(f"{field[:40].decode()} is not finite as a float32; correct or remove the row")
    return value


def _plain_rows(lines: list[bytes], size: int) -> np.ndarray:
    """The numbers of each line, or NaN for all unless each is just `size` plain numbers."""
    if lines and not lines[0].isspace():
        with contextlib.suppress(ValueError):
            rows = np.loadtxt(lines, np.float32, comments=None, ndmin=2, encoding="ascii")
            if rows.shape == (len(lines), size):
                return rows
    return np.full((len(lines), size), np.nan, np.float32)


def _unusual_row(line: bytes, word: bytes, size: int) -> tuple[bytes, list[float]]:
    """A row that NumPy cannot read. A word may go on after a space, as in ". . .", but not with a number."""
    fields = line[len(word) :].split()
    if len(fields) > size and not any(map(NUMBER.fullmatch, fields[:-size])):
        whole = line.rsplit(None, size)[0]
        if b"\t" not in whole:
            word, fields = whole.lstrip(b" "), fields[-size:]
    numbers = list(map(_number, fields))
    if len(numbers) != size:
        raise ValueError(
            f"expected {size} numbers after the word, found {len(numbers)}; "
            "the row is cut off or ragged: correct or remove it"
        )
    return word, numbers


class RowReader:
    """`promised` is the header's number of rows, if there is a header. Reading stops after `limit` rows."""

    def __init__(self, name: str, size: int, promised: int | None, limit: int | None) -> None:
        if not 1 <= size <= MAX_VECTOR_SIZE:
            raise ValueError(f"{name} gives a vector size of {size:,}; it must be 1 to {MAX_VECTOR_SIZE:,}")
        self._name, self._size, self._promised = name, size, promised
        # A limit that leaves nothing out must not hide the rows that a wrong header forgot.
        self._limit = None if limit is None or (promised is not None and limit > promised) else limit
        self._words: list[bytes] = []
        self._matrix = np.empty((0, size), np.float32)
        self._lacks_last_newline = False

    def reserve(self, file_bytes: int | None, bytes_per_number: int) -> None:
        """Refuse a header that cannot be true. Where the file's size is unknown, room grows with the rows."""
        expected, row_bytes = self._limit or self._promised or 0, bytes_per_number * self._size + 1
        promise = f"the header of {self._name} promises {self._promised:,} rows of {self._size:,} numbers"
        # A near miss is read all the same, so that the message can name the row where it ends.
        if file_bytes is not None and expected * row_bytes > file_bytes + BLOCK_BYTES:
            raise ValueError(
                f"{promise}, but its {file_bytes:,} bytes hold at most {file_bytes // row_bytes:,}; "
                "the file is cut off, or its header is wrong"
            )
        if expected * self._size * 4 > usable_memory():
            raise ValueError(f"{promise}, more than fits in memory; read fewer with limit= (--limit)")
        if file_bytes is not None:
            self._matrix = np.empty((expected, self._size), np.float32)

    def _wanted(self, available: int) -> int:
        return available if self._limit is None else min(available, self._limit - len(self._words))

    def _add(self, words: list[bytes], rows: np.ndarray) -> None:
        start, stop = len(self._words), len(self._words) + len(words)
        if stop > len(self._matrix):
            self._matrix.resize((stop + stop // 8, self._size), refcheck=False)
        self._matrix[start:stop] = rows
        self._words += words

    def _error(self, row: int, word: bytes, cause: str, line: int | None = None) -> ValueError:
        place = f"row {row + 1}" if line is None else f"row {row + 1} on line {line}"
        return ValueError(f"{self._name}, {place} ({word[:40].decode(errors='replace')!r}): {cause}")

    def read_binary(self, blocks: Iterable[bytes]) -> None:
        """A newline may follow each row."""
        row_bytes, rest = 4 * self._size, b""
        for block in blocks:
            data, at, words, starts = rest + block, 0, [], []
            for _ in range(self._wanted(len(data))):
                if (space := data.find(b" ", at, max(len(data) - row_bytes, 0))) < 0:
                    break
                words.append(data[at:space].lstrip(b"\n"))
                starts.append(space + 1)
                at = space + 1 + row_bytes
            if words:
                numbers = sliding_window_view(np.frombuffer(data, np.uint8), row_bytes)[starts].view("<f4")
                if not np.isfinite(numbers).all():
                    row = int(np.isfinite(numbers).all(axis=1).argmin())
                    cause = "a value is not finite; correct or remove the row"
                    raise self._error(len(self._words) + row, words[row], cause)
                self._add(words, numbers)
            if not self._wanted(1):
                return
            if len(rest := data[at:]) > MAX_ROW_BYTES:
                raise self._error(len(self._words), rest, "the word has no end; the file is damaged")
        if rest.strip():
            cause = (
                f"the file is cut off inside this row, and its header promises {self._promised} rows; "
                "fetch it again or, if it is text, pass binary=False (--text)"
            )
            raise self._error(len(self._words), rest.lstrip(b"\n").partition(b" ")[0], cause)

    def read_text(self, blocks: Iterable[bytes], first_line: int, word_end: bytes) -> None:
        """`word_end` is the byte that ends a word."""
        for text in self._cut_at_newlines(blocks):
            lines, done = io.BytesIO(text).readlines(), len(self._words)
            most = len(text) // (2 * self._size + 1) + 1  # if there are more, one of these is too short
            used = [k for k, line in enumerate(lines) if not line.isspace()][: self._wanted(most)]
            words = [lines[k].partition(word_end)[0].removesuffix(b"\n") for k in used]
            after_words = [lines[k][len(word) :] for k, word in zip(used, words, strict=True)]
            numbers = _plain_rows(after_words, self._size)
            for row in np.flatnonzero(~np.isfinite(numbers).all(axis=1)).tolist():
                try:
                    words[row], numbers[row] = _unusual_row(lines[used[row]], words[row], self._size)
                except (ValueError, OverflowError) as error:
                    cause = str(error)
                    if self._promised is not None and done + row == 0:
                        cause += ". If the file is binary, pass binary=True (--binary)"
                    raise self._error(done + row, words[row], cause, first_line + used[row]) from None
            self._add(words, numbers)
            first_line += len(lines)
            if not self._wanted(1):
                return

    def _cut_at_newlines(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        rest = b""
        for block in blocks:
            if end := block.rfind(b"\n") + 1:
                yield rest + memoryview(block)[:end]
                rest = b""
            rest += block[end:]
            if len(rest) > MAX_ROW_BYTES:
                raise ValueError(f"{self._name} is not a vector file: a line is over {MAX_ROW_BYTES:,} bytes")
        if rest:
            self._lacks_last_newline = not rest[-1:].isspace()
            yield rest + b"\n"

    def finish(self, encoding: str, errors: str) -> tuple[list[str], np.ndarray]:
        """The words and the matrix. Of a word's rows the first is kept, as in gensim."""
        count, promised = len(self._words), self._promised
        # GloVe's -write-header does not count the <unk> that it appends.
        is_uncounted = self._words[-1:] == [b"<unk>"] and count - 1 == promised
        if promised is not None and count not in (promised, self._limit) and not is_uncounted:
            cure = f"it is cut off after row {count}: fetch it again, or " if count < promised else ""
            raise ValueError(
                f"the header of {self._name} promises {promised} rows, but it has {count}; {cure}correct the header"
            )
        if self._lacks_last_newline:
            warnings.warn(
                f"{self._name} does not end in a line break; if it is cut off, the last number of row {count} "
                "has lost digits",
                stacklevel=4,
            )
        try:
            words = [word.decode(encoding, errors) for word in self._words]
        except UnicodeDecodeError as error:
            cause = (
                f'the word is not valid {encoding}; pass errors="replace" (--errors replace), '
                "or the file's encoding= (--encoding)"
            )
            row = next(row for row, word in enumerate(self._words) if word.endswith(error.object))
            raise self._error(row, error.object, cause) from None
        if len(set(words)) < count:
            words = self._without_duplicates(words)
        self._matrix.resize((len(words), self._size), refcheck=False)
        return words, self._matrix

    def _without_duplicates(self, words: list[str]) -> list[str]:
        firsts: dict[str, int] = {}
        repeats = [row for row, word in enumerate(words) if firsts.setdefault(word, row) != row]
        word = words[repeats[0]]
        warnings.warn(
            f"{self._name}: left out {len(repeats):,} of the rows, each a duplicate of an earlier word, whose first "
            f"vector is kept; row {repeats[0] + 1} ({word[:40]!r}) repeats row {firsts[word] + 1}",
            stacklevel=5,
        )
        for row, source in enumerate(firsts.values()):  # in place, as the matrix may fill the memory
            self._matrix[row] = self._matrix[source]
        return list(firsts)
