"""What Python holds: iterables of strings, of tokens or of dicts, and the tables of pandas, pyarrow and datasets."""

import dataclasses
import io
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fastcbow.options import Reading

from .arrow import column_batches
from .formats import text_content
from .protocol import Content, Request, TokenRows
from .records import (
    Batch,
    Texts,
    bad_row,
    batched,
    field_in,
    head_of,
    joined,
    record_content,
    row_place,
    text_parts,
    utf8_of,
    value_of,
)
from .text import Origin, text_of

_NAME = "the source"
_DATASET_ROWS = 256


class IterableSource:
    """The first row decides whether all are text, tokens or records."""

    def __init__(self, rows: object) -> None:
        self._given, self.is_a_file = rows, isinstance(rows, io.TextIOBase)

    def content(self, request: Request) -> Content:
        given, how = self._given, request.how
        if (batches := _column_of(given, how)) is not None:
            yield from record_content(batches, _NAME, request)
            return
        if not isinstance(given, Iterable) or isinstance(given, bytes | Mapping):
            has_parts = isinstance(given, Mapping) and given  # as a DatasetDict has
            cure = "; pass one of its values, such as source['train']" if has_parts else ""
            raise TypeError(
                f"the source must be a path, Files, a Corpus, a table or an iterable, not {type(given).__name__}{cure}"
            )
        rest = iter(given)
        head = list(itertools.islice(rest, 1))
        rows, first = itertools.chain(head, rest), head[0] if head else []
        if isinstance(first, Mapping):
            yield from record_content(batched(_values(rows, how), row_place), _NAME, request)
        elif not isinstance(first, str):
            yield TokenRows(rows, row_place)
        elif self.is_a_file or how.format not in (None, "text"):
            yield from _as_a_file(rows, request)
        else:
            _warn_if_a_file(first)
            for number, batch in enumerate(batched(_strings(rows), row_place)):
                texts = joined(batch, how)
                if number == 0:
                    request.remarks.look_at(_NAME, "", head_of(texts), how)
                yield from text_parts(texts, request)

    def size(self, how: Reading) -> None:
        return None

    def fingerprints(self) -> None:
        return None

    def locations(self) -> None:
        return None


def _column_of(given: Any, how: Reading) -> Iterator[Batch | Texts] | None:
    """The field of a table, or a column of pyarrow's. Each library is known by its methods, and never imported."""
    if isinstance(given, Mapping):
        return None
    is_dataset = hasattr(given, "select_columns") and hasattr(given, "with_format")  # of Hugging Face
    # Only a dataset's own rows show what a transform makes.
    if is_dataset and given.column_names and getattr(given, "format", {}).get("type") != "custom":
        name = field_in(given.column_names, how, "the dataset")
        batches = given.with_format(None).select_columns([name]).iter(_DATASET_ROWS)
        return batched(enumerate(value for batch in batches for value in batch[name]), row_place)
    if hasattr(given, "columns"):
        is_arrow = hasattr(given, "to_pylist")
        column = given[field_in(given.column_names if is_arrow else given.columns, how, "the table")]
        if hasattr(column, "columns"):
            raise ValueError(f"the table has several columns named {how.field or 'text'!r}; pass one of them")
        return column_batches(column) if is_arrow else batched(enumerate(column), row_place)
    return column_batches(given) if hasattr(given, "to_pylist") and hasattr(given, "nbytes") else None


def _values(records: Iterable[object], how: Reading) -> Iterator[tuple[int, object]]:
    for number, record in enumerate(records):
        if record is not None and not isinstance(record, Mapping):
            raise bad_row(row_place(number), record, "a dict like the first")
        yield number, None if record is None else value_of(record, how, row_place, number)


def _strings(rows: Iterable[object]) -> Iterator[tuple[int, str]]:
    for number, row in enumerate(rows):
        if not isinstance(row, str):
            raise bad_row(row_place(number), row, "a string like the first")
        yield number, row.removeprefix("\ufeff")


def _as_a_file(lines: Iterable[object], request: Request) -> Content:
    """The lines of an open file belong together: a paragraph or a record may take several."""
    if request.how.format == "parquet":
        raise ValueError("format is 'parquet', but the source is text; pass the file's path")
    how = dataclasses.replace(request.how, encoding="utf-8")
    chunks = (
        b"".join(line if line.endswith((b"\n", b"\r")) else line + b"\n" for line in utf8_of(batch, how))
        for batch in batched(_strings(lines), row_place)
    )
    return text_content(text_of(chunks, Origin(_NAME), how), "", request)


def _warn_if_a_file(first: str) -> None:
    if os.path.isfile(first):  # noqa: PTH113 - Path.is_file raises on a long text
        warnings.warn(
            f"the first string, {first!r}, names a file, but strings in an iterable are read as text; "
            "to read the files, pass fastcbow.Files(paths)",
            stacklevel=2,
        )
