"""CSV and TSV, as programs and spreadsheets write them."""

import collections
import contextlib
import csv
import io
import itertools
import re
import statistics
import threading
from collections.abc import Iterator
from typing import NamedTuple

from . import checks, text
from .protocol import Records
from .records import LONGEST_LIST, Fields, check_length, key_for
from .text import LINES, TextStream

DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;|"}
_FIRST_ROWS = 50
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")
_NO_NAME = re.compile(rf"{_NUMBER.pattern}|(?:[^ ]* ){{3}}.*", re.DOTALL)  # a number, or four words
_TIME_OR_PRICE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d.*|(1\d|[89])\d{8}(\d{3})*|-?\d+\.\d+")
_CASES = (str, str.lower, str.title, str.upper)
_USUAL = "id key user author name kind type label title text body content review comment message sentence time item"
_USUAL_NAMES = {case(name) for name in _USUAL.split() for case in _CASES}
_limit_in_use = threading.Lock()


class Header(NamedTuple):
    delimiter: str
    names: list[str]
    last_line: int


def first_rows(head: str, delimiter: str) -> dict[int, list[str]]:
    """The rows that are not empty, each by the number of its last line."""
    reader, rows = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True), {}
    with contextlib.suppress(csv.Error):
        for row in itertools.islice(filter(any, reader), _FIRST_ROWS):
            rows[reader.line_num] = list(map(str.strip, row))
    return rows


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_header(above: list[list[str]], row: list[str], below: list[list[str]], column: int) -> bool:
    """Whether a row that holds a field's name is the header, and not data that happens to hold it."""
    names = list(filter(None, row))
    has_numbers = any(map(_NUMBER.fullmatch, names)) and names != list(map(str, range(len(names))))
    recurs = any(other[column : column + 1] == [row[column]] and set(other) != set(row) for other in below)
    signs_of_data = [above, has_numbers, has_numbers and row[column].isdigit(), recurs]
    signs_of_data.append(any(name.count(" ") > 1 for name in names))
    # A title fills one cell, and a note two, as in "Made on:,Monday".
    is_title = [_filled(r) <= 1 + (len(names) > 2 or r[0].endswith(":")) or len(r) < len(row) for r in above]
    fits = max(map(_filled, below), default=0) <= len(row) and (len(row) > 1 or len(above) < 3)
    return sum(map(bool, signs_of_data)) < 2 and all(is_title) and (fits or not above)


def find_header(head: str, delimiters: str, field: str) -> Header | None:
    found = []
    for delimiter in delimiters:
        rows = list((numbered := first_rows(head, delimiter)).values())
        for place, (line, row) in enumerate(numbered.items()):
            if (name := key_for(field, row)) is not None:
                is_header = _is_header(rows[:place], row, rows[place + 1 :], row.index(name))
                found += [Header(delimiter, row, line)] * is_header
                break
    return min(found, key=lambda header: (len(header.names) == 1, header.last_line), default=None)


def start_of(head: str, name: str) -> list[str] | None:
    """A table's first row, if rows have one width and the columns differ in kind. In baskets and prose they do not."""
    if checks.is_code_or_log(head, name):
        return None
    head = head if len(head) < 8192 else head[: head.rfind("\n", 0, 8192) + 1 or None]
    for delimiter in filter(head.__contains__, DELIMITERS["tsv"]):
        # In prose a space follows each comma or semicolon, but in numbers.
        tight = len(re.findall(rf"[{delimiter}](?! |\d\d\d\b[^,]|[\"'”’]?\s)", head))
        is_prose = delimiter in ",;" and 2 * tight < min(head.count("\n"), head.count(delimiter))
        if is_prose and not re.match(r"\w+(, \w+)+\r?\n", head):
            continue
        rows = list(first_rows(head, delimiter).values())
        width = statistics.mode([len(row) for row in rows if _filled(row) > 1] or [0])
        regular = [row for row in rows if len(row) == width and _filled(row) > 1]
        if not any(row[0] for row in regular):  # as in indented code
            continue
        titles = min(rows.index(regular[0]), 4)
        if len(regular) >= max(2, 0.7 * (len(rows) - titles)) and _are_columns(regular):
            return regular[0]
    return None


