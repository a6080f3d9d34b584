"""What all kinds of records share: finding their fields, and making text or tokens of the values."""

import ast
import itertools
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

from fastcbow.options import Reading

from . import checks, text
from .protocol import Content, Place, Reader, Records, TokenRows
from .text import HEAD_BYTES, Origin, cut, undecodable

LONGEST_LIST = 5_000_000  # of the items in one record, each of which becomes a Python object
_BATCH_SIZE = 1 << 19
_RECORDS_TO_FIND_A_FIELD = 100_000
_ABSENT = object()
_MISSING = ("NAType", "NaTType")  # of pandas
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++"""
_PRINTED_LIST = re.compile(rf"\[(?:\s*(?:{_STRING})\s*,?)*+\]")  # as pandas writes a list into a table


def row_place(number: int) -> str:
    return f"row {number} (counting from 0)"


def batched(rows: Iterable[Any], prefix: str = "") -> Iterator[tuple[list[Any], Place]]:
    """Lists of about equal size in memory."""

    def place_from(start: int) -> Place:
        return lambda number: prefix + row_place(start + number)

    batch, size, start = [], 0, 0
    for row in rows:
        batch.append(row)
        size += 16 + (len(row) if isinstance(row, str) else 8 * len(row) if isinstance(row, list) else 512)
        if size >= _BATCH_SIZE:
            yield batch, place_from(start)
            batch, size, start = [], 0, start + len(batch)
    yield batch, place_from(start)


def _folded(name: object) -> str:
    return str(name).strip().casefold()


def key_for(field: str, keys: Iterable[Any], nested: bool = False) -> Any:
    """The key with the field's very name, or with that in another case of letters, or that it is nested in."""
    keys, folded = list(keys), _folded(field)
    same = (key for key in keys if _folded(key) == folded)
    outer = (key for key in keys if nested and folded.startswith(f"{_folded(key)}."))
    return field if field in keys else next(itertools.chain(same, outer), None)


def _value(record: object, field: str) -> object:
    if type(record) is dict and field in record:
        return record[field]
    if not isinstance(record, Mapping) and can_be_tokens(
        record
    ):  # "messages.content" has one for each message
        values = [value for item in record if (value := _value(item, field)) is not _ABSENT]  # type: ignore[attr-defined]
        return [
            v for value in values for v in (value if isinstance(value, list) else [value]) if v is not None
        ] or _ABSENT
    if not isinstance(record, Mapping) or (key := key_for(field, record, nested=True)) is None:
        return _ABSENT
    return (
        record[key] if _folded(key) == _folded(field) else _value(record[key], field[len(_folded(key)) + 1 :])
    )


class Fields:
    """The fields that are wanted of one file or table. Some of its records may lack one, but not all."""

    def __init__(self, read_options: Reading, name: str) -> None:
        wanted = {"field": read_options.field or "text", "group_by": read_options.group_by}
        self._options = {k: v for k, v in (wanted | {"order_by": read_options.order_by}).items() if v}
        self.names, self._name, self._is_named = list(self._options.values()), name, bool(read_options.field)
        self.unseen, self._records = set(self.names), 0
        self._keys: dict[object, None] = {}

    def missing(self, field: str, keys: Sequence[Any], hint: str = "") -> ValueError:
        there = ", ".join(f"{key!r:.50}" for key in keys[:40]) + (" and more" if len(keys) > 40 else "")
        option = next(option for option, name in self._options.items() if name == field)
        return ValueError(
            f"{self._name} has no field {field!r}; it has {there or 'none'}. Name one with "
            f"--{option.replace('_', '-')} ({option}= in Python){hint}"
        )

    def columns(self, header: Iterable[Any], nested: bool = True) -> list[Any]:
        """The name in a table's header for each field."""
        header = list(header)
        columns = [key_for(field, header, nested) for field in self.names]
        for field, column in zip(self.names, columns, strict=True):
            if column is None:
                raise self.missing(field, header)
            if header.count(column) > 1:
                raise ValueError(f"{self._name} has several columns named {column!r}; rename all but one")
        return columns

    def are_nested(self, columns: list[Any]) -> bool:
        return list(map(_folded, columns)) != list(map(_folded, self.names))

    def of(self, records: list[Any], place: Place) -> Records:
        """From dicts. Unless a field was named, a record may also be the text or the tokens themselves."""
        columns = []
        for field in self.names:
            is_bare = not self._is_named and len(self.names) == 1
            values = [r if is_bare and isinstance(r, str | list) else _value(r, field) for r in records]
            if any(value is not _ABSENT for value in values):
                self.unseen.discard(field)
            columns.append([None if value is _ABSENT else value for value in values])
        for number, record in enumerate(records):
            if not isinstance(record, Mapping | str | list) and not is_missing(record):
                raise bad_row(place(number), record, "a record with fields")
            if self.unseen and isinstance(record, Mapping) and len(self._keys) < 100:
                self._keys |= dict.fromkeys(_paths(record))
        self._records += len(records)
        if self._records > _RECORDS_TO_FIND_A_FIELD:
            self.check_seen()
        return Records(columns, place)

    def check_seen(self) -> None:
        if self.unseen and self._records:
            raise self.missing(min(self.unseen, key=self.names.index), list(self._keys))

    def of_all(self, batches: Iterable[tuple[list[Any], Place]]) -> Iterator[Records]:
        yield from itertools.starmap(self.of, batches)
        self.check_seen()


