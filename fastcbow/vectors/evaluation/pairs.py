"""Reading word pairs with their ratings, from tables whose columns differ from set to set."""

import csv
import math
import re
import statistics

import numpy as np

from .cells import (
    EITHER_FORM,
    ENDS_IN_FRACTION,
    NUMBER,
    PAIR_FORM,
    SAMPLE_LINES,
    TAG_OR_SENTENCE,
    Line,
    line_error,
)

Column = tuple[str, ...]

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_COLUMN_NAME = re.compile(r"(?i)(?!(?:n/?a|nan|null|none|inf)$)[(\[]?[^\W\d]")
_WORD_NAME = re.compile(r"(?i)(?:word|w|term|lemma|concept|item|verb|noun)[\W_]*[12ab]\W*$")
_RATING_NAME = re.compile(r"(?i)sim|rel(?!iab)|scor|rating|human|gold|judg|mean|av(?:era)?g")
_NO_RATING_NAME = re.compile(  # the last two are HyperLex's second scale, and its raters' own scores
    r"(?i)std|dev|var|err|assoc|conc|freq|count|(?<![a-z])(?:sd|se|n|num|id|min|max)(?![a-z])|_0_10|scores\.\."
)
_MEAN_NAME = re.compile("(?i)mean|av(era)?g")
_ID = re.compile(r"[^.,\d]*\d[^.,]*")
_MEAN_ROUNDING = 0.05
_NAME_THEM = "keep just three columns, or add a header that names them word1, word2 and score"


def read_pairs(path: str, lines: list[Line]) -> tuple[list[list[str]], list[float]]:
    """Return the pairs and their ratings. A ValueError names a line that does not fit, or an ambiguous column."""
    middle = len(lines) // 2  # which is below any header
    sample = [text for _, text in lines[middle:][:SAMPLE_LINES]]
    separator = max("\t;, ", key=lambda mark: sum(_is_rated(_cells(text, mark)) for text in sample))
    table = [_cells(text, separator) for _, text in lines]
    _, numeric = _sample_columns(table[middle:])
    start = _first_pair(lines, table, separator, numeric)
    names = table[start - 1] if start else []
    lines = lines[start:] or lines
    table = table[start:]

    columns, numeric = _sample_columns(table)
    width = len(columns)
    if not width:
        raise line_error(path, lines[0], f"no word pairs with a rating here or below; {EITHER_FORM}")
    has_raters = len(numeric) > (3 if names else 2)  # whose number may differ from pair to pair
    if len(names) == width - 1 and 0 in numeric:  # R gives its row names no heading
        names = ["", *names]
    if (len(names) < width and not has_raters) or (len(names) > width and separator == " "):
        names = []  # they do not line up with the columns
    word_columns = _word_columns(columns, names[:width], numeric)
    if len(word_columns) != 2:
        raise line_error(path, lines[0], f"the two words are ambiguous; {EITHER_FORM}")
    rating_columns = _rating_columns(
        columns, names, [place for place in numeric if place not in word_columns]
    )
    if len(rating_columns) != 1:
        raise line_error(path, lines[0], f"the column of the rating is ambiguous; {_NAME_THEM}")

    width = max(width, len(names))
    pairs = []
    rating_cells = []
    for line, cells in zip(lines, table, strict=True):
        if not has_raters and any(map(NUMBER.fullmatch, cells[width:])):
            raise line_error(path, line, f"{len(cells)} columns, not {width}, so the rating is ambiguous")
        *pair, rating = (
            cells[place] if place < len(cells) else "" for place in word_columns + rating_columns
        )
        if not all(pair) or not math.isfinite(_value(rating)):
            raise line_error(path, line, f"a cell is empty, or the rating not finite; expected {PAIR_FORM}")
        pairs.append(pair)
        rating_cells.append(rating)
    _check_commas(path, lines, rating_cells)
    return pairs, list(map(_value, rating_cells))


def _cells(text: str, separator: str) -> list[str]:
    """Split a line, and drop the empty cells at its end."""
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
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else math.nan


def _is_rated(cells: list[str]) -> bool:
    return len(cells) >= 3 and any(map(NUMBER.fullmatch, cells))


