"""Telling a table from baskets, walks and prose: its rows have one width, and its columns differ in kind."""

import contextlib
import csv
import io
import itertools
import re
import statistics
from typing import NamedTuple

from .measures import Sample, is_word, lower_case_words, moving_share, recurring_share, share

DELIMITERS = ("\t", ",", ";", "|", "::")
NUMBER = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")
CASES = (str, str.lower, str.title, str.upper)
_USUAL = "id key user author name kind type label title text body content review comment message sentence time item"
USUAL_NAMES = {case(name) for name in _USUAL.split() for case in CASES}

_CHARACTERS_TO_MEASURE = 8192
_FEWEST_ROWS = 5  # fewer lines without a delimiter or a header may be anything
_NO_NAME = re.compile(rf"{NUMBER.pattern}|(?:[^ ]* ){{3}}.*", re.DOTALL)  # a number, or four words
_TIME_OR_AMOUNT = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d.*|(1\d|[89])\d{8}(\d{3})*|-?\d+\.\d+(e-?\d+)?")
_RATING_OR_TAG = re.compile(r"-?[A-Z\d][A-Z\d$.-]*")
_ENTITY = re.compile(r"&#?\w+;")
_COMMENT = re.compile(r"^[#%][^\n]*\n", re.MULTILINE)
_ATTRIBUTES = re.compile(r"\{[^{}\n]*\}(?=\r?$)", re.MULTILINE)  # as networkx writes them after an edge
# What stands before a tab in prose: the number of a clause or a verse, a bullet, or a speaker's name.
LINE_MARK = re.compile(r"\(?\w{1,4}[.)]|\d+([.:]\d+)+\.?|(§|Art\.?|Sec\.?) ?\d\S*|[^\w\s]|\w[\w .]{0,30}:")
TWO_NAMES = "each row has two names"


class Table(NamedTuple):
    """What makes a text a table."""

    delimiter: str
    first_row: list[str]
    reason: str


def with_tabs(text: str, delimiter: str) -> tuple[str, str]:
    """The text and its delimiter as the csv module can read them, which knows only single signs."""
    if delimiter == " ":
        return re.sub(r"[ \t]+", "\t", re.sub(r"(?m)^ +| +(?=\r?$)", "", text)), "\t"
    return (text, delimiter) if len(delimiter) == 1 else (text.replace(delimiter, "\t"), "\t")


def first_rows(text: str, delimiter: str, count: int | None) -> dict[int, list[str]]:
    """The first rows that are not empty, each by the number of its last line."""
    text, delimiter = with_tabs(text, delimiter)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = {}
    with contextlib.suppress(csv.Error):
        for row in itertools.islice(filter(any, reader), count):
            rows[reader.line_num] = list(map(str.strip, row))
    return rows


def filled(row: list[str]) -> int:
    """The number of cells that are not empty."""
    return sum(map(bool, row))


def _whole_lines(text: str) -> str:
    if len(text) < _CHARACTERS_TO_MEASURE:
        return text
    return text[: text.rfind("\n", 0, _CHARACTERS_TO_MEASURE) + 1 or None]


def _is_punctuation(delimiter: str, text: str) -> bool:
    """Whether it is used as in prose, where a space follows each comma or semicolon but those in numbers."""
    if delimiter not in (",", ";") or re.match(r"\w+(, \w+)+\r?\n", text):
        return False
    tight = len(re.findall(rf"{delimiter}(?! |\d\d\d\b[^,]|[\"'”’]?\s)", text))
    return 2 * tight < min(text.count("\n"), text.count(delimiter))


def _regular_rows(text: str, delimiter: str, least_share: float) -> list[list[str]]:
    """The distinct rows of the commonest width, if nearly all have it. Comments and a few titles do not count."""
    first_line, _, rest = text.partition("\n")
    rest = _COMMENT.sub("", rest) if "#" in rest or "%" in rest else rest
    rows = list(first_rows(_ATTRIBUTES.sub("0", f"{first_line}\n{rest}"), delimiter, 200).values())
    width = statistics.mode([len(row) for row in rows if filled(row) > 1] or [0])
    regular = [row for row in rows if len(row) == width and filled(row) > 1]
    if not any(row[0] for row in regular):  # as in indented code
        return []
    titles = min(rows.index(regular[0]), 4)
    if len(regular) < max(2, least_share * (len(rows) - titles)):
        return []
    return regular