def _paths(record: Mapping[Any, Any], depth: int = 3) -> Iterator[object]:
    for key, value in record.items():
        inner = value[0] if isinstance(value, list) and value else value
        is_nested = isinstance(inner, Mapping) and inner and depth
        yield from (f"{key}.{path}" for path in _paths(inner, depth - 1)) if is_nested else [key]


def too_many_items(place: str) -> ValueError:
    return ValueError(
        f"{place} holds more than {LONGEST_LIST:,} items, which is the limit; split it into several records, or "
        "save its tokens as plain text"
    )


def is_missing(value: object) -> bool:
    return (
        value is None or (isinstance(value, float) and math.isnan(value)) or type(value).__name__ in _MISSING
    )


def can_be_tokens(row: object) -> bool:
    return (
        isinstance(row, Iterable)
        and not isinstance(row, str | bytes | Mapping | Set)
        and not hasattr(row, "columns")
    )


def bad_row(place: str, row: object, expected: str) -> Exception:
    """The error for a row that is not what the others are."""
    if is_missing(row):
        return ValueError(f"{place} is a missing value, {row!r}; drop or fill such rows")
    cures = {
        "pass fastcbow.Files(paths) to read files": isinstance(row, os.PathLike),
        "a set has no order, so pass sorted(row) or another list": isinstance(row, Set),
        "decode it, or open its file in text mode": isinstance(row, bytes),
        "pass its column of text, such as table['text']": hasattr(row, "columns"),
        "give all rows as text, or all as lists of tokens": isinstance(row, str | list),
    }
    cure = next((cure for cure, applies in cures.items() if applies), "pass text, or a list of tokens")
    return TypeError(f"{place} is of type {type(row).__name__}, not {expected}; {cure}")


def tidied(value: Any, read_options: Reading, place: Place, number: int) -> Any:
    """A cell with bytes as text, any sequence as a list, and "" if it is empty."""
    if isinstance(value, bytes):
        try:
            return value.decode(read_options.encoding, read_options.errors)
        except UnicodeError:
            raise undecodable(place(number), read_options.encoding.removesuffix("-sig")) from None
    if type(value) is list or can_be_tokens(value):
        items = value.tolist() if hasattr(value, "tolist") else list(value)
        is_binary = items and isinstance(items[0], bytes)
        return [tidied(item, read_options, place, number) for item in items] if is_binary else items or ""
    return "" if is_missing(value) else value


def utf8_of(joined: str, texts: list[str], read_options: Reading, place: Place) -> bytes:
    try:
        return joined.encode(errors="strict" if read_options.errors == "strict" else "replace")
    except UnicodeEncodeError as error:
        number = next(k for k, text in enumerate(texts) if joined[error.start] in text)
        raise ValueError(
            f"{place(number)} holds half of a surrogate pair, which is not text; pass over such halves with "
            "--errors replace (errors='replace' in Python)"
        ) from None


