"""What all kinds of records share: finding their fields, and making text or tokens of the values."""

import ast
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from fastcbow.options import Reading

from . import checks, text
from .protocol import Content, Place, Reader, Records, TokenRows

LONGEST_LIST = 5_000_000  # of the items in one record, each of which becomes a Python object
_BATCH = 1 << 19  # characters
_RECORDS_TO_FIND_A_FIELD = 100_000
_ABSENT = object()
_END = b"\xff"  # marks the end of a record for a while, since UTF-8 never has this byte
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++"""
_PRINTED_LIST = re.compile(rf"\[(?:\s*(?:{_ITEM})\s*,?)*+\]|")  # as pandas writes a list into a table


def row_place(number: int) -> str:
    return f"row {number} (counting from 0)"


def rows_from(start: int, prefix: str = "") -> Place:
    return lambda number: prefix + row_place(start + number)


def batched(rows: Iterable[Any]) -> Iterator[Records]:
    """As one column, in batches of about equal size in memory."""
    start, size_of = 0, lambda row: 16 + len(row) if isinstance(row, str) else 2048
    for batch in text.in_batches(rows, size_of, _BATCH, _BATCH):
        yield Records([batch], rows_from(start))
        start += len(batch)


def folded(name: object) -> str:
    return str(name).strip().casefold()


def key_for(field: str, keys: Iterable[Any], nested: bool = False) -> Any:
    """The key with the field's very name, or with that in another case of letters, or that it is nested in."""
    keys, wanted = list(keys), folded(field)
    same = (key for key in keys if folded(key) == wanted)
    outer = (key for key in keys if nested and wanted.startswith(f"{folded(key)}."))
    return field if field in keys else next(itertools.chain(same, outer), None)


def _value(record: Any, field: str) -> Any:
    if type(record) is dict and field in record:
        return record[field]
    if isinstance(record, Mapping) and (key := key_for(field, record, nested=True)) is not None:
        return _value(record[key], inner) if (inner := field[len(folded(key)) + 1 :]) else record[key]
    # "messages.content" has a value for each message.
    values = [_value(item, field) for item in record] if can_be_tokens(record) else []
    lists = [value if isinstance(value, list) else [value] for value in values if value is not _ABSENT]
    return [item for item in itertools.chain(*lists) if item is not None] if lists else _ABSENT


def _key_paths(record: object) -> Iterator[str]:
    record = record[0] if isinstance(record, list) and record else record
    for key, value in record.items() if isinstance(record, Mapping) else ():
        yield from [f"{key}.{path}" for path in _key_paths(value)] or [key]


class Fields:
    """The fields that are wanted of one file or table. Some of its records may lack one, but not all."""

    def __init__(self, options: Reading, name: str, id_field: str | None = None) -> None:
        self._id_field = id_field = None if options.group_by else id_field  # a group is named by its value
        wanted = options.field or "text", options.group_by, options.order_by, id_field
        self._options = dict(zip(wanted, ("field", "group_by", "order_by", "id_field"), strict=True))
        self.names, self._name = list(filter(None, wanted)), name
        self._is_named = bool(options.field or options.group_by or id_field)
        self.unseen, self._records, self._sample = set(self.names), 0, list[Any]()

    def missing(self, field: str, keys: Iterable[Any], hint: str = "") -> ValueError:
        there, option = ", ".join(f"{key!r:.50}" for key in dict.fromkeys(keys)), self._options[field]
        return ValueError(
            f"{self._name} has no field {field!r}; it has {there or 'none':.1000}. Name one with "
            f"--{option.replace('_', '-')} ({option}= in Python){hint}"
        )

    def columns(self, header: list[Any], nested: bool = True) -> list[Any]:
        """The name in a table's header for each field."""
        columns = [key_for(field, header, nested) for field in self.names]
        for field, column in zip(self.names, columns, strict=True):
            if column is None:
                raise self.missing(field, header)
            if header.count(column) > 1:
                raise ValueError(f"{self._name} has several columns named {column!r}; rename all but one")
        return columns

    def of(self, records: list[Any], place: Place) -> Records:
        """From dicts. Unless a field was named, a record may also be the text or the tokens themselves."""
        columns = []
        for field in self.names:
            values = [_value(r, field) if self._is_named or isinstance(r, Mapping) else r for r in records]
            self.unseen -= {field} if any(value is not _ABSENT for value in values) else set()
            columns.append([None if value is _ABSENT else value for value in values])
        self._records, self._sample = self._records + len(records), self._sample or records[:20]
        if self._records > _RECORDS_TO_FIND_A_FIELD or self._id_field in self.unseen:
            self.check_seen()
        return Records(columns, place)

    def check_seen(self) -> None:
        if self.unseen and self._records:
            keys = itertools.chain(*map(_key_paths, self._sample))
            raise self.missing(min(self.unseen, key=self.names.index), keys)


def check_length(items: int, place: Place) -> None:
    if items > LONGEST_LIST:
        cure = "split it into several records, or save its tokens as plain text"
        raise ValueError(f"{place(0)} holds more than {LONGEST_LIST:,} items, which is the limit; {cure}")


