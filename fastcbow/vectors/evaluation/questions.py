"""Reading evaluation sets: analogy questions, and word pairs rated by people."""

import csv
import itertools
import math
import re
from typing import NamedTuple

from fastcbow.system.files import PathLike, reading, shown
from fastcbow.vectors.formats.recognising import refuse_foreign

from .columns import RATING, TAG, Columns, number

MAX_BYTES = 100_000_000

Line = tuple[int, str]

_SEPARATORS = "\t;, "
_SAMPLE_LINES = 200
_ENDS_IN_FRACTION = re.compile(r"\d[.,]\d+\s*$")
_PART_OF_SPEECH = re.compile(r"(?<=.)[-_][nvjar]$", re.IGNORECASE)
_NO_ITEM = re.compile(r'[\t;, "]*+(?:$|#|// )')
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_COLUMN_NAME = re.compile(r"(?!(?:n/?a|nan|null|none|inf)$)[(\[]?[^\W\d]", re.IGNORECASE)
_PAIR_FORM = "two words and a rating, split by tabs, commas, semicolons or spaces throughout"
_ANALOGY_FORM = (
    "four words a line (a is to b as c is to d) with spaces between them, under optional ': section' lines"
)
_EITHER_FORM = f"expected rated pairs, which are {_PAIR_FORM}; or analogies, which are {_ANALOGY_FORM}"
_NAME_THEM = "keep just three columns, or add a header that names them word1, word2 and score"


class Analogies(NamedTuple):
    path: PathLike
    sections: dict[str, list[list[str]]]  # a question is [a, b, c, d]: a is to b as c is to d


class Pairs(NamedTuple):
    path: PathLike
    words: list[list[str]]
    ratings: list[float]

    def untagged(self) -> list[list[str]]:
        """The words without their parts of speech, if all have one, like MEN's "sun-n"."""
        if not all(_PART_OF_SPEECH.search(word) for pair in self.words for word in pair):
            return self.words
        return [[word[:-2] for word in pair] for pair in self.words]


def _lines(path: PathLike, encoding: str) -> list[Line]:
    """The lines that are neither comments nor empty, with their numbers."""
    with reading(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    refuse_foreign(path, data[:1024])
    if len(data) > MAX_BYTES:
        raise ValueError(
            f"{shown(path)} is too large for an evaluation set, which may have {MAX_BYTES:,} bytes"
        )
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{shown(path)}, line {line}: not valid {error.encoding}; save the file as UTF-8, "
            "or name its encoding with encoding= (--set-encoding)"
        ) from None
    every = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    lines = [(n, line) for n, line in enumerate(every, 1) if not _NO_ITEM.match(line)]
    if not lines:
        raise ValueError(f"{shown(path)} holds no analogies and no word pairs")
    return lines


def _problem(path: str, line: Line, cause: str) -> ValueError:
    return ValueError(f"{path}, line {line[0]} ({line[1][:60]!r}): {cause}")


def _analogies(path: str, lines: list[Line]) -> Analogies:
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
            raise _problem(path, line, f"expected {_ANALOGY_FORM}")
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
    return len(cells) >= 3 and any(map(RATING.fullmatch, cells))


def _ratings(path: str, lines: list[Line], cells: list[str]) -> list[float]:
    """A comma is a decimal mark, unless it could as well group thousands and that would change the order."""
    commas = [k for k, cell in enumerate(cells) if "," in cell]
    if 0 < len(commas) < len(cells) and all(_THOUSANDS.fullmatch(cells[k]) for k in commas):
        cause = f"the comma in {cells[commas[0]]} may mark decimals or thousands; write ratings like 1234.5"
        raise _problem(path, lines[commas[0]], cause)
    ratings = list(map(number, cells))
    for line, rating in zip(lines, ratings, strict=True):
        if not math.isfinite(rating):
            raise _problem(path, line, "the rating is not finite; correct or remove the line")
    return ratings


