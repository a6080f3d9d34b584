"""The records of CSV and TSV, as programs and spreadsheets write them."""

import collections
import contextlib
import csv
import io
import itertools
import re
import threading
from collections.abc import Iterator

from . import text
from .fields import Fields
from .headers import Header
from .protocol import Records
from .records import LONGEST_LIST, check_length
from .table_shapes import CASES, NUMBER, USUAL_NAMES, filled, with_tabs
from .text import LINES, Block, TextStream

_ROW_END = "\r"  # a cell that is put after each row, to check the rows' widths all at once
_TOO_LONG = "field larger than the limit"  # as the csv module says it
_limit_lock = threading.Lock()


@contextlib.contextmanager
def _allowing_long_cells() -> Iterator[None]:
    """Raise the csv module's limit for a moment. It is the whole process's, so it is put back."""
    with _limit_lock:
        before = csv.field_size_limit(text.LONGEST_RECORD)
        try:
            yield
        finally:
            csv.field_size_limit(before)


class _Lines:
    """A table's text, to be taken by blocks or by lines. Lines can be put back."""

    def __init__(self, stream: TextStream, delimiter: str) -> None:
        self._blocks = stream.blocks(LINES, "record")
        self._blocks_ahead: collections.deque[Block] = collections.deque()
        self._delimiter = delimiter
        self.waiting: collections.deque[str] = collections.deque()  # read, and not parsed yet

    def next_block(self) -> str | None:
        """The next whole lines, or None at the end."""
        block = self._blocks_ahead.popleft() if self._blocks_ahead else next(self._blocks, None)
        if block is None:
            return None
        lines = block.decode().replace("\ufeff", "")  # files that were joined keep their byte order marks
        return with_tabs(lines, self._delimiter)[0]

    def take(self, taken: list[str]) -> Iterator[str]:
        """Give line after line, and note each in `taken`."""
        while True:
            if not self.waiting:
                if taken:
                    self._check_cell_is_closed()
                if (block := self.next_block()) is None:
                    return
                self.waiting.extend(io.StringIO(block, newline=""))
            else:
                taken.append(self.waiting.popleft())
                yield taken[-1]

    def _check_cell_is_closed(self) -> None:
        """Look ahead for the end of a quoted cell that outlasts its block, and raise if there is none.

        The csv module would find out too, but only after taking eight bytes for each character.
        """
        size = 0
        for place in itertools.count():
            if place == len(self._blocks_ahead):
                if (block := next(self._blocks, None)) is None:
                    raise csv.Error("unexpected end of data")
                self._blocks_ahead.append(block)
            data = self._blocks_ahead[place].data
            data = data.replace(b'\\"', b'\\",').replace(b'""', b"")
            if (quote := data.find(b'"')) >= 0:
                if data[quote + 1 : quote + 2] not in f"{self._delimiter[0]},\r\n".encode():
                    raise csv.Error("a quotation mark is not closed")
                return
            size += len(data)
            if size > text.LONGEST_RECORD:
                raise csv.Error(_TOO_LONG)


