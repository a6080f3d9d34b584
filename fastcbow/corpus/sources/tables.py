"""CSV and TSV, as programs and spreadsheets write them."""

import collections
import contextlib
import csv
import io
import itertools
import re
import threading
from collections.abc import Iterator
from typing import NamedTuple

from fastcbow.options import Reading

from . import records
from .records import Batch, batched, find_field, no_field, too_long, whole_lines
from .text import Text

_DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;|"}
_ROWS_ABOVE = 30  # of titles and notes, at most
_TOO_LARGE = re.compile("field larger")
_limit_in_use = threading.Lock()


class Header(NamedTuple):
    delimiter: str
    names: list[str]
    column: int
    last_line: int


def _first_rows(head: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """The rows that are not empty, each with the number of its last line."""
    reader, rows = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True), []
    with contextlib.suppress(csv.Error):
        for row in itertools.islice(filter(any, reader), _ROWS_ABOVE):
            rows.append((reader.line_num, row))
    return rows


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_under_titles(rows: list[list[str]], place: int) -> bool:
    """And not a basket that happens to hold the item "text"."""
    width = len(rows[place])
    titles = all(_filled(row) < max(2, _filled(rows[place])) or _filled(row) == 2 for row in rows[:place])
    below = [len(row) for row in rows[place + 1 :]]
    return titles and max(below, default=0) <= width and 2 * below.count(width) > len(below)


def find_header(text: Text, kind: str, how: Reading) -> Header | None:
    """The first row that names the field. None if the file was not said to be a table, and has no such row."""
    is_declared = bool(how.field or how.format)
    tables = {delimiter: _first_rows(text.head, delimiter) for delimiter in _DELIMITERS[kind]}
    found = []
    for delimiter, numbered in tables.items():
        rows = [row for _, row in numbered]
        for place, (line, row) in enumerate(numbered):
            if (column := find_field(row, how)) is not None:
                if is_declared or place == 0 or _is_under_titles(rows, place):
                    found.append(Header(delimiter, list(map(str.strip, row)), column, line))
                break
    if found:
        return min(found, key=lambda header: (len(header.names) == 1, header.last_line))
    if is_declared and (rows := [row for numbered in tables.values() for _, row in numbered[:5]]):
        likeliest = max(rows, key=lambda row: sum(len(cell.split()) in (1, 2) for cell in row))
        raise no_field(likeliest, how, f"the header of {text.origin.name}")
    return None


class _Rows:
    """The records under a header. Only one with quotation marks needs the csv module."""

    def __init__(self, text: Text, header: Header) -> None:
        self._header, self._origin = header, text.origin
        lines = (line for part in whole_lines(text) for line in io.StringIO(part.decode(), newline=""))
        self._lines = itertools.islice(lines, header.last_line, None)
        self._put_back: collections.deque[str] = collections.deque()

    def _next_line(self) -> str:
        return self._put_back.popleft() if self._put_back else next(self._lines, "")

    def _split(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self._header.delimiter)

    def _unquoted(self, first: str, number: int) -> tuple[list[str], int]:
        """The cells of the record that starts with this line, and how many lines it takes."""
        taken, delimiter, width = [first], self._header.delimiter, len(self._header.names)

        def lines() -> Iterator[str]:
            yield first
            while line := self._next_line():
                taken.append(line)
                yield line

        # Programs write TSV without quoting, and spreadsheets with it. Lines that are whole rows mean the first.
        may_be_literal = delimiter == "\t" and len(self._split(first)) == width
        try:
            cells = next(
                csv.reader(lines(), delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t")
            )
            swallows_rows = len(taken) > 1 and width > 1 and all(len(self._split(t)) == width for t in taken)
            if not (may_be_literal and (swallows_rows or len(cells) != width)):
                return cells, len(taken)
        except csv.Error as error:
            if not may_be_literal and _TOO_LARGE.match(str(error)):
                raise too_long(self._origin.line(number), "is a quotation mark not closed?") from None
            if not may_be_literal:
                raise ValueError(
                    f"{self._origin.line(number)} starts a malformed record ({error}); a quoted cell must be "
                    'closed, and a quotation mark inside it doubled, as in "a ""b"" c"'
                ) from None
        self._put_back.extendleft(reversed(taken[1:]))
        return self._split(first), 1

    def __iter__(self) -> Iterator[tuple[int, str]]:
        delimiter, names, column, number = self._header
        while line := self._next_line():
            cells, lines = self._unquoted(line, number + 1) if '"' in line else (self._split(line), 1)
            if len(names) == 1:
                cells = [delimiter.join(cells)]
            if len(cells) > len(names) and any(map(str.strip, cells[len(names) :])):
                raise ValueError(
                    f"{self._origin.line(number + 1)} has {len(cells)} cells, and the header has {len(names)}; "
                    f"a cell that holds {delimiter!r} must be in quotation marks"
                )
            # Tables that were joined repeat their header. Spreadsheets leave out a row's last empty cells.
            if any(map(str.strip, cells)) and not (
                cells[0] == names[0] and list(map(str.strip, cells)) == names
            ):
                yield number + 1, cells[column] if column < len(cells) else ""
            number += lines


def table_batches(text: Text, header: Header) -> Iterator[Batch]:
    batches = batched(_Rows(text, header), text.origin.line)
    while True:
        with _limit_in_use:  # the limit is the whole process's, so it is put back
            before = csv.field_size_limit(records.LONGEST_RECORD)
            try:
                batch = next(batches, None)
            finally:
                csv.field_size_limit(before)
        if batch is None:
            return
        yield batch
