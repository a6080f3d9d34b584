"""Reading evaluation sets: analogy questions, and word pairs rated by people."""

import csv
import math
import re
import statistics
from typing import NamedTuple

import numpy as np

from fastcbow.system.files import PathLike, reading, shown
from fastcbow.system.filetypes import refuse_foreign

MAX_BYTES = 100_000_000

Line = tuple[int, str]  # with its number

_SAMPLE_LINES = 200
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_ENDS_IN_FRACTION = re.compile(r"\d[.,]\d+\s*$")
_COMMENT_OR_EMPTY = re.compile(r'[\t;, "]*+(?:$|#|// |sep=.$)')  # Excel's hint counts as a comment
_TAG_OR_SENTENCE = re.compile(r"(?i)\W+|[a-z]|noun|verb|adj(ective)?|adv(erb)?|true|false|(\S+\s+){8}.*")
_COLUMN_NAME = re.compile(r"(?i)(?!(?:n/?a|nan|null|none|inf)$)[(\[]?[^\W\d]")
_WORD_NAME = re.compile(r"(?i)(?:word|w|term|lemma|concept|item|verb|noun)[\W_]*[12ab]\W*$")
_RATING_NAME = re.compile(r"(?i)sim|rel(?!iab)|scor|rating|human|gold|judg|mean|av(?:era)?g")
_NO_RATING_NAME = re.compile(  # the last two are HyperLex's second scale, and its raters' own scores
    r"(?i)std|dev|var|err|assoc|conc|freq|count|(?<![a-z])(?:sd|se|n|num|id|min|max)(?![a-z])|_0_10|scores\.\."
)
_PAIR_FORM = "two words and a rating, split by tabs, commas, semicolons or spaces throughout"
_ANALOGY_FORM = "four words a line (a is to b as c is to d), under optional ': section' lines"
_EITHER_FORM = f"expected rated pairs, which are {_PAIR_FORM}; or analogies, which are {_ANALOGY_FORM}"
_NAME_THEM = "keep just three columns, or add a header that names them word1, word2 and score"


class EvaluationSet(NamedTuple):
    """Rated pairs, or analogies: [a, b, c, d] says that a is to b as c is to d."""

    questions: list[list[str]]
    ratings: list[float]  # one for each pair
    sections: list[str]  # the name of each analogy's section


def _line_error(path: str, line: Line, cause: str) -> ValueError:
    return ValueError(f"{path}, line {line[0]} ({line[1][:60]!r}): {cause}")


def _holds_analogies(start: list[str]) -> bool:
    """Whether it starts with a section, or is four words a line, not some table that happens to split so."""
    if start[0].lstrip().startswith(":"):  # which is also a word in a vector file
        return 2 * sum(bool(_ENDS_IN_FRACTION.search(text)) for text in start[1:]) < len(start)
    if any(_NUMBER.fullmatch(cell) for text in start for cell in re.split('[\t;, "]+', text)):
        return False
    rows = [words for text in start if len(words := text.split()) == 4 and text.strip().count("\t") in (0, 3)]
    if 2 * len(rows) < len(start) or all(any(word[-1] in ",;:.?!" for word in words) for words in rows):
        return False
    a, b, c, d = columns = [set(column) for column in zip(*rows, strict=True)]
    tags = sum(all(map(_TAG_OR_SENTENCE.fullmatch, column)) for column in columns)
    has_categories = any(len(x) > 8 * len(y) for x, y in [(a, b), (b, a), (c, d), (d, c)])
    return not has_categories and (tags in (0, 4) or len(rows) == 1)


def _analogies(path: str, lines: list[Line]) -> EvaluationSet:
    found, section = EvaluationSet([], [], []), "unnamed"
    for line in lines:
        words = line[1].split()
        if words[0] == ":" or (words[0][0] == ":" and len(words) != 4):
            section = line[1].strip(": \t")
        elif len(words) == 4:
            found.questions.append(words)
            found.sections.append(section)
        else:
            raise _line_error(path, line, f"expected {_ANALOGY_FORM}")
    if not found.questions:
        raise ValueError(f"{path} has sections but no questions; a question is a line of four words")
    return found


def _cells(text: str, separator: str) -> list[str]:
    if separator == " ":
        text = text.replace("\t", " ").strip(" ")
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # an enormous cell
        return []
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def _value(cell: str) -> float:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan


def _is_rated(cells: list[str]) -> bool:
    return len(cells) >= 3 and any(map(_NUMBER.fullmatch, cells))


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


def _word_columns(columns: list[tuple[str, ...]], names: list[str], numeric: list[int]) -> list[int]:
    """By their names; else the columns of text, or the two that stand side by side; else ids before a rating."""
    if len(named := [k for k, name in enumerate(names) if _WORD_NAME.match(name)]) == 2:
        return named
    texts = [k for k, cells in enumerate(columns) if k not in numeric and any(cells)]
    if len(texts) < 2 and len(columns) == 3 + (names[:1] == [""]):
        ids = [len(columns) - 3, len(columns) - 2]
        return [k for k in ids if all(re.fullmatch(r"[^.,\d]*\d[^.,]*", cell) for cell in columns[k])]
    if len(columns) > 3:
        texts = [k for k in texts if not all(map(_TAG_OR_SENTENCE.fullmatch, columns[k]))]
    if len(texts) > 2:  # categories repeat far more than words do
        kinds = {k: len(set(columns[k])) for k in texts}
        texts = [k for k in texts if 2 * kinds[k] > sorted(kinds.values())[-2]]
    return [k for k in texts if len(texts) == 2 or k - 1 in texts or k + 1 in texts]


