"""Parquet files, and pyarrow's tables."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from . import records
from .protocol import Records
from .records import Fields, row_place, too_many_items

_BATCH_BYTES = 1 << 20
# A file stores equal values once, so its sizes do not say how large the next rows are. Those of events are small.
_MOST_TEXTS, _MOST_EVENTS = 256, 1 << 14


def _next_rows(batch: Any, fields: Fields) -> int:
    most = _MOST_EVENTS if len(fields.names) > 1 else _MOST_TEXTS
    return max(1, min(most, 2 * len(batch), _BATCH_BYTES * len(batch) // max(1, _size(batch))))


def _size(batch: Any) -> int:
    # Older versions of pyarrow cannot tell the size of a slice of views.
    return sum(512 * len(column) if "view" in str(column.type) else column.nbytes for column in batch.columns)


def _values(column: Any, place: str) -> Any:
    kind = str(column.type)
    if "list<" in kind and len(column.flatten()) > records.LONGEST_LIST and len(column) == 1:
        raise too_many_items(place)
    if kind.startswith(("timestamp", "date", "duration")):
        return column.to_numpy(zero_copy_only=False)
    is_plain = kind in ("string", "large_string") or (
        "int" in kind and "<" not in kind and not column.null_count
    )
    return column.to_numpy(zero_copy_only=False).tolist() if is_plain else column.to_pylist()


def _records(batches: Iterable[Any], columns: list[str], fields: Fields, prefix: str) -> Iterator[Records]:
    def place(start: int, number: int) -> str:
        return prefix + row_place(start + number)

    start = 0
    for batch in batches:
        if fields.are_nested(columns):
            yield fields.of(batch.to_pylist(), functools.partial(place, start))
        else:
            yield Records(
                [_values(batch[name], place(start, 0)) for name in columns], functools.partial(place, start)
            )
        start += len(batch)
    fields.check_seen()


def table_records(table: Any, fields: Fields) -> Iterator[Records]:
    columns = fields.columns(table.schema.names)
    table = table.select(list(dict.fromkeys(columns)))

    def batches() -> Iterator[Any]:
        for whole in table.to_batches() if hasattr(table, "to_batches") else [table]:
            start, rows = 0, 1
            while start < len(whole):
                yield (batch := whole.slice(start, rows))
                start, rows = start + rows, _next_rows(batch, fields)

    return _records(batches(), columns, fields, "")


def parquet_records(stream: BinaryIO, name: str, fields: Fields) -> Iterator[Records]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ImportError(f"reading {name} needs pyarrow; install it with: pip install pyarrow") from None

    def batches() -> Iterator[Any]:
        for batch in file.iter_batches(1, None, list(dict.fromkeys(columns)), use_threads=False):
            file.reader.set_batch_size(_next_rows(batch, fields))
            yield batch

    try:
        # Without a buffer size, a row group's whole column would be read at once.
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=_BATCH_BYTES, pre_buffer=False)
        columns = fields.columns(file.schema_arrow.names)
        yield from _records(batches(), columns, fields, f"{name}, ")
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) is not None:
            raise
        raise ValueError(f"{name} is cut off, damaged or not a Parquet file ({error})") from error