def _are_columns(rows: list[list[str]]) -> bool:
    columns = [(name, list(filter(None, cells))) for name, *cells in zip(*rows, strict=True) if any(cells)]
    names, values = [name for name, _ in columns], [cells for _, cells in columns]
    is_named = len(set(names)) == len(names) and not any(map(_NO_NAME.fullmatch, names))
    words = [statistics.fmean(len(c.split()) for c in [name, *cells][is_named:]) for name, cells in columns]
    has_text = max(words) >= 2.5 and (is_named or min(words) <= 1)
    has_times = {all(map(_TIME_OR_PRICE.fullmatch, cells)) for cells in values} == {True, False}
    has_ids = any(not re.search(r"\d", n) and all(re.search(r"\d", c) for c in cells) for n, cells in columns)
    # An item of a basket or a walk may stand in any column. A table's values repeat only within theirs.
    distinct = sum(len(set(cells)) for cells in values)
    are_apart = len(values) < distinct == len(set().union(*values)) <= sum(map(len, values)) - 5
    has_usual_names = 2 * len(_USUAL_NAMES.intersection(names)) >= len(names) > 1
    return has_text or has_times or (is_named and (has_ids or has_usual_names)) or are_apart


class TableRecords(Iterator[Records]):
    """The records under a header: a block at a time where all is regular, and else one by one."""

    def __init__(self, stream: TextStream, header: Header, fields: Fields) -> None:
        self._origin, (self._delimiter, self._names, self._line) = stream.origin, header
        self._columns = list(map(header.names.index, fields.columns(header.names, nested=False)))
        self._known = {case(name) for name in header.names if name for case in _CASES}
        self._possible = self._known | _USUAL_NAMES  # in the header of another table
        # Files that were joined keep their byte order marks.
        blocks = (block.decode() for block in stream.blocks(LINES, "record"))
        self._blocks = (block.replace("\ufeff", "") if "\ufeff" in block else block for block in blocks)
        self._lines: collections.deque[str] = collections.deque()  # read, and not parsed yet
        self._cells_before = len(header.names)
        list(itertools.islice(self._next_lines([]), header.last_line))

    def _next_lines(self, taken: list[str]) -> Iterator[str]:
        while self._lines or (block := next(self._blocks, None)) is not None:
            if self._lines:
                taken.append(self._lines.popleft())
                yield taken[-1]
            else:
                self._lines.extend(io.StringIO(block, newline=""))

    def _rows(self, lines: Iterator[str], escape: str | None = None) -> Iterator[list[str]]:
        dialect = {"delimiter": self._delimiter, "skipinitialspace": self._delimiter != "\t"}
        return csv.reader(lines, strict=True, escapechar=escape, **dialect)  # type: ignore[arg-type]

    def _regular(self, block: str) -> Records | None:
        """None unless each row has the header's width, and none is empty or may be another header."""
        delimiter, width, first, cells = self._delimiter, len(self._names) + 1, self._line + 1, []
        if "\r" in block and "\r" in (block := block.replace("\r\n", "\n")):
            return None
        # After each row comes a cell that holds only CR.
        if '"' not in block:
            cells = block.replace("\n", f"{delimiter}\r{delimiter}").split(delimiter)[:-1]
        elif '\\"' not in block and block.count('"') % 2 == 0:
            with contextlib.suppress(csv.Error):
                cells = [cell for row in self._rows(io.StringIO(block)) for cell in (*row, "\r")]
        lines = block.count("\n")
        rows = cells.count("\r") if '"' in block else lines
        if not rows or cells[width - 1 :: width] != ["\r"] * rows or len(cells) != rows * width:
            return None
        columns = [cells[column::width] for column in range(width - 1)]
        # A header has two known names, so the long cells of text need no look.
        others = [cells for k, cells in enumerate(columns) if k != self._columns[0] or width == 2]
        is_spaced = delimiter != "\t" and any(cell.startswith(" ") for cell in cells[:width])
        may_have_header = not all(map(self._possible.isdisjoint, others))
        if is_spaced or may_have_header or (delimiter == "\t" and rows != lines):
            return None
        if f"\n{delimiter * (width - 2)}\n" in f"\n{block}" and not all(columns[0]):
            return None
        self._line += lines
        return Records(
            [columns[column] for column in self._columns],
            lambda row: self._origin.line(first + row + "".join(cells[: row * width]).count("\n")),
        )

    def _row(self) -> list[str]:
        """The cells of the next record."""
        width, problem, literal = len(self._names), None, self._lines[0].rstrip("\r\n").split(self._delimiter)
        # Programs write TSV without quoting, and spreadsheets with it. Lines that are whole rows mean the first.
        may_be_literal = self._delimiter == "\t" and len(literal) == width
        for escape in (None, "\\"):  # a quotation mark inside a cell is doubled, but Spark writes \"
            taken: list[str] = []
            try:
                cells = next(self._rows(self._next_lines(taken), escape))
                are_rows = width > 1 and len(taken) > 1 and all(t.count("\t") == width - 1 for t in taken)
                may_be_escaped = not escape and '\\"' in "".join(taken)
                is_suspect = len(cells) != width and (may_be_literal or may_be_escaped)
                if not is_suspect and not (may_be_literal and are_rows):
                    self._line += len(taken)
                    return cells
            except csv.Error as error:
                problem = problem or error
            self._lines.extendleft(reversed(taken))
            if '\\"' not in "".join(taken):
                break
        self._line += 1
        if may_be_literal:
            self._lines.popleft()
            return literal
        if "field larger" in str(problem):
            raise text.too_long(self._origin.line(self._line), "is a quotation mark not closed?")
        cure = 'a quoted cell must be closed, and a quotation mark inside it doubled, as in "a ""b"" c"'
        raise ValueError(f"{self._origin.line(self._line)} starts a malformed record ({problem}); {cure}")

    def _is_data(self, cells: list[str], line: int) -> bool:
        width, stripped = len(self._names), list(map(str.strip, cells))
        if not any(stripped) or (stripped[:width] == self._names and not any(stripped[width:])):
            return False  # tables that were joined repeat their header
        known, at = len(self._known.intersection(stripped)), self._origin.line
        are_known = known > 1 and 2 * known >= _filled(stripped) and not any(map(_NUMBER.fullmatch, stripped))
        if are_known or len(self._possible.intersection(stripped)) == len(stripped) > 1:
            raise ValueError(f"{at(line)} is a second header; pass each table as a file of its own")
        # Spreadsheets leave out a row's last empty cells. A raw line break leaves short rows too, with no id first.
        is_piece = len(cells) < width and (len(cells) == 1 or self._cells_before + len(cells) <= width + 1)
        if any(stripped[width:]) or (is_piece and not re.fullmatch(r"[\w-]*\d[\w-]*", stripped[0])):
            cure = f"a cell that holds {self._delimiter!r} or a line break must be in quotation marks"
            raise ValueError(f"{at(line)} has {len(cells)} cell(s), and the header has {width}; {cure}")
        self._cells_before = len(cells)
        return True

    def _irregular(self, block: str) -> Records:
        self._lines.extend(io.StringIO(block, newline=""))
        rows, size = {}, 0
        while self._lines and size <= text.BLOCK_BYTES:
            line, cells = self._line + 1, self._row()
            cells = [f"{self._delimiter} ".join(cells)] if len(self._names) == 1 else cells
            if self._is_data(cells, line):
                rows[line], size = cells, size + sum(map(len, cells))
        columns = [[row[k] if k < len(row) else "" for row in rows.values()] for k in self._columns]
        return Records(columns, self._origin.lines(list(rows)))

    def __next__(self) -> Records:
        block = "" if self._lines else next(self._blocks)
        if len(block) > LONGEST_LIST:
            check_length(block.count(","), self._origin.lines([self._line + 1]))
        with _limit_in_use:  # the limit is the whole process's, so it is put back
            before = csv.field_size_limit(text.LONGEST_RECORD)
            try:
                return self._regular(block) or self._irregular(block)
            finally:
                csv.field_size_limit(before)
