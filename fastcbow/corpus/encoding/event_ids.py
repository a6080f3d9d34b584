"""The ids of items and groups in a table of events: one spelling for each, whichever program wrote the table."""

import contextlib
import decimal
import re
from typing import Any

from fastcbow.corpus.sources.protocol import Place
from fastcbow.corpus.sources.records import tidied
from fastcbow.options import Reading

# What databases, spreadsheets, analytics and programming languages write where there is no value.
_IN_ANY_CASE = (
    "null|(null)|<null>|[null]|n/a|<na>|(not set)|(none)|(blank)|(not provided)|"
    "#n/a|#null!|#ref!|#value!|#name?|#num!|#div/0!|#error!|#nv"
)
_IN_THIS_CASE = r"\N|NA|NaN|nan|NaT|None|undefined"  # since "Nan" and "none" can be names
NOTHING = frozenset(
    {"", *_IN_THIS_CASE.split("|")}
    | {case(word) for word in _IN_ANY_CASE.split("|") for case in (str.lower, str.upper, str.title)}
)
_LARGEST_EXACT_FLOAT = 2**53
_WHOLE_FLOAT = re.compile(r"(0|-?[1-9]\d*)(?:\.0+|,00?)")
# The second form is Java's. Codes such as 12E3 are neither.
_SCIENTIFIC = re.compile(r"-?\d(?:[.,]\d+)?[eE]\+\d{1,3}|-?\d\.\d+E(?:[7-9]|[1-9]\d)")
_SIGNS_OF_FLOATS = (".", ",", "+")
_END_OF_A_FLOAT = re.compile(r"[.,+](?:0+|\d+E\d+|(?<=[eE]\+)\d+)\n")
# Spreadsheets round numbers of 12 digits or more to 6.
_SHORTEST_ROUNDED = 12
_DIGITS_KEPT = 6


def cells_as_text(values: Any, options: Reading, place: Place) -> list[str]:
    """Return a column's cells as text with no space round it. A missing value becomes ""."""
    with contextlib.suppress(TypeError):  # the usual column has nothing but text
        return list(map(str.strip, values))
    if set(map(type, values)) == {int}:
        return list(map(str, values))
    cells = tidied(values, options, place)
    for row, cell in enumerate(cells):
        if isinstance(cell, list | dict):
            raise ValueError(f"{place(row)} holds {cell!r:.60}; with group_by, a cell holds one value")
    return [f"{cell:f}" if isinstance(cell, decimal.Decimal) else str(cell).strip() for cell in cells]


def without_floats(ids: list[str], place: Place) -> list[str]:
    """Spell as integers the ids that a program has made floats of, such as 71.0, and refuse rounded ones."""
    lines = "\n".join(ids) + "\n"
    if not any(sign in lines for sign in _SIGNS_OF_FLOATS) or not _END_OF_A_FLOAT.search(lines):
        return ids
    spellings = {text: _as_integer(text) for text in dict.fromkeys(ids)}
    for text, spelling in spellings.items():
        if spelling is None:
            raise ValueError(
                f"{place(ids.index(text))} has the id {text}, which a spreadsheet or a column of floats has "
                "rounded, so that different ids have become one; export the table again with its ids as text"
            )
    return list(map(spellings.__getitem__, ids))  # type: ignore[arg-type]


def _as_integer(text: str) -> str | None:
    """Return the digits of a whole float, None if it has lost some, and any other text as it is."""
    if whole := _WHOLE_FLOAT.fullmatch(text):
        is_rounded = text.endswith(".0") and abs(int(whole[1][:20])) > _LARGEST_EXACT_FLOAT
        return None if is_rounded else whole[1]
    if not _SCIENTIFIC.fullmatch(text):
        return text
    number = decimal.Decimal(text.replace(",", "."))
    if number != int(number):
        return text
    digits = str(int(number))
    has_all_digits = number.as_tuple().exponent == 0
    is_as_short_as_rounded = (
        len(number.as_tuple().digits) <= _DIGITS_KEPT and len(digits) >= _SHORTEST_ROUNDED
    )
    is_javas = "+" not in text and not is_as_short_as_rounded  # which leaves out nothing but zeros
    is_rs = "e" in text and len(text) < len(digits) < _SHORTEST_ROUNDED  # which writes 100000 as 1e+05
    is_exact = (has_all_digits or is_javas or is_rs) and abs(number) <= _LARGEST_EXACT_FLOAT
    return digits if is_exact else None
