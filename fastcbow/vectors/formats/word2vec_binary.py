"""Reading word2vec's binary format: a header line, then each word, a space, its float32s and perhaps a newline."""

import itertools
import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .rows import MAX_ROW_BYTES, Contents, CutOff, ReadOptions, Rows
from .streams import Input
from .word2vec_text import HEADER, layout_of

_CONTROL = re.compile(rb"[\x00-\x08]")


def read_binary(source: Input, options: ReadOptions) -> Contents:
    header = _checked_header(source)
    rows = Rows(source.name, size=int(header[2]), promised=int(header[1]), options=options)
    rows.reserve(source.size, bytes_per_number=4)
    rest = b""
    for block in itertools.chain([source.head[header.end() :]], source.blocks):
        rest = _add_whole_rows(rows, rest + block)
        if rows.is_full:
            return rows.finish()
        if len(rest) > MAX_ROW_BYTES:
            raise ValueError(rows.problem(0, rest, "the word has no end; the file is damaged"))
    if rest.strip():
        cause = (
            f"the file is cut off inside this row, and its header promises {rows.promised} rows; "
            "fetch it again or, if it is text, pass binary=False (--text)"
        )
        raise CutOff(rows.problem(0, rest.lstrip(b"\n").partition(b" ")[0], cause))
    return rows.finish()


def _checked_header(source: Input) -> re.Match[bytes]:
    """Return the header, or refuse a file that is not in this format."""
    header = HEADER.match(source.head)
    body = source.head[header.end() :] if header else source.head
    may_be_text = not _CONTROL.search(body[:1000])
    if header is None and not may_be_text:
        raise ValueError(
            f"{source.name} is not a vector file: it is neither text nor word2vec's binary, which begins with the "
            "number of words and the vector size; have the tool that made it write text"
        )
    if header is None:
        found = "has no word2vec header"
    # Text can have just the length of binary rows, and would then read as nonsense without an error.
    elif may_be_text and layout_of(body.lstrip().split(b"\n", 1)[:1])[0] == int(header[2]):
        found = "holds text"
    else:
        return header
    raise ValueError(f"{source.name} was opened as binary, but {found}; for text, pass binary=False (--text)")


def _add_whole_rows(rows: Rows, data: bytes) -> bytes:
    """Add the rows that are complete in `data`, and return what is left of it."""
    number_bytes = 4 * rows.size
    last_start = max(len(data) - number_bytes, 0)
    words = []
    starts = []
    at = 0
    for _ in range(rows.wanted(len(data))):
        space = data.find(b" ", at, last_start)
        if space < 0:
            break
        words.append(data[at:space].lstrip(b"\n"))
        starts.append(space + 1)
        at = space + 1 + number_bytes
    if words:
        numbers = sliding_window_view(np.frombuffer(data, np.uint8), number_bytes)[starts].view("<f4")
        rows.check_finite(words, numbers)
        rows.add(words, numbers)
    return data[at:]