def _rating_columns(columns: list[tuple[str, ...]], names: list[str], numeric: list[int]) -> list[int]:
    """By its name; else the only numbers apart from row numbers; else the mean of the raters' own."""
    if len(columns) == 3:
        return numeric
    name = dict(enumerate(names))
    found = [k for k in numeric if name.get(k) != "" and not _NO_RATING_NAME.search(name.get(k, ""))]
    if named := [k for k in found if _RATING_NAME.search(name.get(k, ""))]:
        return [k for k in named if re.search("(?i)mean|av(era)?g", name[k])] or named
    is_whole = [all(map(str.isdecimal, cells)) for cells in columns]
    if (
        len(found) > 1
        and found[0] == 0
        and is_whole[0]
        and list(columns[0]) == sorted(set(columns[0]), key=int)
    ):
        found = found[1:]
    if len(found) < 3:
        return found
    if not is_whole[found[0]] and all(is_whole[k] for k in found[1:]):
        return found[:1]  # a mean, perhaps without outliers
    numbers = np.array([[_value(cell) for cell in columns[k]] for k in found])
    return list(np.compress((abs(numbers - numbers.mean(axis=0)) <= 0.05).all(axis=1), found))


def _columns(table: list[list[str]]) -> tuple[list[tuple[str, ...]], list[int]]:
    """The columns of the first rows that hold a rating, and which of them are mostly numbers."""
    rated = list(filter(_is_rated, table[:_SAMPLE_LINES]))
    width = statistics.mode(map(len, rated or [[]]))
    columns = list(zip(*(cells[:width] for cells in rated if len(cells) >= width), strict=True))
    counts = [sum(map(bool, map(_NUMBER.fullmatch, column))) for column in columns]
    return columns, [k for k, column in enumerate(columns) if 2 * counts[k] >= len(column)]


def _pairs(path: str, lines: list[Line]) -> EvaluationSet:
    middle = len(lines) // 2  # which is below any header
    sample = [text for _, text in lines[middle:][:_SAMPLE_LINES]]
    separator = max("\t;, ", key=lambda s: sum(_is_rated(_cells(text, s)) for text in sample))
    table = [_cells(text, separator) for _, text in lines]
    start = _first_pair(lines, table, separator, _columns(table[middle:])[1])
    names, lines, table = table[start - 1] if start else [], lines[start:] or lines, table[start:]
    columns, numeric = _columns(table)
    if not (width := len(columns)):
        raise _line_error(path, lines[0], f"no word pairs with a rating here or below; {_EITHER_FORM}")
    has_raters = len(numeric) > 2 + bool(names)  # whose number may differ from pair to pair
    if len(names) == width - 1 and 0 in numeric:  # R gives its row names no heading
        names = ["", *names]
    if (len(names) < width and not has_raters) or (len(names) > width and separator == " "):
        names = []  # they do not line up with the columns

    words = _word_columns(columns, names[:width], numeric)
    if len(words) != 2:
        raise _line_error(path, lines[0], f"the two words are ambiguous; {_EITHER_FORM}")
    candidates = _rating_columns(columns, names, [k for k in numeric if k not in words])
    if len(candidates) != 1:
        raise _line_error(path, lines[0], f"the column of the rating is ambiguous; {_NAME_THEM}")
    found, (rating,), width = EvaluationSet([], [], []), candidates, max(width, len(names))
    for line, cells in zip(lines, table, strict=True):
        if not has_raters and any(map(_NUMBER.fullmatch, cells[width:])):
            raise _line_error(path, line, f"{len(cells)} columns, not {width}, so the rating is ambiguous")
        *pair, cell = (cells[k] if k < len(cells) else "" for k in (*words, rating))
        if not all(pair) or not math.isfinite(value := _value(cell)):
            raise _line_error(path, line, f"a cell is empty, or the rating not finite; expected {_PAIR_FORM}")
        found.questions.append(pair)
        found.ratings.append(value)
    commas = [k for k, cells in enumerate(table) if "," in cells[rating]]
    if 0 < len(commas) < len(table) and all(_THOUSANDS.fullmatch(table[k][rating]) for k in commas):
        raise _line_error(
            path, lines[commas[0]], "the comma may mark decimals or thousands; write ratings like 1234.5"
        )
    return found


def read_set(path: PathLike, encoding: str) -> EvaluationSet:
    name = shown(path)
    with reading(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    refuse_foreign(data[:1024], name)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{name} is too large for an evaluation set, which may have {MAX_BYTES:,} bytes")
    try:
        every = re.split("\r\n?|\n", data.decode(encoding).removeprefix("\ufeff"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{name}, line {line}: not valid {error.encoding}; save the file as UTF-8, "
            "or name its encoding with encoding= (--set-encoding)"
        ) from None
    lines = [
        (n, text) for n, text in enumerate(every, 1) if text.strip() and not _COMMENT_OR_EMPTY.match(text)
    ]
    if not lines:
        raise ValueError(f"{name} holds no analogies and no word pairs")
    read = _analogies if _holds_analogies([text for _, text in lines[:_SAMPLE_LINES]]) else _pairs
    return read(name, lines)
