"""Reading evaluation sets: analogy questions, and word pairs rated by people."""

import csv
import math
import re
from typing import NamedTuple

from fastcbow.system.files import PathLike, reading

MAX_BYTES = 100_000_000

Line = tuple[int, str]

_SEPARATORS = "\t;, "
_RATING = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_COLUMN_NAME = re.compile(r"(?!(?:n/?a|nan|null|none|inf)$)[(\[]?[^\W\d]", re.IGNORECASE)
_PAIR_FORM = "expected just two words and a rating, split by tabs, commas, semicolons or spaces throughout"


class Analogies(NamedTuple):
    path: PathLike
    sections: dict[str, list[list[str]]]  # a question is [a, b, c, d]: a is to b as c is to d


class Pairs(NamedTuple):
    path: PathLike
    words: list[list[str]]
    ratings: list[float]


def _lines(path: PathLike, encoding: str) -> list[Line]:
    """The lines that are neither comments nor empty, with their numbers."""
    with reading(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{path} is too large for an evaluation set, which may have {MAX_BYTES:,} bytes")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path}, line {line}: not valid {error.encoding}; save the file as UTF-8, "
            "or name its encoding with encoding= (--set-encoding)"
        ) from None
    every = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    lines = [
        (n, line) for n, line in enumerate(every, 1) if line.lstrip(_SEPARATORS + '"')[:1] not in ("", "#")
    ]
    if not lines:
        raise ValueError(f"{path} holds no analogies and no word pairs")
    return lines


def _problem(path: PathLike, line: Line, cause: str) -> ValueError:
    return ValueError(f"{path}, line {line[0]} ({line[1][:60]!r}): {cause}")


def _analogies(path: PathLike, lines: list[Line]) -> Analogies:
    sections: dict[str, list[list[str]]] = {}
    name = "unnamed"
    for line in lines:
        words = line[1].split()
        if not words:  # only no-break spaces and the like
            continue
        if words[0] == ":" or (words[0][0] == ":" and len(words) != 4):
            name = line[1].strip(": \t")
        elif len(words) == 4:
            sections.setdefault(name, []).append(words)
        else:
            raise _problem(path, line, "expected four words with spaces between them, or ': section'")
    if not sections:
        raise ValueError(f"{path} has sections but no questions; a question is a line of four words")
    return Analogies(path, sections)


def _cells(text: str, separator: str) -> list[str]:
    if separator == " ":
        text = text.replace("\t", " ").strip(" ")
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # an enormous cell
        return []
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_rated(cells: list[str]) -> bool:
    return len(cells) >= 3 and _RATING.fullmatch(cells[-1]) is not None


def _ratings(path: PathLike, lines: list[Line], cells: list[str]) -> list[float]:
    """A comma is a decimal mark, unless it could as well group thousands and that would change the order."""
    commas = [k for k, cell in enumerate(cells) if "," in cell]
    if 0 < len(commas) < len(cells) and all(_THOUSANDS.fullmatch(cells[k]) for k in commas):
        cause = f"the comma in {cells[commas[0]]} may mark decimals or thousands; write ratings like 1234.5"
        raise _problem(path, lines[commas[0]], cause)
    ratings = [float(cell.replace(",", ".")) for cell in cells]
    for line, rating in zip(lines, ratings, strict=True):
        if not math.isfinite(rating):
            raise _problem(path, line, "the rating is not finite; correct or remove the line")
    return ratings


def _first_pair(lines: list[Line], table: list[list[str]], separator: str) -> int:
    """The place of the first line below any titles and the header. A pair with a bad rating is neither."""
    for place, cells in enumerate(table):
        is_header = len(cells) >= 3 and _COLUMN_NAME.match(cells[-1])
        if is_header and separator != " ":  # with spaces, a title looks just like a header
            return place + 1
        is_title = len(cells) <= 1 and not any(_is_rated(_cells(lines[place][1], s)) for s in "\t;,")
        if not is_header and not is_title:
            return place
    return 0


def _pairs(path: PathLike, lines: list[Line]) -> Pairs:
    if lines[0][1].lower().startswith("sep="):  # a hint that spreadsheets write
        lines = lines[1:] or lines
    separator = max(_SEPARATORS, key=lambda s: sum(_is_rated(_cells(text, s)) for _, text in lines[:100]))
    table = [_cells(text, separator) for _, text in lines]
    start = _first_pair(lines, table, separator)
    header = table[start - 1] if start else []
    row_names = int(len(header) == 4 and not header[0])  # as pandas and R write them
    lines, table = lines[start:], [cells[row_names:] for cells in table[start:]]
    if not lines:
        raise ValueError(f"{path} has a header but no word pairs")
    for line, cells in zip(lines, table, strict=True):
        if len(cells) > 3 and _is_rated(cells):
            cause = f"{len(cells)} columns, so the words and the rating are ambiguous; keep only those three"
            raise _problem(path, line, cause)
        if not _is_rated(cells) or not all(cells):
            raise _problem(path, line, _PAIR_FORM)
    return Pairs(path, [cells[:2] for cells in table], _ratings(path, lines, [cells[2] for cells in table]))


def read_set(path: PathLike, encoding: str) -> Analogies | Pairs:
    """Analogies if the file starts with a section, or with lines of four words and no rating; else pairs."""
    lines = _lines(path, encoding)
    start = [text for _, text in lines[:100]]
    rated = any(_RATING.fullmatch(cell) for text in start for cell in re.split('[\t;, "]+', text)[2:])
    if start[0].lstrip().startswith(":") or (not rated and any(len(text.split()) == 4 for text in start)):
        return _analogies(path, lines)
    return _pairs(path, lines)
