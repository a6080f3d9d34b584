"""What Python holds: iterables of strings, of tokens or of dicts, and tables."""

import dataclasses
import io
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from fastcbow.system.files import format_suffix, shown

from . import checks
from .columns import dataset_records, frame_records
from .files import format_by_start, named_field, text_content
from .protocol import Content, Reader, Records, Source, TokenRows
from .records import Fields, bad_row, batched, record_content, row_place, utf8_of
from .tables import start_of
from .text import HEAD_BYTES, Origin, text_of

_NAME = "the source"


class IterableSource(Source):
    """The first row decides whether all are text, tokens or records. No table's library is imported."""

    def __init__(self, rows: object) -> None:
        self._given, self.is_a_file = rows, isinstance(rows, io.TextIOBase)

    def content(self, reader: Reader) -> Content:
        given: Any = self._given
        fields = Fields(reader.options, _NAME, reader.id_field)
        if isinstance(given, bytes | Mapping) or not isinstance(given, Iterable | Sized):
            cure = "; pass one of its values, such as source['train']" if isinstance(given, Mapping) else ""
            kinds = "a path, Files, a Corpus, a table or an iterable"
            raise TypeError(f"the source must be {kinds}, not {type(given).__name__}{cure}")
        # A dataset of Hugging Face. Only its own rows show what a transform makes.
        is_dataset = hasattr(given, "select_columns") and getattr(given, "column_names", None)
        if is_dataset and getattr(given, "format", {}).get("type") != "custom":
            yield from record_content(dataset_records(given, fields), _NAME, reader)
            return
        if hasattr(given, "to_pylist") and hasattr(given, "type"):  # one column of pyarrow's
            import pyarrow

            given = pyarrow.table({fields.names[0]: given})
        if hasattr(given, "columns"):
            yield from record_content(frame_records(given, fields), _NAME, reader)
            return
        rest = iter(given)
        head = list(itertools.islice(rest, 1))
        rows, first = itertools.chain(head, rest), head[0] if head else []
        if isinstance(first, Mapping):
            yield from record_content((fields.of(batch, at) for (batch,), at in batched(rows)), _NAME, reader)
            fields.check_seen()
        elif isinstance(first, str):
            yield from self._text_content(map(_strings, batched(rows)), reader)
        elif head and (field := named_field(reader.options) or reader.id_field):
            raise ValueError(f"{_NAME} has no field {field!r}, since its rows are not dicts")
        else:
            yield TokenRows(rows, row_place)

    def _text_content(self, batches: Iterator[Records], reader: Reader) -> Content:
        options, first = reader.options, next(batches)
        batches, head = itertools.chain([first], batches), "\n".join(first.columns[0][:1000])[:HEAD_BYTES]
        if options.format == "parquet":
            raise ValueError("format is 'parquet', but the source is text; pass the file's path")
        has_syntax = options.format != "text" and (
            options.format or (reader.is_for_training and (format_by_start(head) or start_of(head, "")))
        )
        if self.is_a_file or has_syntax or named_field(options) or reader.id_field:
            # These lines belong together: a paragraph or a record may take several.
            chunks = (utf8_of(list(map(_ended, lines)), b"", options, at) for (lines,), at in batches)
            stream = text_of(chunks, Origin(_NAME), dataclasses.replace(options, encoding="utf-8"))
            yield from text_content(stream, format_suffix(str(getattr(self._given, "name", ""))), reader)
            return
        if options.format is None:
            refuse_paths(first.columns[0][:2])
        if options.format is None and reader.is_for_training:
            checks.refuse_syntax(checks.without_html(head) if checks.judges_words(options) else head, _NAME)
        yield from record_content(batches, _NAME, dataclasses.replace(reader))  # a blank line is not counted


def _ended(line: str) -> str:
    return line if line.endswith(("\n", "\r")) else f"{line}\n"


def _strings(batch: Records) -> Records:
    (rows,), place = batch
    for number, row in enumerate(rows):
        if not isinstance(row, str):
            raise bad_row(place(number), row, "a string like the first")
    return Records([[row.removeprefix("\ufeff") for row in rows]], place)


def refuse_paths(strings: list[str]) -> None:
    """A word may happen to name a file, so one without a dot or a slash counts only beside another."""
    are_paths = [os.path.exists(s) or bool(re.fullmatch(r"\w+://\S+", s)) for s in strings]  # noqa: PTH110
    if are_paths[0] and (all(are_paths) or re.search(r"\w[./\\]\w", strings[0])):
        first = f"the first string, {shown(strings[0])!r}, names a file"
        raise ValueError(f"{first}, but strings in an iterable are read as text; {checks.AS_FILES}")
