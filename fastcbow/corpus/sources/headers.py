"""Finding a table's header, below any titles and notes."""

from collections.abc import Iterable
from typing import NamedTuple

from .fields import key_for
from .table_shapes import NUMBER, filled, first_rows

LATEST_HEADER = 50  # rows


class Header(NamedTuple):
    """The row that names a table's columns."""

    delimiter: str
    names: list[str]
    last_line: int


def find_header(head: str, delimiters: Iterable[str], field: str) -> Header | None:
    """The header among the first rows that has this field, by whichever delimiter finds one first."""
    found = []
    for delimiter in delimiters:
        numbered = first_rows(head, delimiter, LATEST_HEADER)
        rows = list(numbered.values())
        for place, (line, row) in enumerate(numbered.items()):
            if (name := key_for(field, row)) is not None:
                if _is_header(rows[:place], row, rows[place + 1 :], row.index(name)):
                    found.append(Header(delimiter, row, line))
                break
    return min(found, key=lambda header: (len(header.names) == 1, header.last_line), default=None)


def late_header(head: str, delimiters: Iterable[str], field: str) -> Header | None:
    """A header with this field that comes past the limit, above rows of its width that go on to the end."""
    if field.lower() not in head.lower():
        return None
    lines = head.splitlines()
    for number, line in enumerate(lines[LATEST_HEADER:], start=LATEST_HEADER + 1):
        if len(line) > 2000 or field.lower() not in line.lower():
            continue
        for delimiter in filter(line.__contains__, delimiters):
            names = [name.strip(' "') for name in line.split(delimiter)]
            if key_for(field, names) is None or any(name.count(" ") > 2 for name in names):
                continue
            rows = list(first_rows("\n".join(lines[number:]), delimiter, None).values())
            if rows and sum(len(row) == len(names) for row in rows) >= 0.9 * (len(rows) - 1):
                return Header(delimiter, names, number)
            return None
    return None


def _is_header(above: list[list[str]], row: list[str], below: list[list[str]], column: int) -> bool:
    """Whether a row that holds a field's name is the header, and not data that happens to hold it."""
    names = list(filter(None, row))
    counts_from_zero = names == list(map(str, range(len(names))))  # as pandas names its columns
    has_numbers = any(map(NUMBER.fullmatch, names)) and not counts_from_zero
    signs_of_data = [
        bool(above),
        has_numbers,
        has_numbers and row[column].isdigit(),
        any(other[column : column + 1] == [row[column]] and set(other) != set(row) for other in below),
        any(name.count(" ") > 1 for name in names),
    ]
    if sum(signs_of_data) >= 2:
        return False
    if not above:
        return True
    fits_the_rows = max(map(filled, below), default=0) <= len(row) and (len(row) > 1 or len(above) < 3)
    return fits_the_rows and all(_is_title(title, row) for title in above)


def _is_title(row: list[str], header: list[str]) -> bool:
    """Whether a row above the header is a title, which fills one cell, or a note such as "Made on:,Monday"."""
    may_be_note = filled(header) > 2 or row[0].endswith(":")
    return filled(row) <= 1 + may_be_note or len(row) < len(header)
