"""What Python holds: iterables of strings, of tokens or of dicts, and the tables of pandas, pyarrow and datasets."""

import dataclasses
import io
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fastcbow.options import Reading
from fastcbow.system.files import format_suffix

from . import arrow, checks, tables
from .formats import format_by_start, named_field, text_content
from .protocol import Content, Place, Reader, Records, TokenRows
from .records import Fields, bad_row, batched, record_content, row_place, utf8_of
from .text import HEAD_BYTES, Origin, text_of

_NAME = "the source"
_DATASET_ROWS, _FRAME_ROWS = 256, 1 << 16


class IterableSource:
    """The first row decides whether all are text, tokens or records."""

    def __init__(self, rows: object) -> None:
        self._given, self.is_a_file = rows, isinstance(rows, io.TextIOBase)

    def content(self, reader: Reader) -> Content:
        given, fields = self._given, Fields(reader.options, _NAME)
        if (records := _table_records(given, fields)) is not None:
            yield from record_content(records, _NAME, reader)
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
            yield from record_content(fields.of_all(batched(rows)), _NAME, reader)
        elif isinstance(first, str):
            yield from self._text_content(map(_strings, batched(rows)), reader)
        elif head and (field := named_field(reader.options)):
            raise ValueError(
                f"{_NAME} has no field {field!r}: its rows are not dicts, but {type(first).__name__}s"
            )
        else:
            yield TokenRows(rows, row_place)

    def _text_content(self, batches: Iterator[tuple[list[str], Place]], reader: Reader) -> Content:
        options, first = reader.options, next(batches)
        batches, head = itertools.chain([first], batches), "\n".join(first[0][:1000])[:HEAD_BYTES]
        if options.format == "parquet":
            raise ValueError("format is 'parquet', but the source is text; pass the file's path")
        if options.format is None and not self.is_a_file:
            _refuse_paths(first[0])
            checks.refuse_labels(head, _NAME)
        has_syntax = options.format != "text" and (
            options.format or format_by_start(head) or tables.table_start(head)
        )
        if self.is_a_file or has_syntax or named_field(options):
            # These lines belong together: a paragraph or a record may take several.
            ended = (
                ([s if s.endswith(("\n", "\r")) else f"{s}\n" for s in lines], place)
                for lines, place in batches
            )
            chunks = (utf8_of("".join(lines), lines, options, place) for lines, place in ended)
            stream = text_of(chunks, Origin(_NAME), dataclasses.replace(options, encoding="utf-8"))
            yield from text_content(stream, format_suffix(str(getattr(self._given, "name", ""))), reader)
            return
        if options.format is None:
            checks.refuse_markup(checks.without_html(head) if checks.judges_words(options) else head, _NAME)
        empty_records = reader.empty_records
        yield from record_content((Records([texts], place) for texts, place in batches), _NAME, reader)
        reader.empty_records = empty_records  # a blank line is no missing value

    def size(self, read_options: Reading) -> None:
        return None

    def fingerprints(self) -> None:
        return None

    def locations(self) -> None:
        return None


def _table_records(given: Any, fields: Fields) -> Iterator[Records] | None:
    """None if it is no table. Each library is known by its methods, so that none is imported."""
    if hasattr(given, "to_pylist") and hasattr(given, "nbytes"):
        import pyarrow

        return arrow.table_records(
            given if hasattr(given, "schema") else pyarrow.table({fields.names[0]: given}), fields
        )
    is_dataset = (
        hasattr(given, "select_columns") and hasattr(given, "with_format") and not isinstance(given, Mapping)
    )
    # Of Hugging Face. Only a dataset's own rows show what a transform makes.
    if is_dataset and given.column_names and getattr(given, "format", {}).get("type") != "custom":
        names = fields.columns(given.column_names)
        batches = given.with_format(None).select_columns(list(dict.fromkeys(names))).iter(_DATASET_ROWS)
        rows = (row for batch in batches for row in zip(*(batch[name] for name in names), strict=True))
    elif hasattr(given, "columns"):
        names = fields.columns(given.columns)
        columns = [given[name] for name in names]
        if len(names) > 1 and hasattr(given, "to_numpy") and not fields.are_nested(names):
            return (_frame_slice(columns, start) for start in range(0, len(given), _FRAME_ROWS))
        rows = zip(*columns, strict=True)
    else:
        return None
    if len(names) > 1 or fields.are_nested(names):
        return fields.of_all(batched(dict(zip(names, row, strict=True)) for row in rows))
    return (Records([values], place) for values, place in batched(value for (value,) in rows))


def _frame_slice(columns: list[Any], start: int) -> Records:
    """Events of pandas or Polars. Times stay in an array, since making an object of each is slow."""
    slices = [getattr(column, "iloc", column)[start : start + _FRAME_ROWS] for column in columns]
    values = [
        getattr(s, "values", s) if getattr(s.dtype, "kind", "") in ("M", "m") else s.to_list() for s in slices
    ]
    return Records(values, lambda number: row_place(start + number))


def _strings(batch: tuple[list[Any], Place]) -> tuple[list[str], Place]:
    rows, place = batch
    for number, row in enumerate(rows):
        if not isinstance(row, str):
            raise bad_row(place(number), row, "a string like the first")
    return [row.removeprefix("\ufeff") for row in rows], place


def _refuse_paths(strings: list[str]) -> None:
    """A word may happen to name a file, so one without a dot or a slash counts only beside another."""
    paths = [s for s in strings[:2] if os.path.exists(s) or re.fullmatch(r"\w+://\S+", s)]  # noqa: PTH110 - never raises
    if (
        paths
        and paths[0] == strings[0]
        and (len(paths) == len(strings[:2]) or re.search(r"\w[./\\]\w", paths[0]))
    ):
        raise ValueError(
            f"the first string, {strings[0].partition('?')[0].rpartition('@')[2]!r}, names a file, but strings in an "
            f"iterable are read as text; to read the files, pass fastcbow.Files(paths). {checks.IF_PLAIN}"
        )
