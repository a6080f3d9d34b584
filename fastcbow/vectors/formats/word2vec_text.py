"""Reading word2vec's text format, fastText's .vec, and GloVe's text, which is the same without the header."""

import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator

from fastcbow.system.threads import map_ahead

from . import decimals
from .decimals import NUMBER, ParsedBlock, checked_numbers, parse_block
from .rows import MAX_ROW_BYTES, Contents, ReadOptions, Rows
from .streams import Input

# The number of words and the vector size.
HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*(?:\n|\Z)")

_SAMPLE_LINES = 32
_USUAL_BYTES_PER_NUMBER = 10


def _as_rows(lines: list[bytes], word_end: bytes) -> list[list[bytes]]:
    """Return the fields of those lines that are a word and numbers, if this byte ends a word."""
    rows = []
    for line in lines:
        word, _, rest = line.partition(word_end)
        numbers = rest.split()
        if numbers and all(map(NUMBER.fullmatch, numbers[:3])):
            rows.append([word, *numbers])
    return rows


def layout_of(lines: list[bytes]) -> tuple[int, bytes]:
    """Return the commonest vector size of these lines, or 0, and what ends a word.

    That is a space, or a tab, before which words may hold spaces.
    """
    seen = Counter((len(row) - 1, end) for end in (b" ", b"\t") for row in _as_rows(lines, end))
    return max(seen, key=lambda layout: (seen[layout], layout), default=(0, b" "))


def _check_headerless(name: str, lines: list[bytes], size: int, word_end: bytes) -> None:
    """Refuse the other kinds of file that resemble GloVe's."""
    rows = _as_rows(lines, word_end)
    if 2 * len(rows) < len(lines) and not _as_rows(lines[:1], word_end):
        raise ValueError(
            f"{name} is not a vector file, whose lines are a word and its numbers (like -0.25) with spaces or "
            f"tabs between them; it begins with {lines[0][:60].decode(errors='replace')!r}"
        )
    words = [row[0] for row in rows]
    first_numbers = [row[1] for row in rows]
    if size == 1 and (word_end == b"\t" or not any(b"." in number for number in first_numbers)):
        kind = "a vocabulary, with a count or a score for each word"
    elif all(map(NUMBER.fullmatch, words)) and 2 * sum(b"." in word for word in words) >= len(words):
        kind = "a matrix without words; use Vectors(words, numpy.loadtxt(path))"
    elif all(map(bytes.isdigit, words + first_numbers)) and len(set(words)) < len(words):
        kind = "a table of ids"
    else:
        return
    raise ValueError(
        f"{name} is not a vector file, but {kind}. If it does hold vectors, add a first line with the number of "
        "words and the vector size"
    )


def read_text(source: Input, options: ReadOptions) -> Contents:
    """Read a text file of vectors, whose layout is told from its first lines."""
    source.read_first_line()
    head = source.head
    blocks = source.blocks
    if b"\n" not in head and b"\r" in head:  # the line ends of old Macs
        head = head.replace(b"\r", b"\n")
        blocks = (block.replace(b"\r", b"\n") for block in source.blocks)

    header = None if options.has_no_header else HEADER.match(head)
    start = header.end() if header else 0
    sample = [line for line in head[start:].split(b"\n") if line.strip()]
    if len(sample) > 1 and not head.endswith(b"\n"):
        sample.pop()  # it goes on in the next block
    sample = sample[:_SAMPLE_LINES]
    size, word_end = layout_of(sample)
    if header:
        rows = Rows(source.name, size=int(header[2]), promised=int(header[1]), options=options)
        rows.reserve(source.size, bytes_per_number=2)
    else:
        if not options.has_no_header:
            _check_headerless(source.name, sample, size, word_end)
        rows = Rows(source.name, size=size, promised=None, options=options)

    lines = _WholeLines(source.name, itertools.chain([head[start:]], blocks))
    line = 1 + head.count(b"\n", 0, start)
    for parsed in _parsed_blocks(lines, rows, word_end, source.size):
        _add_block(rows, parsed, first_line=line)
        line += parsed.line_count
        if rows.is_full:
            break
    contents = rows.finish()
    if lines.lacks_last_newline:
        warnings.warn(
            f"{source.name} does not end in a line break; if it is cut off, the last number of row {rows.count} "
            "has lost digits",
            stacklevel=4,
        )
    return contents


class _WholeLines:
    """Blocks of a file, cut anew so that each ends in a newline."""

    def __init__(self, name: str, blocks: Iterable[bytes]) -> None:
        self._name = name
        self._blocks = blocks
        self.lacks_last_newline = False

    def __iter__(self) -> Iterator[bytes]:
        rest = b""
        for block in self._blocks:
            end = block.rfind(b"\n") + 1
            if end:
                yield rest + memoryview(block)[:end]
                rest = b""
            rest += block[end:]
            if len(rest) > MAX_ROW_BYTES:
                raise ValueError(f"{self._name} is not a vector file: a line is over {MAX_ROW_BYTES:,} bytes")
        if rest:
            self.lacks_last_newline = not rest[-1:].isspace()
            yield rest + b"\n"


def _parsed_blocks(
    lines: Iterable[bytes], rows: Rows, word_end: bytes, file_bytes: int | None
) -> Iterator[ParsedBlock]:
    """Parse with NumPy until the job is known to be large, and from then on with the kernel, in threads."""
    known_bytes = rows.expected * rows.size * _USUAL_BYTES_PER_NUMBER
    if rows.limit is None and file_bytes is not None:
        known_bytes = file_bytes
    texts = iter(lines)
    bytes_read = 0
    while max(known_bytes, bytes_read) < decimals.KERNEL_FROM_BYTES and (text := next(texts, b"")):
        bytes_read += len(text)
        yield parse_block(text, rows.size, word_end, rows.dtype, is_large=False)
    # Under a limit nothing is read ahead, so that the start of an unfinished download can be used.
    each = map_ahead if rows.limit is None else map
    yield from each(lambda text: parse_block(text, rows.size, word_end, rows.dtype, is_large=True), texts)


def _add_block(rows: Rows, block: ParsedBlock, first_line: int) -> None:
    count = rows.wanted(len(block.words))
    for index, line_index, line in block.unread:
        if index >= count:
            break
        word = block.words[index]
        try:
            block.words[index], block.numbers[index] = _unusual_row(line, word, rows.size)
        except (ValueError, OverflowError) as error:
            cause = str(error)
            if rows.promised is not None and rows.count + index == 0:
                cause += ". If the file is binary, pass binary=True (--binary)"
            raise ValueError(rows.problem(index, word, cause, first_line + line_index)) from None
    rows.add(block.words[:count], block.numbers[:count])


def _unusual_row(line: bytes, word: bytes, size: int) -> tuple[bytes, list[float]]:
    """Read a row that the quick parsers left. A word may go on after a space, as in ". . .", but not with a number."""
    fields = line[len(word) :].split()
    if len(fields) > size and not any(map(NUMBER.fullmatch, fields[:-size])):
        whole_word = line.rsplit(None, size)[0]
        if b"\t" not in whole_word:
            return whole_word.lstrip(b" "), checked_numbers(fields[-size:], size)
    return word, checked_numbers(fields, size)