def _separator(lines: list[Line]) -> str:
    below_header = [text for _, text in lines[len(lines) // 2 :][:_SAMPLE_LINES]]
    return max(_SEPARATORS, key=lambda s: sum(_is_rated(_cells(text, s)) for text in below_header))


def _first_pair(lines: list[Line], table: list[list[str]], separator: str, numeric: list[int]) -> int:
    """The place of the first line below any titles and the header. A pair with a bad rating is neither."""
    for place, cells in enumerate(table):
        is_named = any(_COLUMN_NAME.match(cells[k]) for k in numeric if k < len(cells))
        is_named &= not any(map(_ENDS_IN_FRACTION.search, cells))
        is_header = len(cells) >= 3 and (is_named or cells[:3] == ["", "0", "1"])  # pandas' unnamed columns
        if is_header and separator != " ":  # with spaces, a title looks just like a header
            return place + 1
        is_title = len(cells) <= 1 and not any(_is_rated(_cells(lines[place][1], s)) for s in "\t;,")
        if not is_header and not is_title:
            return place
    return 0


def _pairs(path: str, lines: list[Line]) -> Pairs:
    if lines[0][1].lower().startswith("sep="):  # a hint that spreadsheets write
        lines = lines[1:] or lines
    separator = _separator(lines)
    table = [_cells(text, separator) for _, text in lines]
    if not (rated := list(itertools.islice(filter(_is_rated, table), _SAMPLE_LINES))):
        raise _problem(path, lines[0], f"no word pairs with a rating here or below; {_EITHER_FORM}")
    start = _first_pair(lines, table, separator, Columns(rated[len(rated) // 2 :]).numeric)
    names = table[start - 1] if start else []
    lines, table = lines[start:], table[start:]
    if not (rated := list(itertools.islice(filter(_is_rated, table), _SAMPLE_LINES))):
        raise ValueError(f"{path} has a header but no word pairs")
    columns = Columns(rated)
    has_votes = len(columns.numeric) > 2 + bool(names)  # the number of raters may differ from pair to pair
    if len(names) == columns.width - 1 and 0 in columns.numeric:  # R gives its row names no heading
        names = ["", *names]
    if (len(names) < columns.width and not has_votes) or (len(names) > columns.width and separator == " "):
        names = []  # they do not line up with the columns
    words = columns.words(names)
    if len(words) != 2:
        raise _problem(
            path, lines[0], f"the two words are {'ambiguous' if words else 'not found'}; {_EITHER_FORM}"
        )
    ratings = columns.ratings(names, words)
    if len(ratings) != 1:
        raise _problem(path, lines[0], f"the column of the rating is ambiguous; {_NAME_THEM}")
    used, width = [*words, *ratings], max(columns.width, len(names))
    for line, cells in zip(lines, table, strict=True):
        if not has_votes and any(map(RATING.fullmatch, cells[width:])):
            raise _problem(path, line, f"{len(cells)} columns, not {width}, so the rating is ambiguous")
        if (
            len(cells) <= max(used)
            or not all(cells[k] for k in words)
            or not RATING.fullmatch(cells[used[2]])
        ):
            raise _problem(path, line, f"expected {_PAIR_FORM}")
    pairs = [[cells[k] for k in words] for cells in table]
    return Pairs(path, pairs, _ratings(path, lines, [cells[used[2]] for cells in table]))


def _holds_analogies(start: list[str]) -> bool:
    """Whether it starts with a section, or is four words a line, not some table that happens to split so."""
    if start[0].lstrip().startswith(":"):  # which is also a word in a vector file
        return 2 * sum(bool(_ENDS_IN_FRACTION.search(text)) for text in start[1:]) < len(start)
    if any(RATING.fullmatch(cell) for text in start for cell in re.split('[\t;, "]+', text)):
        return False
    questions = [words for text in start if len(words := text.split()) == 4]
    if 2 * len(questions) < len(start) or any(0 < text.strip().count("\t") < 3 for text in start):
        return False
    if all(any(word[-1] in ",;:.?!" for word in words) for words in questions):  # prose, or commas
        return False
    a, b, c, d = columns = [set(column) for column in zip(*questions, strict=True)]
    tags = sum(all(map(TAG.fullmatch, column)) for column in columns)
    has_categories = any(len(x) > 8 * len(y) for x, y in [(a, b), (b, a), (c, d), (d, c)])
    return not has_categories and (tags in (0, 4) or len(questions) == 1)


def read_set(path: PathLike, encoding: str) -> Analogies | Pairs:
    lines = _lines(path, encoding)
    read = _analogies if _holds_analogies([text for _, text in lines[:_SAMPLE_LINES]]) else _pairs
    return read(shown(path), lines)
