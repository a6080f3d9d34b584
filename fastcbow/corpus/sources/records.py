"""What all kinds of records share: naming their rows, batching them, and tidying their values."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from fastcbow.options import Reading

from . import text
from .protocol import Place, Records

LONGEST_LIST = 5_000_000  # of the items in one record, each of which becomes a Python object
_BATCH_CHARACTERS = 1 << 19


def row_place(number: int) -> str:
    """How a message names a row of something that Python holds."""
    return f"row {number} (counting from 0)"


def rows_from(start: int, prefix: str = "") -> Place:
    """Names the rows of a batch that starts at this row."""
    return lambda number: prefix + row_place(start + number)


def batched(rows: Iterable[Any]) -> Iterator[Records]:
    """The rows as one column, in batches of about equal size in memory."""

    def size_of(row: object) -> int:
        return 16 + len(row) if isinstance(row, str) else 2048

    start = 0
    for batch in text.in_batches(rows, size_of, _BATCH_CHARACTERS, _BATCH_CHARACTERS):
        yield Records([batch], rows_from(start))
        start += len(batch)


def check_length(items: int, place: Place) -> None:
    """Raise if one record has more items than the limit."""
    if items > LONGEST_LIST:
        cure = "split it into several records, or save its tokens as plain text"
        raise ValueError(f"{place(0)} holds more than {LONGEST_LIST:,} items, which is the limit; {cure}")


def is_missing(value: object) -> bool:
    """Whether it is None, NaN, or one of pandas' missing values."""
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def can_be_tokens(row: object) -> bool:
    """Whether it is a sequence of things, and not text, a dict, a set or a table."""
    is_other = isinstance(row, str | bytes | Mapping | Set) or hasattr(row, "columns")
    return isinstance(row, Iterable) and not is_other


def as_list(row: Any) -> list[Any]:
    """The row as a list of plain Python values. A list is not copied."""
    if type(row) is list:
        return row
    return list(row.tolist() if hasattr(row, "tolist") else row)


def as_tokens(row: Any) -> list[Any]:
    """The row as a list. A run of -1 at the end of an array is padding, and is left out."""
    tokens = as_list(row)
    if hasattr(row, "dtype"):
        while tokens and type(tokens[-1]) is int and tokens[-1] == -1:
            tokens.pop()
    return tokens


def bad_row(place: str, row: object, expected: str) -> Exception:
    """The error for a row that is not what the others are."""
    if is_missing(row):
        return ValueError(f"{place} is a missing value, {row!r}; drop or fill such rows")
    if isinstance(row, os.PathLike):
        cure = "pass fastcbow.Files(paths) to read files"
    elif isinstance(row, Set):
        cure = "a set has no order, so pass sorted(row) or another list"
    elif isinstance(row, bytes):
        cure = "decode it, or open its file in text mode"
    elif hasattr(row, "columns"):
        cure = "pass its column of text, such as table['text']"
    elif isinstance(row, str | list):
        cure = "give all rows as text, or all as lists of tokens"
    else:
        cure = "pass text, or a list of tokens"
    return TypeError(f"{place} is of type {type(row).__name__}, not {expected}; {cure}")


def joined_parts(value: Any) -> Any:
    """The text of a message that is a list of parts, such as ["see ", {"type": "bold", "text": "this"}].

    Any other value is returned as it is.
    """
    if type(value) is not list or dict not in map(type, value[:100]):
        return value
    texts = [part.get("text") if isinstance(part, dict) else part for part in value]
    if not any(isinstance(part, dict) and isinstance(part.get("text"), str) for part in value):
        return value
    between = "" if str in map(type, value) else " "  # plain parts bring their own spaces
    return between.join(text for text in texts if isinstance(text, str))


def tidied(values: Iterable[Any], options: Reading, place: Place) -> list[Any]:
    """The values with bytes as text, any sequence as a list, and "" for what is empty."""
    cells = []
    for number, value in enumerate(values):
        if isinstance(value, bytes):
            try:
                value = value.decode(options.encoding, options.errors)
            except UnicodeError:
                raise text.undecodable(place(number), options.encoding.removesuffix("-sig")) from None
        elif type(value) is list or (type(value) is not str and can_be_tokens(value)):
            value = joined_parts(as_tokens(value)) or ""
        cells.append(value if type(value) is str or not is_missing(value) else "")
    return cells


def utf8_of(texts: list[str], end: bytes, options: Reading, place: Place) -> bytes:
    """The texts as UTF-8, each with `end` after it. They are encoded one by one, which only copies those in ASCII."""
    errors = "strict" if options.errors == "strict" else "replace"
    try:
        return end.join([cell.encode("utf-8", errors) for cell in [*texts, ""]])
    except UnicodeEncodeError as error:
        where = place(texts.index(error.object))
        cure = f"pass over such halves with {text.REPLACE}"
        raise ValueError(f"{where} holds half of a surrogate pair, which is not text; {cure}") from None
