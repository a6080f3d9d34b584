"""CSV and TSV, as programs and spreadsheets write them."""

import collections
import contextlib
import csv
import io
import itertools
import re
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import text
from .protocol import Records
from .records import Fields, key_for
from .text import LINES, TextStream, too_long

DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;|"}
_FIRST_ROWS = 50
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")
_MEASURE = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d.*|1\d{9}(\d{3})*|8\d{8}|9\d{8}|-?\d+\.\d+"
)  # a time, or a price
_limit_in_use = threading.Lock()


class Header(NamedTuple):
    delimiter: str
    names: list[str]
    last_line: int


def _first_rows(head: str, delimiter: str) -> dict[int, list[str]]:
    """The rows that are not empty, each by the number of its last line."""
    reader, rows = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True), {}
    with contextlib.suppress(csv.Error):
        for row in itertools.islice(filter(any, reader), _FIRST_ROWS):
            rows[reader.line_num] = list(map(str.strip, row))
    return rows


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_title(row: list[str], header: list[str]) -> bool:
    is_note = _filled(row) == 2 and (_filled(header) > 2 or row[0].endswith(":"))  # such as "Made on:,Monday"
    return _filled(row) == 1 or len(row) < len(header) or is_note


def _is_header(rows: list[list[str]], place: int, name: str) -> bool:
    """Whether a row that holds a field's name is the header, and not data that happens to hold it."""
    row, below = rows[place], rows[place + 1 :]
    column = row.index(name)
    numbered = [cell for cell in row if cell] == list(map(str, range(_filled(row))))  # pandas' default names
    signs_of_data = [
        place > 0,
        not numbered and bool(_NUMBER.fullmatch(name)),
        not numbered and any(map(_NUMBER.fullmatch, row)),
        any(len(cell.split()) > 2 for cell in row),
        any(other[column : column + 1] == [name] and set(other) != set(row) for other in below),
    ]
    fits = not place or (max(map(_filled, below), default=0) <= len(row) and (len(row) > 1 or place < 3))
    return sum(signs_of_data) < 2 and fits and all(_is_title(above, row) for above in rows[:place])


def find_header(head: str, delimiters: str, fields: Fields) -> Header | None:
    found = []
    for delimiter in delimiters:
        numbered = _first_rows(head, delimiter)
        for place, (line, row) in enumerate(numbered.items()):
            if (name := key_for(fields.names[0], row)) is not None:
                if _is_header(list(numbered.values()), place, name):
                    found.append(Header(delimiter, row, line))
                break
    return min(found, key=lambda header: (len(header.names) == 1, header.last_line), default=None)


def widest_row(head: str) -> list[str]:
    """What a table that lacks the field has in place of a header."""
    rows = (row for delimiter in DELIMITERS["csv"] for row in list(_first_rows(head, delimiter).values())[:1])
    return max(rows, key=len, default=[])


def table_start(head: str) -> list[str] | None:
    """The first row, if rows have one width and the columns differ in kind. Those of baskets and prose do not."""
    for delimiter in DELIMITERS["tsv"]:
        count = head.count(delimiter, 0, 2048)
        is_prose = count - head.count(f"{delimiter} ", 0, 2048) < count / 10 and not re.match(
            r"\w+(, \w+)+\r?\n", head
        )
        if not count or is_prose:
            continue
        rows = list(_first_rows(head, delimiter).values())[: -1 if len(head) > 8000 else None]
        rows = list(itertools.dropwhile(lambda row: _filled(row) < 2, rows))
        width, same = (
            collections.Counter(len(row) for row in rows if _filled(row) > 1).most_common(1)[0]
            if rows
            else (0, 0)
        )
        if same >= max(2, 0.7 * len(rows)) and _are_columns(
            rows := [row for row in rows if len(row) == width]
        ):
            return rows[0]
    return None


