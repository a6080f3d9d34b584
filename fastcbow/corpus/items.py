"""Splitting a line into items at a separator, so that each item keeps its spaces and its case."""

import csv
import re

# Kernels split at white space. So a space stands for the separator, and this control character for a space.
HIDDEN_SPACE = "\x1e"
_HIDE_SPACES = bytes.maketrans(b" \t\v\f\xff", 4 * HIDDEN_SPACE.encode() + b" ")
_QUOTED_LINE = re.compile(r'\s*"([^"]*)"\s*')


def _cells(line: str, separator: str) -> list[str]:
    """The parts of a line, without the quotation marks that a CSV writer puts round some."""
    if '"' not in line or len(separator) > 1 or separator == '"':
        return line.split(separator)
    if (quoted := _QUOTED_LINE.fullmatch(line)) and f"{separator} " not in line:
        return quoted[1].split(separator)  # a spreadsheet held the whole basket in one cell
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return line.split(separator)


def split_items(line: str, separator: str) -> list[str]:
    """The items of a line, without the space around them. Empty ones are left out."""
    items = (cell.strip() for cell in _cells(line, separator))
    return [
        item if item.isprintable() else re.sub(f"[\t\v\f{HIDDEN_SPACE}]", " ", item) for item in items if item
    ]


def spaced_items(data: bytes, separator: str) -> bytes:
    """Whole lines of valid UTF-8, with spaces between their items and HIDDEN_SPACE within them."""
    mark = b"\xff"  # which UTF-8 never has
    if b'"' not in data:
        return data.replace(separator.encode(), mark).translate(_HIDE_SPACES)
    parts = re.split("([\r\n])", data.decode())  # lines and their ends take turns
    marked = (mark.join(cell.encode() for cell in _cells(part, separator)) for part in parts)
    return b"".join(marked).translate(_HIDE_SPACES)


def stripped_items(lines: str) -> str:
    """An item on each line, as `spaced_items` wrote it, without the space around it."""
    items = lines.replace(HIDDEN_SPACE, " ").split("\n")
    return "\n".join(map(str.strip, items)).replace(" ", HIDDEN_SPACE)
