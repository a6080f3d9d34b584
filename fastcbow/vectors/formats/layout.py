"""How the rows of a text file are laid out, and whether they are vectors at all, by the first few."""

import re
from collections import Counter

SAMPLE_LINES = 32

_NUMBER = re.compile(rb"[-+]?(?:\.?\d[-+.\da-fxp]*|inf|infinity|nan)", re.IGNORECASE)


def _rows(lines: list[bytes], word_end: bytes) -> list[list[bytes]]:
    """The fields of the lines that are a word and numbers, if this byte ends a word."""
    parts = (line.partition(word_end) for line in lines)
    rows = ([word, *numbers.split()] for word, _, numbers in parts)
    return [row for row in rows if len(row) > 1 and all(map(_NUMBER.fullmatch, row[1:4]))]


def _usual_size(rows: list[list[bytes]]) -> tuple[int, int]:
    """How many rows have the most common size, and that size."""
    sizes = Counter(len(row) - 1 for row in rows)
    return max(((count, size) for size, count in sizes.items()), default=(0, 0))


def find_word_end(lines: list[bytes]) -> bytes:
    """A space, or a tab, before which words may hold spaces. The wrong one fits fewer rows, or cuts them short."""
    return max(b" ", b"\t", key=lambda word_end: _usual_size(_rows(lines, word_end)))


def find_size(name: str, lines: list[bytes], word_end: bytes) -> int:
    """The vector size of a file without a header, which many other kinds of file resemble."""
    rows = _rows(lines, word_end)
    if 2 * len(rows) < len(lines) and not _rows(lines[:1], word_end):
        raise ValueError(
            f"{name} is not a vector file, whose lines are a word and its numbers (like -0.25) with spaces or "
            f"tabs between them; it begins with {lines[0][:60].decode(errors='replace')!r}"
        )
    _, size = _usual_size(rows)
    words, firsts = [row[0] for row in rows], [row[1] for row in rows]
    if size == 1 and (word_end == b"\t" or not any(b"." in first for first in firsts)):
        kind = "a vocabulary, with a count or a score for each word"
    elif all(map(_NUMBER.fullmatch, words)) and 2 * sum(b"." in word for word in words) >= len(words):
        kind = "a matrix without words; use Vectors(words, numpy.loadtxt(path))"
    elif all(map(bytes.isdigit, words + firsts)) and len(set(words)) < len(words):
        kind = "a table of ids"
    else:
        return size
    raise ValueError(
        f"{name} is not a vector file, but {kind}. If it does hold vectors, add a first line with the number of "
        "words and the vector size"
    )