def _are_columns(rows: list[list[str]]) -> bool:
    columns = [
        (name, filled) for name, *cells in zip(*rows, strict=True) if (filled := list(filter(None, cells)))
    ]
    names = [name for name, _ in columns]
    is_named = len(set(names)) == len(names) and not any(
        _NUMBER.fullmatch(n) or n.count(" ") > 2 for n in names
    )
    words = [sum(len(cell.split()) for cell in cells) / len(cells) for _, cells in columns]
    measures = {all(map(_MEASURE.fullmatch, cells)) for _, cells in columns}
    has_ids = any(not re.search(r"\d", n) and all(re.search(r"\d", c) for c in cells) for n, cells in columns)
    # An item of a basket or a walk may stand in any column. A table's values repeat only within theirs.
    distinct = [set(cells) for _, cells in columns]
    repeats = sum(len(cells) for _, cells in columns) - sum(map(len, distinct))
    are_apart = repeats >= 5 and len(set().union(*distinct)) == sum(map(len, distinct)) > len(columns)
    has_text = max(words, default=0) >= 2.5 and (is_named or min(words) <= 1)
    return len(columns) > 1 and (has_text or len(measures) == 2 or (is_named and has_ids) or are_apart)


class _Parser:
    """The records under a header: a block at a time where all is regular, and else one by one."""

    def __init__(self, stream: TextStream, header: Header, fields: Fields) -> None:
        self._origin, self._delimiter, self._names = stream.origin, header.delimiter, header.names
        self._columns = list(map(header.names.index, fields.columns(header.names, nested=False)))
        self._dialect: dict[str, Any] = {
            "delimiter": self._delimiter,
            "skipinitialspace": self._delimiter != "\t",
        }
        self._known = {
            spelling for name in self._names if name for spelling in (name, name.lower(), name.title())
        }
        # Files that were joined keep their byte order marks.
        self._blocks = (block.decode().replace("\n\ufeff", "\n") for block in stream.blocks(LINES, "record"))
        self._lines: collections.deque[str] = collections.deque()  # read, and not parsed yet
        self._line, self._short_before = header.last_line, 0
        for _ in range(header.last_line):
            self._next_line()

    def _next_line(self) -> str:
        while not self._lines and (block := next(self._blocks, None)) is not None:
            self._lines.extend(io.StringIO(block.removeprefix("\ufeff"), newline=""))
        return self._lines.popleft() if self._lines else ""

    def _regular(self, block: str) -> Records | None:
        """None unless each row has the header's width, and none may be another header."""
        delimiter, width, first = self._delimiter, len(self._names) + 1, self._line + 1
        block = block.replace("\r\n", "\n") if "\r" in block else block
        if "\r" in block or block.startswith("\ufeff") or '\\"' in block or (lines := block.count("\n")) == 0:
            return None
        if f"\n{delimiter * (width - 2)}\n" in f"\n{block}":  # an empty row
            return None
        if '"' not in block and (delimiter == "\t" or f"{delimiter} " not in block):
            cells = block.replace("\n", f"{delimiter}\r{delimiter}").split(delimiter)[:-1]
        elif block.count('"') % 2:
            return None
        else:
            cells = []
            try:
                for row in csv.reader(io.StringIO(block), strict=True, **self._dialect):
                    cells += row
                    cells.append("\r")
            except csv.Error:
                return None
        rows = len(cells) // width  # each ends with a cell that holds only CR
        if len(cells) % width or cells[width - 1 :: width].count("\r") != rows or cells.count("\r") != rows:
            return None
        if (delimiter == "\t" and rows != lines) or not self._known.isdisjoint(cells):
            return None
        self._line += lines
        return Records(
            [cells[column::width] for column in self._columns],
            lambda row: self._origin.line(first + row + "".join(cells[: row * width]).count("\n")),
        )

    def _split(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self._delimiter)

    def _parsed(self, first: str, taken: list[str], escape: str | None) -> list[str]:
        def lines() -> Iterator[str]:
            yield first
            while line := self._next_line():
                taken.append(line)
                yield line

        return next(csv.reader(lines(), strict=True, escapechar=escape, **self._dialect), [])

    def _row(self, first: str) -> list[str]:
        """The cells of the record that starts with this line."""
        width, problem = len(self._names), None
        # Programs write TSV without quoting, and spreadsheets with it. Lines that are whole rows mean the first.
        may_be_literal = self._delimiter == "\t" and len(self._split(first)) == width
        for escape in (None, "\\"):  # a quotation mark inside a cell is doubled, but Spark writes \"
            taken: list[str] = []
            try:
                cells = self._parsed(first, taken, escape)
                swallows_rows = taken and width > 1 and all(len(self._split(line)) == width for line in taken)
                is_suspect = may_be_literal or (not escape and '\\"' in first + "".join(taken))
                if not is_suspect or (len(cells) == width and not (may_be_literal and swallows_rows)):
                    self._line += 1 + len(taken)
                    return cells
            except csv.Error as error:
                problem = problem or error
            self._lines.extendleft(reversed(taken))
            if '\\"' not in first + "".join(taken):
                break
        self._line += 1
        if may_be_literal:
            return self._split(first)
        if "field larger" in str(problem):
            raise too_long(self._origin.line(self._line), "is a quotation mark not closed?")
        raise ValueError(
            f"{self._origin.line(self._line)} starts a malformed record ({problem}); a quoted cell must be closed, "
            'and a quotation mark inside it doubled, as in "a ""b"" c"'
        )

    def _is_data(self, cells: list[str], line: int) -> bool:
        names, stripped = self._names, list(map(str.strip, cells))
        if not any(stripped) or (stripped[: len(names)] == names and not any(stripped[len(names) :])):
            return False  # tables that were joined repeat their header
        after_short, self._short_before = self._short_before, len(cells) * (len(cells) < len(names))
        known = self._known.intersection(stripped)
        # Spreadsheets leave out a row's last empty cells. A raw line break leaves short rows too, with no id first.
        is_broken = len(cells) == 1 or (after_short and after_short + len(cells) <= len(names) + 1)
        if (
            len(known) > 1
            and 2 * len(known) >= _filled(stripped)
            and not any(map(_NUMBER.fullmatch, stripped))
        ):
            problem = (
                f"is a second header, {stripped!r:.100}; pass the tables that were joined as separate files"
            )
        elif any(stripped[len(names) :]) or (
            len(cells) < len(names) and is_broken and not re.fullmatch(r"[\w-]*\d[\w-]*", stripped[0])
        ):
            problem = (
                f"has {len(cells)} cell(s), and the header has {len(names)}; a cell that holds {self._delimiter!r} "
                "or a line break must be in quotation marks"
            )
        else:
            return True
        raise ValueError(f"{self._origin.line(line)} {problem}")

    def _one_by_one(self) -> Records:
        rows, lines, size, width = [], [], 0, len(self._names)
        while self._lines and size <= text.BLOCK_BYTES:
            line, cells = self._line + 1, self._row(self._lines.popleft())
            cells = [f"{self._delimiter} ".join(cells)] if width == 1 else cells
            is_plain = (
                len(cells) == width and cells[0].strip() and self._known.isdisjoint(map(str.strip, cells))
            )
            if is_plain:
                self._short_before = 0
            if is_plain or self._is_data(cells, line):
                rows.append(cells)
                lines.append(line)
                size += sum(map(len, cells))
        columns = [[row[column] if column < len(row) else "" for row in rows] for column in self._columns]
        return Records(columns, lambda row: self._origin.line(lines[row]))

    def next_records(self) -> Records | None:
        if not self._lines:
            if (block := next(self._blocks, None)) is None:
                return None
            if regular := self._regular(block):
                return regular
            self._lines.extend(io.StringIO(block.removeprefix("\ufeff"), newline=""))
        return self._one_by_one()


def table_records(stream: TextStream, header: Header, fields: Fields) -> Iterator[Records]:
    parser = _Parser(stream, header, fields)
    while True:
        with _limit_in_use:  # the limit is the whole process's, so it is put back
            before = csv.field_size_limit(text.LONGEST_RECORD)
            try:
                records = parser.next_records()
            finally:
                csv.field_size_limit(before)
        if records is None:
            return
        yield records
