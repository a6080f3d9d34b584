"""What Python holds: iterables of strings, of tokens or of dicts, and tables."""

import dataclasses
import io
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from fastcbow.system.files import format_suffix, shown

from . import cells, checks, cleaning, cures, printed_lists
from .columns import dataset_records, frame_records
from .fields import Fields
from .protocol import Content, Reader, Records, Source, TokenRows, Verdict
from .record_content import record_content
from .records import as_tokens, bad_row, batched, can_be_tokens, row_place, utf8_of
from .text import HEAD_BYTES, Origin, text_of
from .text_content import format_by_start, named_field, text_content

_NAME = "the source"
_ROWS_TO_JUDGE = 200
_TOKENS_TO_JUDGE = 20_000


class IterableSource(Source):
    """An iterable or a table. The first row decides whether all are text, tokens or records.

    Tables are known by their methods, so that none of their libraries is imported.
    """

    def __init__(self, rows: object) -> None:
        self._given = rows
        self.is_a_file = isinstance(rows, io.TextIOBase)

    def content(self, reader: Reader) -> Content:
        given: Any = self._given
        if isinstance(given, bytes | Mapping) or not isinstance(given, Iterable | Sized):
            cure = "; pass one of its values, such as source['train']" if isinstance(given, Mapping) else ""
            kinds = "a path, Files, a Corpus, a table or an iterable"
            raise TypeError(f"the source must be {kinds}, not {type(given).__name__}{cure}")
        fields = Fields(reader, _NAME)
        if (records := _table_records(given, fields)) is not None:
            yield from record_content(records, fields, reader)
            return

        rest = iter(given)  # type: ignore[arg-type]  # what is only Sized may have __getitem__
        head = list(itertools.islice(rest, 1))
        rows = itertools.chain(head, rest)
        if not head:
            return
        if isinstance(head[0], Mapping):
            yield from record_content(_dict_records(rows, fields), fields, reader)
        elif isinstance(head[0], str):
            yield from self._text_content(map(_strings, batched(rows)), fields, reader)
        elif field := named_field(reader):
            raise ValueError(f"{_NAME} has no field {field!r}, since its rows are not dicts")
        else:
            yield _token_rows(rows, reader)

    def _text_content(self, batches: Iterator[Records], fields: Fields, reader: Reader) -> Content:
        options = reader.options
        if options.format == "parquet":
            raise ValueError("format is 'parquet', but the source is text; pass the file's path")
        first = next(batches)
        batches = itertools.chain([first], batches)
        strings = first.columns[0]
        if self.is_a_file or named_field(reader) or _are_lines_of_a_format(strings, reader):
            # These lines belong together: a paragraph or a record may take several.
            chunks = (utf8_of(list(map(_ended, lines)), b"", options, place) for (lines,), place in batches)
            stream = text_of(chunks, Origin(_NAME), dataclasses.replace(options, encoding="utf-8"))
            suffix = format_suffix(str(getattr(self._given, "name", "")))
            yield from text_content(stream, suffix, reader)
            return
        if options.format is None:
            refuse_paths(strings[:2])
        empty_before = reader.empty_records
        yield from record_content(batches, fields, reader)
        reader.empty_records = empty_before  # a blank line is no record that was skipped


def _table_records(given: Any, fields: Fields) -> Iterator[Records] | None:
    """The records of a table of pandas, Polars, pyarrow or Hugging Face, or of a column of pyarrow's."""
    is_dataset = hasattr(given, "select_columns") and getattr(given, "column_names", None)
    # Only a dataset's own rows show what a transform makes.
    if is_dataset and getattr(given, "format", {}).get("type") != "custom":
        return dataset_records(given, fields)
    if hasattr(given, "to_pylist") and hasattr(given, "type"):
        import pyarrow

        given = pyarrow.table({fields.names[0]: given})
    return frame_records(given, fields) if hasattr(given, "columns") else None


def _dict_records(rows: Iterable[Any], fields: Fields) -> Iterator[Records]:
    for (batch,), place in batched(rows):
        yield fields.of(batch, place)
    fields.check_seen()


def _token_rows(rows: Iterator[Any], reader: Reader) -> TokenRows:
    """The rows, after a look at the first ones. Those are copied, since a generator may reuse its list."""
    reader.verdict = Verdict("tokens", "each item of a list is one token")
    if not reader.is_for_training or not checks.judges_words(reader.options):
        return TokenRows(rows, row_place)
    first_rows: list[list[Any]] = []
    tokens = 0
    for row in rows:
        if not can_be_tokens(row):
            raise bad_row(row_place(len(first_rows)), row, "a list of tokens")
        first_rows.append(list(as_tokens(row)))
        tokens += len(first_rows[-1])
        if len(first_rows) == _ROWS_TO_JUDGE or tokens > _TOKENS_TO_JUDGE:
            break
    cells.refuse_sentences_as_tokens(first_rows, _NAME)
    return TokenRows(itertools.chain(first_rows, rows), row_place)


def _are_lines_of_a_format(strings: list[str], reader: Reader) -> bool:
    """Whether the strings are the lines of a table or of JSON. Raises if they are markup or have labels."""
    options = reader.options
    if options.format or not reader.is_for_training:
        return options.format not in (None, "text")
    head = "\n".join(strings[:1000])[:HEAD_BYTES]
    if format_by_start(head):
        return True
    if printed_lists.are_lists(strings[:20]):
        return False
    verdict = checks.judge_layout(cleaning.cleaned(head) if checks.judges_words(options) else head, options)
    if verdict and verdict.kind == "other":
        refuse_paths(strings[:2])
        raise ValueError(f"{_NAME} {verdict.reason}")
    return verdict is not None


def _ended(line: str) -> str:
    return line if line.endswith(("\n", "\r")) else f"{line}\n"


def _strings(batch: Records) -> Records:
    (rows,), place = batch
    for number, row in enumerate(rows):
        if not isinstance(row, str):
            raise bad_row(place(number), row, "a string like the first")
    return Records([[row.removeprefix("\ufeff") for row in rows]], place)


def refuse_paths(strings: list[str]) -> None:
    """Raise if the first strings of an iterable name files or URLs, which would be taken for its text.

    A word may happen to name a file, so one without a dot or a slash counts only beside another.
    """
    are_paths = [os.path.exists(s) or bool(re.fullmatch(r"\w+://\S+", s)) for s in strings]  # noqa: PTH110
    if are_paths[0] and (all(are_paths) or re.search(r"\w[./\\]\w", strings[0])):
        first = f"the first string, {shown(strings[0])!r}, names a file"
        raise ValueError(f"{first}, but strings in an iterable are read as text; {cures.AS_FILES}")