def _sample_columns(table: list[list[str]]) -> tuple[list[Column], list[int]]:
    """Return the columns of the first rows that hold a rating, and the places of those that are mostly numbers."""
    rated = list(filter(_is_rated, table[:SAMPLE_LINES]))
    width = statistics.mode(map(len, rated or [[]]))
    columns = list(zip(*(cells[:width] for cells in rated if len(cells) >= width), strict=True))
    numeric = []
    for place, column in enumerate(columns):
        numbers = list(filter(NUMBER.fullmatch, column))
        if 2 * len(numbers) >= len(column):
            numeric.append(place)
    return columns, numeric


def _first_pair(lines: list[Line], table: list[list[str]], separator: str, numeric: list[int]) -> int:
    """Return the place of the first line below any titles and the header. A pair with a bad rating is neither."""
    for place, cells in enumerate(table):
        is_header = _is_header(cells, numeric)
        if is_header and separator != " ":  # with spaces, a title looks just like a header
            return place + 1
        _, text = lines[place]
        is_title = len(cells) <= 1 and not any(_is_rated(_cells(text, mark)) for mark in "\t;,")
        if not is_header and not is_title:
            return place
    return 0


def _is_header(cells: list[str], numeric: list[int]) -> bool:
    """Return whether a row has a name above a column of numbers, or is pandas' header for unnamed columns."""
    if cells[:3] == ["", "0", "1"]:
        return True
    if len(cells) < 3 or any(map(ENDS_IN_FRACTION.search, cells)):
        return False
    return any(_COLUMN_NAME.match(cells[place]) for place in numeric if place < len(cells))


def _word_columns(columns: list[Column], names: list[str], numeric: list[int]) -> list[int]:
    """Return the places of the columns that may hold the two words."""
    named = [place for place, name in enumerate(names) if _WORD_NAME.match(name)]
    if len(named) == 2:
        return named
    texts = [place for place, cells in enumerate(columns) if place not in numeric and any(cells)]
    has_row_names = names[:1] == [""]
    if len(texts) < 2 and len(columns) == (4 if has_row_names else 3):  # two ids, and then the rating
        before_rating = [len(columns) - 3, len(columns) - 2]
        return [place for place in before_rating if all(map(_ID.fullmatch, columns[place]))]
    if len(columns) > 3:
        texts = [place for place in texts if not all(map(TAG_OR_SENTENCE.fullmatch, columns[place]))]
    if len(texts) > 2:  # categories repeat far more than words do
        distinct = {place: len(set(columns[place])) for place in texts}
        second_most = sorted(distinct.values())[-2]
        texts = [place for place in texts if 2 * distinct[place] > second_most]
    if len(texts) == 2:
        return texts
    # The two columns of words stand side by side.
    return [place for place in texts if place - 1 in texts or place + 1 in texts]


def _rating_columns(columns: list[Column], names: list[str], numeric: list[int]) -> list[int]:
    """Return the places of the columns that may hold the rating."""
    if len(columns) == 3:
        return numeric
    name_of = dict(enumerate(names))
    found = [
        place
        for place in numeric
        if name_of.get(place) != "" and not _NO_RATING_NAME.search(name_of.get(place, ""))
    ]
    named = [place for place in found if _RATING_NAME.search(name_of.get(place, ""))]
    if named:
        return [place for place in named if _MEAN_NAME.search(names[place])] or named

    is_whole = [all(map(str.isdecimal, cells)) for cells in columns]
    has_row_numbers = is_whole[0] and list(columns[0]) == sorted(set(columns[0]), key=int)
    if len(found) > 1 and found[0] == 0 and has_row_numbers:
        found = found[1:]
    if len(found) < 3:
        return found
    # The others may be the raters' own ratings, beside their mean.
    if not is_whole[found[0]] and all(is_whole[place] for place in found[1:]):
        return found[:1]  # a mean, perhaps without outliers
    numbers = np.array([[_value(cell) for cell in columns[place]] for place in found])
    is_mean = (abs(numbers - numbers.mean(axis=0)) <= _MEAN_ROUNDING).all(axis=1)
    return np.compress(is_mean, found).tolist()


def _check_commas(path: str, lines: list[Line], ratings: list[str]) -> None:
    """Refuse ratings whose commas could as well separate thousands."""
    with_comma = [place for place, rating in enumerate(ratings) if "," in rating]
    if 0 < len(with_comma) < len(ratings) and all(
        _THOUSANDS.fullmatch(ratings[place]) for place in with_comma
    ):
        cause = "the comma may mark decimals or thousands; write ratings like 1234.5"
        raise line_error(path, lines[with_comma[0]], cause)