def delimited_table(text: str, delimiters: tuple[str, ...] = DELIMITERS) -> Table | None:
    """The table that this text starts with, if it has one of these signs between its cells."""
    text = _ENTITY.sub("&", _whole_lines(text))
    for delimiter in delimiters:
        if delimiter not in text or _is_punctuation(delimiter, text):
            continue
        rows = _regular_rows(text, delimiter, 0.7)
        if rows and (reason := _how_columns_differ(rows)):
            return Table(delimiter, rows[0], reason)
    return None


def spaced_table(sample: Sample) -> Table | None:
    """The table in this sample, if it has spaces between its cells. Sentences of one length are none."""
    if len(sample.lines) < (_FEWEST_ROWS if sample.words < 0.2 else 10):
        return None
    if len(sample.pieces) > 400 * len(sample.lines) or sample.sentences > 0.5:
        return None
    widths = [len(line.partition("{")[0].split()) for line in sample.lines[-21:]]
    if widths.count(statistics.mode(widths)) < len(widths) / 2:
        return None  # which spares prose the slower look
    rows = _regular_rows(_whole_lines(sample.text).replace('"', "'"), " ", 0.9)
    if not rows:
        return None
    columns = [list(cells) for cells in zip(*rows[1:], strict=True)]
    if sum(share(lambda cell: is_word(cell) and not cell.isupper(), cells) > 0.5 for cells in columns) > 2:
        return None
    reason = _column_of_measurements(columns)
    return Table(" ", rows[0], reason) if reason else None


def pairs(sample: Sample) -> Table | None:
    """The table of two names in each row, as in a list of edges."""
    if (
        len(sample.lines) < _FEWEST_ROWS
        or len(sample.pieces) > 10 * len(sample.lines)
        or sample.sentences > 0.5
    ):
        return None
    text = _whole_lines(sample.text)
    delimiter = next((sign for sign in DELIMITERS if text.count(sign) >= 0.8 * text.count("\n")), " ")
    rows = _regular_rows(text, delimiter, 0.98)
    if not rows or len(rows[0]) != 2:
        return None
    for cells in zip(*rows, strict=True):
        if share(lambda cell: lower_case_words(cell) >= 3, cells) >= 0.3:
            return None  # a column of clauses
    are_words = sample.words > 0.5
    if are_words and recurring_share([cell for row in rows for cell in row]) < 0.2:
        return None
    if are_words and delimiter == " " and len(sample.lines) < 50 and sample.capitalised < 0.9:
        return None  # a few sentences of two words
    # Where the form leaves doubt, the nodes must stand on both sides.
    is_doubtful = len(sample.lines) < 20 or _is_punctuation(delimiter, text)
    if is_doubtful and moving_share(rows) < 0.3:
        return None
    return Table(delimiter, rows[0], TWO_NAMES)


def _are_padded_baskets(rows: list[list[str]]) -> bool:
    """Whether the rows are lists of any length, which empty cells fill to one width."""
    lengths = list(map(filled, rows))
    has_gaps = any(not all(row[:length]) for row, length in zip(rows, lengths, strict=True))
    if has_gaps or len(set(lengths)) < 3 or lengths.count(statistics.mode(lengths)) > 0.7 * len(rows):
        return False
    numbers = [share(NUMBER.fullmatch, [row[column] for row in rows[1:] if row[column]]) for column in (0, 1)]
    return numbers[0] < numbers[1] + 0.5  # else the first column numbers or counts them