class TableRecords(Iterator[Records]):
    """The records under a header: a block at a time where all is regular, and else one by one."""

    def __init__(self, stream: TextStream, header: Header, fields: Fields) -> None:
        self._origin = stream.origin
        self._delimiter = with_tabs("", header.delimiter)[1]
        self._names = header.names
        self._columns = [header.names.index(name) for name in fields.columns(header.names, nested=False)]
        self._own_names = {case(name) for name in header.names if name for case in CASES}
        self._possible_names = self._own_names | USUAL_NAMES  # in the header of another table
        self._width_of_last_row = len(header.names)
        self._lines = _Lines(stream, header.delimiter)
        self._line = header.last_line  # the number of the last line that was parsed
        for _ in range(header.last_line):
            next(self._lines.take([]))

    def __next__(self) -> Records:
        block = "" if self._lines.waiting else self._lines.next_block()
        if block is None:
            raise StopIteration
        if len(block) > LONGEST_LIST:
            check_length(block.count(","), self._origin.lines([self._line + 1]))
        with _allowing_long_cells():
            return self._regular_records(block) or self._records_one_by_one(block)

    def _csv_rows(self, lines: Iterator[str], escape: str | None = None) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self._delimiter,
            skipinitialspace=self._delimiter != "\t",
            escapechar=escape,
            strict=True,
        )

    def _all_cells(self, block: str) -> list[str]:
        """The cells of a block with _ROW_END after each row, or none if its quoting needs a closer look."""
        delimiter = self._delimiter
        if '"' not in block:
            return block.replace("\n", f"{delimiter}{_ROW_END}{delimiter}").split(delimiter)[:-1]
        if '\\"' not in block and block.count('"') % 2 == 0:
            with contextlib.suppress(csv.Error):
                return [cell for row in self._csv_rows(io.StringIO(block)) for cell in (*row, _ROW_END)]
        return []

    def _regular_records(self, block: str) -> Records | None:
        """A block's records, if each row has the header's width, and none is empty or may be another header."""
        if "\r" in block:
            block = block.replace("\r\n", "\n")
            if "\r" in block:
                return None
        delimiter = self._delimiter
        width = len(self._names)
        step = width + 1
        cells = self._all_cells(block)
        lines = block.count("\n")
        rows = cells.count(_ROW_END) if '"' in block else lines
        if not rows or len(cells) != rows * step or cells[width::step] != [_ROW_END] * rows:
            return None
        if delimiter == "\t" and rows != lines:
            return None
        if delimiter != "\t" and any(cell.startswith(" ") for cell in cells[:step]):
            return None
        columns = [cells[column::step] for column in range(width)]
        # A header has two known names, so the long cells of text need no look.
        others = [column for place, column in enumerate(columns) if place != self._columns[0] or width == 1]
        if not all(map(self._possible_names.isdisjoint, others)):
            return None
        if f"\n{delimiter * (width - 1)}\n" in f"\n{block}" and not all(columns[0]):
            return None

        first_line = self._line + 1
        self._line += lines

        def place(row: int) -> str:
            breaks_in_cells = "".join(cells[: row * step]).count("\n")
            return self._origin.line(first_line + row + breaks_in_cells)

        return Records([columns[column] for column in self._columns], place)

    def _records_one_by_one(self, block: str) -> Records:
        self._lines.waiting.extend(io.StringIO(block, newline=""))
        rows = {}
        size = 0
        while self._lines.waiting and size <= text.BLOCK_BYTES:
            line = self._line + 1
            cells = self._next_row()
            if len(self._names) == 1:  # a single column is often written without quoting
                cells = [f"{self._delimiter} ".join(cells)]
            if self._is_data(cells, line):
                rows[line] = cells
                size += sum(map(len, cells))
        columns = [[row[k] if k < len(row) else "" for row in rows.values()] for k in self._columns]
        return Records(columns, self._origin.lines(list(rows)))

    def _next_row(self) -> list[str]:
        """The cells of the next record."""
        width = len(self._names)
        unquoted = self._lines.waiting[0].rstrip("\r\n").split(self._delimiter)
        # Programs write TSV without quoting, and spreadsheets with it. Lines that are whole rows mean the first.
        may_be_unquoted = self._delimiter == "\t" and len(unquoted) == width
        problem = None
        for escape in (None, "\\"):  # a quotation mark inside a cell is doubled, but Spark writes \"
            taken: list[str] = []
            try:
                cells = next(self._csv_rows(self._lines.take(taken), escape))
            except csv.Error as error:
                cells = None
                problem = problem or error
            has_escapes = any('\\"' in line for line in taken)
            if cells is not None:
                are_rows = width > 1 and len(taken) > 1 and all(t.count("\t") == width - 1 for t in taken)
                is_suspect = len(cells) != width and (may_be_unquoted or (has_escapes and not escape))
                if not is_suspect and not (may_be_unquoted and are_rows):
                    self._line += len(taken)
                    return cells
            self._lines.waiting.extendleft(reversed(taken))
            if not has_escapes:
                break

        self._line += 1
        if may_be_unquoted:
            self._lines.waiting.popleft()
            return unquoted
        place = self._origin.line(self._line)
        if "field larger" in str(problem):
            raise text.too_long(place, "is a quotation mark not closed?")
        cure = 'a quoted cell must be closed, and a quotation mark inside it doubled, as in "a ""b"" c"'
        raise ValueError(f"{place} starts a malformed record ({problem}); {cure}")

    def _is_data(self, cells: list[str], line: int) -> bool:
        """Whether a row is a record, and neither empty nor the header again. Raises if it is broken."""
        width = len(self._names)
        stripped = list(map(str.strip, cells))
        is_too_wide = any(stripped[width:])
        if not any(stripped) or (stripped[:width] == self._names and not is_too_wide):
            return False  # tables that were joined repeat their header
        if self._is_another_header(stripped):
            raise ValueError(
                f"{self._origin.line(line)} is a second header; pass each table as a file of its own"
            )
        # Spreadsheets leave out a row's last empty cells. A raw line break leaves short rows too, with no id first.
        is_piece = len(cells) < width and (
            len(cells) == 1 or self._width_of_last_row + len(cells) <= width + 1
        )
        if is_too_wide or (is_piece and not re.fullmatch(r"[\w-]*\d[\w-]*", stripped[0])):
            raise ValueError(
                f"{self._origin.line(line)} has {len(cells)} cell(s), and the header has {width}; a cell that holds "
                f"{self._delimiter!r} or a line break must be in quotation marks"
            )
        self._width_of_last_row = len(cells)
        return True

    def _is_another_header(self, cells: list[str]) -> bool:
        known = len(self._own_names.intersection(cells))
        if known > 1 and 2 * known >= filled(cells) and not any(map(NUMBER.fullmatch, cells)):
            return True
        return len(self._possible_names.intersection(cells)) == len(cells) > 1