def is_missing(value: object) -> bool:
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def can_be_tokens(row: object) -> bool:
    is_other = isinstance(row, str | bytes | Mapping | Set) or hasattr(row, "columns")
    return isinstance(row, Iterable) and not is_other


def as_list(row: Any) -> list[Any]:
    return row if type(row) is list else list(row.tolist() if hasattr(row, "tolist") else row)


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


def tidied(values: Iterable[Any], options: Reading, place: Place) -> list[Any]:
    """With bytes as text, any sequence as a list, and "" for what is empty."""
    cells = []
    for number, value in enumerate(values):
        if isinstance(value, bytes):
            try:
                value = value.decode(options.encoding, options.errors)
            except UnicodeError:
                raise text.undecodable(place(number), options.encoding.removesuffix("-sig")) from None
        elif type(value) is list or (type(value) is not str and can_be_tokens(value)):
            value = as_list(value) or ""
        cells.append(value if type(value) is str or not is_missing(value) else "")
    return cells


def utf8_of(texts: list[str], end: bytes, options: Reading, place: Place) -> bytes:
    """Each text with `end` after it. They are encoded one by one, since that only copies those in ASCII."""
    errors = "strict" if options.errors == "strict" else "replace"
    try:
        return end.join([cell.encode("utf-8", errors) for cell in [*texts, ""]])
    except UnicodeEncodeError as error:
        where, cure = place(texts.index(error.object)), f"pass over such halves with {text.REPLACE}"
        raise ValueError(f"{where} holds half of a surrogate pair, which is not text; {cure}") from None


def _unquoted(item: str) -> str:
    return ast.literal_eval(item) if "\\" in item else item[1:-1] if item[0] in "'\"" else item


def _typed(values: list[Any], kind: type | None, options: Reading, place: Place) -> tuple[list[Any], Any]:
    """The values with "" for each empty one, and the type of the others: str or list, as the first says."""
    if not (are_strings := set(map(type, values)) == {str}):
        values = tidied(values, options, place)
    may_be_lists = kind is not str and options.tokenizer in (None, "whitespace") and options.format != "text"
    if may_be_lists and all(isinstance(cell, str) and _PRINTED_LIST.fullmatch(cell) for cell in values):
        check_length(max((cell.count(",") + cell.count(" ") for cell in values), default=0) // 2, place)
        values, are_strings = [list(map(_unquoted, re.findall(_ITEM, cell))) or "" for cell in values], False
    kind = kind or next((list if isinstance(value, list) else str for value in values if value != ""), None)
    for number, value in enumerate(values if kind is list or not are_strings else ()):
        if kind and value != "" and not isinstance(value, kind):
            raise ValueError(
                f"{place(number)} holds {value!r:.60}, of type {type(value).__name__}, and not "
                f"{'a list' if kind is list else 'text'}; mend it, or name another field with --field "
                f"(field= in Python). Or, {checks.GROUP_BY}"
            )
    return values, kind


def record_content(batches: Iterable[Records], name: str, reader: Reader) -> Content:
    """The text or the tokens in the records of one file or table. Its first batch of text is judged."""
    options, kind, unit = reader.options, None, reader.options.unit if reader.is_partial else None
    if options.group_by:
        yield from batches
        return
    for columns, place in batches:
        values = columns[0]
        if reader.id_field and reader.ids is not None:
            reader.ids += _ids(columns[-1], options, place)
        values, kind = _typed(values, kind, options, place)
        if kind is list and reader.lists_are_text is None:
            items = (item for row in values[:200] for item in row[:100])
            reader.lists_are_text = checks.are_paragraphs(items, options)
        if kind is list and not reader.lists_are_text:
            reader.empty_records += values.count("")
            yield TokenRows([row or [] for row in values], place)
            continue
        if kind is list:
            values = ["\n\n".join(str(item) for item in row if item is not None) for row in values]
        reader.empty_records += (empty := values.count("") + sum(map(str.isspace, values)))
        if empty == len(values):
            yield from [text.Block(b"\n" * empty)] if empty else []
            continue
        data = utf8_of(values, _END, options, place)
        if checks.judges_words(options) and any(sign in data for sign in b"<&\\"):
            data = utf8_of(list(map(checks.without_html, values)), _END, options, place)
        if unit is None:
            if reader.is_for_training:
                checks.refuse_single_items(values, name, options)
            head = data[: text.HEAD_BYTES].replace(_END, b"\n\n").decode(errors="ignore")
            unit = checks.judged_unit(head, name, options)
            reader.line_format = reader.line_format if unit == "line" or options.unit else None
        data = text.unwrap(data) if unit == "paragraph" else data
        data = data.replace(b"\n", b"\r").replace(_END, b"\n")
        for block in text.cut([data], reader.separators, None, text.Origin()):
            yield block._replace(is_unwrapped=unit == "paragraph")


def _ids(values: Iterable[Any], options: Reading, place: Place) -> Iterator[str]:
    """The text of each record's id. A number is the same id in a column of floats."""
    for number, value in enumerate(tidied(values, options, place)):
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, list | Mapping) or not str(value).strip():
            raise ValueError(
                f"{place(number)} has {value!r:.60} as its id; each record needs a name or a number"
            )
        yield str(value).strip()