def _column_of_measurements(columns: list[list[str]]) -> str | None:
    """Say what kind of column holds no items, if there is one beside others that may."""
    are_times = {all(map(_TIME_OR_AMOUNT.fullmatch, cells)) for cells in columns}
    if are_times == {True, False}:
        return "one column holds times or amounts"
    if len(columns[0]) < 10:
        return None
    most_distinct = max(len(set(cells)) for cells in columns)
    has_names = any(share(NUMBER.fullmatch, cells) < 0.1 for cells in columns)
    for place, cells in enumerate(columns[1:], start=1):  # walks are often sorted by their first node
        if len(cells) < len(columns[0]) / 2 or set(cells) <= {"-1"} or (place > 3 and len(columns) > 10):
            continue
        has_few_values = 3 * len(set(cells)) <= min(most_distinct, len(cells) / 2)
        is_one_word = len(set(cells)) == 1 and cells[0].isalpha()  # as in sentences that a template made
        is_padding = cells.count("-1") >= len(cells) / 2
        if (
            has_few_values
            and not (is_one_word or is_padding)
            and share(_RATING_OR_TAG.fullmatch, cells) > 0.7
        ):
            return "one column holds a few ratings, weights or tags"
        if has_names and len(columns) <= 4 and place > 1 and all(map(NUMBER.fullmatch, cells)):
            return "one column holds numbers, and another names"
    return None


def _how_columns_differ(rows: list[list[str]]) -> str | None:
    """Say why rows of one width are a table. None if their cells are all alike, as in walks."""
    if _are_padded_baskets(rows):
        return None
    columns = [(name, list(filter(None, cells))) for name, *cells in zip(*rows, strict=True) if any(cells)]
    names = [name for name, _ in columns]
    values = [cells for _, cells in columns]
    are_numbered = len(values) == 2 and share(LINE_MARK.fullmatch, [names[0], *values[0]]) > 0.8
    if are_numbered and share(lambda cell: " " in cell, values[1]) > 0.5:
        return None
    if reason := _column_of_measurements(values):
        return reason
    if len(rows) >= 20 and min(len(set(cells)) for cells in values) > 1 and _all_columns_share_values(rows):
        return None
    has_header = len(set(names)) == len(names) and not any(map(_NO_NAME.fullmatch, names))
    body = values if has_header else [[name, *cells] for name, cells in columns]
    words = [statistics.fmean(len(cell.split()) for cell in cells) for cells in body]
    if max(words) >= 2.5 and (has_header or min(words) <= 1):
        return "one column holds text"
    distinct_values = set().union(*values)
    if has_header and len(rows) >= 10 and len(distinct_values) <= 3 and distinct_values.isdisjoint(names):
        return "its cells only say yes or no"
    has_ids = any(_has_digits(cells) and not _has_digits([name]) for name, cells in columns)
    has_usual_names = 2 * len(USUAL_NAMES.intersection(names)) >= len(names) > 1
    if has_header and (has_ids or has_usual_names):
        return "its first row names the columns"
    distinct = sum(len(set(cells)) for cells in values)
    repeats = sum(map(len, values)) - distinct
    if len(values) < distinct == len(distinct_values) and repeats >= 5:
        return "each column has values of its own"
    if len(rows) >= 20 and any(_keeps_to_its_column(values, place) for place in range(1, len(values))):
        return "one column has values of its own"
    return None


def _has_digits(cells: list[str]) -> bool:
    return all(re.search(r"\d", cell) for cell in cells)


def _all_columns_share_values(rows: list[list[str]]) -> bool:
    """Whether the cells move between the columns, those of the first row too, which is then no header."""
    others = {cell for row in rows[1:] for cell in row}
    return moving_share(rows) > 0.7 and share(others.__contains__, rows[0]) > 0.5


def _keeps_to_its_column(columns: list[list[str]], place: int) -> bool:
    """Whether a short row's column repeats values that no other has, as the relations of a knowledge graph do."""
    others = set().union(*columns[:place], *columns[place + 1 :])
    cells = columns[place]
    return (
        len(columns) <= 4 and len(cells) >= 19 and recurring_share(cells) > 0.8 and others.isdisjoint(cells)
    )