def _parsed_list(cell: Any) -> Any:
    if not isinstance(cell, str) or not _PRINTED_LIST.fullmatch(cell):
        return cell
    return [
        ast.literal_eval(s) if "\\" in s else s[1:-1] if s[0] in "'\"" else s
        for s in re.findall(_STRING, cell)
    ]


class _Column:
    """The values of one file's field. The first that are not empty say what all of them hold."""

    def __init__(self, name: str, reader: Reader) -> None:
        self._name, self._reader, self._options, self._unit = (
            name,
            reader,
            reader.options,
            reader.options.unit,
        )
        self._type: type | None = None
        self._is_printed, self._is_judged = False, reader.is_partial

    def _choose_type(self, filled: list[Any]) -> None:
        tokenizer, reader = self._options.tokenizer, self._reader
        if tokenizer in (None, "whitespace") and self._options.format != "text":
            self._is_printed = all(isinstance(cell, str) and _PRINTED_LIST.fullmatch(cell) for cell in filled)
        self._type = list if self._is_printed or isinstance(filled[0], list) else str
        if self._type is list and reader.lists_are_text is None:
            rows = (row[:100] for row in map(_parsed_list, filled) if isinstance(row, list))
            reader.lists_are_text = checks.are_paragraphs(list(itertools.chain(*rows)))

    def _checked(self, values: list[Any], place: Place) -> list[Any]:
        """All of one type, or "" where empty."""
        if set(map(type, values)) != {str}:
            values = [
                v if type(v) is str else tidied(v, self._options, place, k) for k, v in enumerate(values)
            ]
        if self._type is None and (filled := list(itertools.islice((v for v in values if v != ""), 200))):
            self._choose_type(filled)
        values = [_parsed_list(value) or "" for value in values] if self._is_printed else values
        if (self._type and set(map(type, values)) != {str}) or self._type is list:
            for number, value in enumerate(values):
                if value != "" and not isinstance(value, self._type):
                    raise ValueError(
                        f"{place(number)} holds {value!r:.60}, of type {type(value).__name__}, and not "
                        f"{'a list' if self._type is list else 'text'}; mend it, or name another field with --field "
                        f"(field= in Python). Or, {checks.GROUP_BY}"
                    )
        return values

    def _judge(self, texts: list[str], head: str) -> None:
        if (
            self._options.unit != "line"
            and self._options.format != "text"
            and not callable(self._options.tokenizer)
        ):
            checks.refuse_single_items([text[:200] for text in texts[:1000] if text.strip()], self._name)
        if checks.judges_words(self._options):
            checks.refuse_other_than_words(head, self._name)
        if self._unit is None and checks.is_wrapped(head):
            self._unit, self._reader.line_format = "paragraph", None
        self._is_judged = True

    def content(self, records: Records) -> Content:
        values, reader = self._checked(records.columns[0], records.place), self._reader
        if self._type is list and not reader.lists_are_text:
            reader.empty_records += values.count("")
            yield TokenRows([row or [] for row in values], records.place)
            return
        if self._type is list:
            values = ["\n\n".join(str(item) for item in row if item is not None) for row in values]
        reader.empty_records += values.count("") + sum(map(str.isspace, values))
        joined = "\n\n".join([*values, ""])  # a blank line ends even a paragraph
        if checks.judges_words(self._options) and any(sign in joined for sign in "<&\\"):
            joined = "\n\n".join([*map(checks.without_html, values), ""])
        if joined and not joined.isspace():
            if not self._is_judged:
                self._judge(values, joined[:HEAD_BYTES])
            data, step = utf8_of(joined, values, self._options, records.place), text.BLOCK_BYTES
            if len(data) <= 2 * step and self._unit != "paragraph":
                yield text.Block(data)
            else:
                chunks = (data[at : at + step] for at in range(0, len(data), step))
                yield from cut(chunks, reader.separators, self._unit, Origin())


def record_content(batches: Iterable[Records], name: str, reader: Reader) -> Content:
    column = _Column(name, reader)
    for records in batches:
        yield from [records] if reader.options.group_by else column.content(records)
