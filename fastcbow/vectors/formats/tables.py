"""CSV and TSV tables of vectors: a header, then a row for each key, with a column for each number.

The csv module is not used: it would make an object of each number, and its limit on a cell's length is global.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np

from . import decimals
from .decimals import NUMBER, checked_numbers, parse_block
from .rows import MAX_ROW_BYTES, Contents, ReadOptions, Rows
from .spreadsheets import as_cell, unescaped
from .streams import Input
from .word2vec_text import HEADER, layout_of
from .word2vec_writing import text_blocks

_OWN_HEADER = re.compile(rb'"?key"?[,;\t]"?dim_0\b')
# Blank lines, and the hint that Excel takes before a table.
_PREAMBLE = re.compile(rb"(?:[ \r\n]*[\r\n])?(?:\"?sep=.\"?[\r\n]+)?")
_KEY_HEADING = re.compile(rb'(?i)"?(?:|key|word|token|id)"?[,;\t]')
_FRACTION = re.compile(r"-?\d*[.,]\d+(?:[eE][-+]?\d+)?")
_SAMPLE_ROWS = 1000
_QUOTED = rb'"((?:[^"]++|"")*+)"'
_FIRST_LINE = re.compile(rb"(?:" + _QUOTED + rb")?([^\r\n]*)")


class TableLayout(NamedTuple):
    delimiter: bytes
    names: list[bytes]  # the cells of the first line, after the key
    body_start: int  # the place of the first row in the file


def write_table(stream: BinaryIO, keys: Sequence[str], matrix: np.ndarray, delimiter: str) -> None:
    names = ["key", *(f"dim_{column}" for column in range(matrix.shape[1]))]
    stream.write(f"{delimiter.join(names)}\n".encode())
    for block_keys, numbers in text_blocks(keys, matrix, delimiter, labelled=False):
        starts = ((as_cell(key, delimiter) + delimiter).encode() for key in block_keys)
        lines = bytes(numbers).splitlines(keepends=True)
        stream.write(b"".join(itertools.chain.from_iterable(zip(starts, lines, strict=True))))


def _table_start(head: bytes) -> int:
    preamble = _PREAMBLE.match(head)
    return preamble.end() if preamble else 0


def has_own_header(head: bytes) -> bool:
    """Return whether a file starts as the tables do that fastcbow writes."""
    return bool(_OWN_HEADER.match(head, _table_start(head)))


def table_layout(head: bytes) -> TableLayout | None:
    """Return the layout of a file that is named like a table, or None if it is word2vec's or GloVe's text."""
    start = _table_start(head)
    first = _FIRST_LINE.match(head, start)
    assert first is not None  # the pattern matches any text
    line = first[2]
    # Beside tabs or semicolons, commas may be decimal ones.
    delimiter = next((mark for mark in (b"\t", b";") if mark in line), b",")
    cells = [cell.strip(b' "').replace(b",", b".") for cell in line.rstrip(delimiter).split(delimiter)[1:]]
    # pandas numbers its columns from 0, and people number them from 1.
    numbers = [b"%d" % column for column in range(len(cells) + 1)]
    is_numbered = cells == numbers[:-1] or (cells == numbers[1:] and bool(_KEY_HEADING.match(first[0])))
    if not cells or (HEADER.match(head) and not is_numbered):
        return None
    is_tsv_with_quotes = delimiter == b"\t" and first[1] is not None
    if not is_numbered and not is_tsv_with_quotes and layout_of([first[0]])[0]:
        return None
    is_header = is_numbered or not any(map(NUMBER.fullmatch, cells))
    return TableLayout(delimiter, names=cells, body_start=first.end() if is_header else start)


def read_table(source: Input, layout: TableLayout, options: ReadOptions) -> Contents:
    """Read a table, also as a spreadsheet or pandas saves it: with quotes, semicolons or decimal commas."""
    is_own = has_own_header(source.head)
    if is_own:
        _check_own_columns(source.name, layout.names)
    rows = Rows(source.name, len(layout.names), promised=None, options=options)
    # The cells after the key become a line of plain numbers.
    to_plain = bytes.maketrans(b",", b" ") if layout.delimiter == b"," else bytes.maketrans(b";,", b" .")
    bytes_seen = (source.size or 0) if options.limit is None else 0
    for keys, cells in _records(source, layout, rows):
        count = rows.wanted(len(keys))
        text = b"".join([b"_ %b\n" % line for line in cells[:count]]).translate(to_plain, b'"')
        bytes_seen += len(text)
        is_large = bytes_seen >= decimals.KERNEL_FROM_BYTES
        block = parse_block(text, rows.size, b" ", rows.dtype, is_large)
        for index, _, line in block.unread:
            try:
                block.numbers[index] = checked_numbers(line.split()[1:], rows.size)
            except (ValueError, OverflowError) as error:
                raise ValueError(rows.problem(index, keys[index], str(error))) from None
        rows.add(keys[:count], block.numbers)
        if rows.is_full:
            break
    contents = rows.finish(unescape=unescaped)
    if not is_own:
        _check_holds_vectors(source.name, contents)
    return contents


def _check_own_columns(name: str, names: list[bytes]) -> None:
    """Refuse a column that was added to one of our tables, or moved, and would be taken for a dimension."""
    for place, column in enumerate(names):
        if column != b"dim_%d" % place:
            found = column[:40].decode(errors="replace")
            raise ValueError(f"{name} has the column {found!r} where dim_{place} belongs; remove or move it")


def _check_holds_vectors(name: str, contents: Contents) -> None:
    """Refuse the other tables of numbers, which would read without an error."""
    first_keys = contents.words[:_SAMPLE_ROWS]
    first_rows = contents.matrix[:_SAMPLE_ROWS]
    if not first_keys:
        cause = "it has no rows"
    elif 2 * sum(bool(_FRACTION.fullmatch(key)) for key in first_keys) > len(first_keys):
        cause = "its first column holds numbers, not keys"
    elif (first_rows == first_rows.round()).all():
        cause = "it holds only whole numbers, such as ids or counts"
    else:
        return
    raise ValueError(
        f"{name} is not a table of vectors: {cause}. If it is one, name its columns key, dim_0, dim_1 and so on"
    )


def _records(source: Input, layout: TableLayout, rows: Rows) -> Iterator[tuple[list[bytes], list[bytes]]]:
    """Yield, for each block of the file, the keys of its rows and the text of their other cells."""
    delimiter = re.escape(layout.delimiter)
    blank_lines = rb"(?:[ \t,;]*+[\r\n])*+"
    key = rb'(?:%b|(?!")([^\r\n%b]*+))' % (_QUOTED, delimiter)
    record = re.compile(blank_lines + key + rb"(?:%b([^\r\n]*+))?[\r\n]" % delimiter)
    rest = b""
    for block in itertools.chain([source.head[layout.body_start :]], source.blocks, [b""]):
        if not block and rest.strip(b" \t,;\r\n") and not rest.endswith((b"\r", b"\n")):
            block = b"\n"  # spreadsheets and editors may leave out the last one
        data = rest + block
        keys = []
        cells = []
        at = 0
        while found := record.match(data, at):
            quoted, bare, others = found.groups()
            keys.append(bare if quoted is None else quoted.replace(b'""', b'"'))
            cells.append(others or b"")
            at = found.end()
        yield keys, cells
        rest = data[at:]
        if len(rest) > MAX_ROW_BYTES:
            break
    if rest.strip(b" \t,;\r\n"):
        cause = (
            "the key's quotes are not closed, or are not followed by its numbers; correct or remove the row"
        )
        raise ValueError(rows.problem(0, rest.lstrip(), cause))
