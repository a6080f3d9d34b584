"""Parsing lines of a word and its numbers: with NumPy for a small file, and with a kernel for a large one."""

import contextlib
import io
import re
from typing import NamedTuple

import numpy as np

# With Fortran's exponent, and C's hexadecimal form.
NUMBER = re.compile(
    rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[ed][-+]?\d+)?|inf|infinity|nan|0x[\da-f](?:\.[\da-f]*)?p[-+]?\d{1,3})",
    re.IGNORECASE,
)
# NumPy reads this much text in the time that loading the kernel takes.
KERNEL_FROM_BYTES = 16 << 20


class ParsedBlock(NamedTuple):
    """The rows in a block of whole lines."""

    words: list[bytes]
    numbers: np.ndarray  # a row for each word
    # The rows whose numbers are left for the caller to read or refuse: each one's index, line's index, and line.
    unread: list[tuple[int, int, bytes]]
    line_count: int


def parse_block(text: bytes, size: int, word_end: bytes, dtype: np.dtype, is_large: bool) -> ParsedBlock:
    """Parse the lines of a text that ends in a newline. Blank lines are skipped.

    size: how many numbers follow each word.
    word_end: the byte that ends a word.
    is_large: whether the whole file is large enough to be worth a kernel.
    """
    if dtype.itemsize > 4:
        return _parse_with_numpy(text, size, word_end, dtype)
    if is_large:
        return _parse_with_kernel(text, size, word_end)
    return _parse_with_numpy(text, size, word_end, np.dtype(np.float32))


def _most_rows(text: bytes, size: int) -> int:
    """Return a number of rows that is only reached if one of them is too short, and will be refused."""
    return len(text) // (2 * size + 1) + 1


def _parse_with_kernel(text: bytes, size: int, word_end: bytes) -> ParsedBlock:
    from fastcbow.kernels.text.parsing import parse_rows  # loads Numba

    room = _most_rows(text, size)
    numbers = np.empty((room, size), np.float32)
    places = np.empty((room, 4), np.int64)
    is_read = np.empty(room, np.bool_)
    count, line_count = parse_rows(np.frombuffer(text, np.uint8), ord(word_end), numbers, places, is_read)
    lines, starts, word_ends, ends = places[:count].T.tolist()
    words = [text[start:end] for start, end in zip(starts, word_ends, strict=True)]
    unread_rows = np.flatnonzero(~is_read[:count]).tolist()
    unread = [(row, lines[row], text[starts[row] : ends[row]]) for row in unread_rows]
    return ParsedBlock(words, numbers[:count], unread, line_count)


def _parse_with_numpy(text: bytes, size: int, word_end: bytes, dtype: np.dtype) -> ParsedBlock:
    lines = io.BytesIO(text).readlines()
    used = [index for index, line in enumerate(lines) if line.strip(b" \t\r\n")][: _most_rows(text, size)]
    words = [lines[index].partition(word_end)[0].removesuffix(b"\n") for index in used]
    after_words = [lines[index][len(word) :] for index, word in zip(used, words, strict=True)]
    numbers = _plain_rows(after_words, size, dtype)
    unread_rows = np.flatnonzero(~np.isfinite(numbers).all(axis=1)).tolist()
    unread = [(row, used[row], lines[used[row]]) for row in unread_rows]
    return ParsedBlock(words, numbers, unread, len(lines))


def _plain_rows(lines: list[bytes], size: int, dtype: np.dtype) -> np.ndarray:
    """Return the numbers of each line, or NaN for all unless each line is just `size` plain numbers."""
    if lines and not lines[0].isspace():
        with contextlib.suppress(ValueError):
            rows = np.loadtxt(lines, dtype, comments=None, ndmin=2, encoding="ascii")
            if rows.shape == (len(lines), size):
                return rows
    return np.full((len(lines), size), np.nan, dtype)


def checked_numbers(fields: list[bytes], size: int) -> list[float]:
    """Read the fields of one row slowly, in any usual notation. A ValueError says what is wrong with them."""
    numbers = [_number(field) for field in fields]
    if len(numbers) != size:
        raise ValueError(
            f"expected {size} numbers after the word, found {len(numbers)}; "
            "the row is cut off or ragged: correct or remove it"
        )
    return numbers


def _number(field: bytes) -> float:
    if not NUMBER.fullmatch(field):
        raise ValueError(f"{field[:40].decode(errors='replace')!r} is not a number, such as -0.25 or 1e-3")
    text = field.decode().lower()
    value = float.fromhex(text) if "x" in text else float(text.replace("d", "e"))
    with np.errstate(over="ignore"):
        if not np.isfinite(np.float32(value)):
            raise ValueError(f"{field[:40].decode()} is not finite as a float32; correct or remove the row")
    return value
