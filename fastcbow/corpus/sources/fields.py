"""Finding the wanted fields in the records or the header of one file or table."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .protocol import Place, Reader, Records
from .records import can_be_tokens, is_missing, joined_parts

_RECORDS_TO_FIND_A_FIELD = 100_000
_ABSENT = object()


def folded(name: object) -> str:
    """A field's name as it is compared: in any case of letters, and without the space around it."""
    return str(name).strip().casefold()


def key_for(field: str, keys: Iterable[Any], nested: bool = False) -> Any:
    """The key that stands for a field, or None. With `nested`, the key "doc" also stands for "doc.text"."""
    keys = list(keys)
    if field in keys:
        return field
    wanted = folded(field)
    same = (key for key in keys if folded(key) == wanted)
    outer = (key for key in keys if nested and wanted.startswith(f"{folded(key)}."))
    return next(itertools.chain(same, outer), None)


def _value(record: Any, field: str) -> Any:
    """A field's value in a record, or _ABSENT. "messages.content" gives a list, with a value for each message."""
    if type(record) is dict and field in record:
        return record[field]
    if isinstance(record, Mapping) and (key := key_for(field, record, nested=True)) is not None:
        inner = field[len(folded(key)) + 1 :]
        return _value(record[key], inner) if inner else record[key]
    if not can_be_tokens(record):
        return _ABSENT
    values = [joined_parts(value) for item in record if (value := _value(item, field)) is not _ABSENT]
    lists = [value if isinstance(value, list) else [value] for value in values]
    return [item for item in itertools.chain(*lists) if item is not None] if lists else _ABSENT


def _leaves(record: object) -> Iterator[tuple[str, object]]:
    """Each field of a record by its dotted name, with its value. A list's first item stands for all."""
    if isinstance(record, list) and record:
        record = record[0]
    if isinstance(record, Mapping):
        for key, value in record.items():
            inner = [(f"{key}.{path}", leaf) for path, leaf in _leaves(value)]
            yield from inner or [(key, value)]


def _is_empty(value: object) -> bool:
    return value is _ABSENT or is_missing(value) or (isinstance(value, str | list) and not value)


def _could_be_text(value: object) -> bool:
    if isinstance(value, list):
        return len(value) > 1
    return isinstance(value, str) and (" " in value or not value.isascii())


class Fields:
    """The fields that are wanted of one file or table. Some of its records may lack one, but not all."""

    def __init__(self, reader: Reader, name: str) -> None:
        options = reader.options
        wanted = {
            "field": options.field or "text",
            "group_by": options.group_by,
            "order_by": options.order_by,
            "id_field": None if options.group_by else reader.id_field,  # a group is named by its value
        }
        self.name = name
        self.names = [field for field in wanted.values() if field]
        self.unseen = set() if reader.is_partial else set(self.names)
        self.are_events = bool(options.group_by)
        self._wanted = wanted
        self._is_named = bool(options.field or options.group_by)
        self._records = 0
        self._first_records: list[Any] = []
        self._header: list[Any] = []
        self._keys_beside_text: set[str] = set()
        self._keys_in_place_of_text = collections.Counter[str]()

    def missing(self, field: str, keys: Iterable[Any], hint: str = "") -> ValueError:
        """The error for a field that is not among these keys."""
        present = ", ".join(f"{key!r:.50}" for key in dict.fromkeys(keys)) or "none"
        option = next(option for option, name in self._wanted.items() if name == field)
        return ValueError(
            f"{self.name} has no field {field!r}; it has {present:.1000}. Name one with "
            f"--{option.replace('_', '-')} ({option}= in Python){hint}"
        )

    def columns(self, header: list[Any], nested: bool = True) -> list[Any]:
        """The name in a table's header for each field."""
        self._header = header
        columns = [key_for(field, header, nested) for field in self.names]
        for field, column in zip(self.names, columns, strict=True):
            if column is None:
                raise self.missing(field, header)
            if header.count(column) > 1:
                raise ValueError(f"{self.name} has several columns named {column!r}; rename all but one")
        return columns

    def of(self, records: list[Any], place: Place) -> Records:
        """The fields' values in some dicts. Unless a field was named, a record may be the text or the tokens."""
        columns: list[list[Any]] = []
        for field in self.names:
            is_bare_allowed = not self._is_named and not columns
            values = [
                record if is_bare_allowed and not isinstance(record, Mapping) else _value(record, field)
                for record in records
            ]
            if any(value is not _ABSENT for value in values):
                self.unseen.discard(field)
            columns.append([None if value is _ABSENT else value for value in values])
        if not self.are_events:
            self._note_other_keys(records, columns[0])
        self._records += len(records)
        self._first_records = self._first_records or records[:20]
        if self._records > _RECORDS_TO_FIND_A_FIELD or self._wanted["id_field"] in self.unseen:
            self.check_seen()
        return Records(columns, place)

    def _note_other_keys(self, records: list[Any], texts: list[Any]) -> None:
        """Count the keys that hold text in records without the field, and note those of some records with it."""
        looks_left = 3
        for record, text in zip(records, texts, strict=True):
            if (type(text) is not str or not text) and _is_empty(text):
                self._keys_in_place_of_text.update(
                    key for key, value in _leaves(record) if _could_be_text(value)
                )
            elif looks_left:
                looks_left -= 1
                self._keys_beside_text.update(key for key, value in _leaves(record) if not _is_empty(value))

    def check_seen(self) -> None:
        """Raise if no record so far has had one of the fields."""
        if self.unseen and self._records:
            keys = [key for record in self._first_records for key, _ in _leaves(record)]
            raise self.missing(min(self.unseen, key=self.names.index), keys)

    def check_text_is_not_elsewhere(self, records: int, empty: int) -> None:
        """Raise if skipping the empty records would lose text that they keep under another key.

        A field that the user has named may be one that few records have, so it takes more to refuse that.
        """
        field = self.names[0]
        for key, count in self._keys_in_place_of_text.most_common():
            if key not in self._keys_beside_text and count > records * (0.5 if self._is_named else 0.05):
                raise ValueError(
                    f"{count:,} of the {records:,} records of {self.name} have their text in {key!r}, and nothing in "
                    f"{field!r}; give all the same key, or read only one of them with --field (field= in Python)"
                )
        others = [column for column in self._header if folded(column) != folded(field)]
        if others and not self._is_named and records >= 20 and empty > records / 2:
            raise ValueError(
                f"{empty:,} of the {records:,} records of {self.name} have nothing in {field!r}, and it also has "
                f"{', '.join(map(repr, others)):.1000}; name the column of text with --field (field= in Python), "
                f"even if that is {field!r}"
            )
