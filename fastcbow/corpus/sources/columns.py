"""Tables that are stored by column: Parquet files, and those of pyarrow, pandas and Polars."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from .protocol import Place, Records
from .records import Fields, check_length, folded, rows_from

_BATCH_BYTES = 1 << 20
# Equal values are stored once, so no size says how large the next rows are. Those of events are small.
_MAX_TEXTS, _MAX_EVENTS = 256, 1 << 13


def _max_rows(fields: Fields) -> int:
    return _MAX_EVENTS if len(fields.names) > 1 else _MAX_TEXTS


def _values(column: Any, place: Place) -> Any:
    """Times stay in an array, since making an object of each is slow."""
    if not hasattr(column, "to_pylist"):
        base = getattr(column.dtype, "base", None)  # without a time zone
        return column.to_numpy(base) if getattr(base, "kind", "") in ("M", "m") else column.to_list()
    column, kind = column.combine_chunks() if hasattr(column, "chunks") else column, str(column.type)
    if "list<" in kind and len(column) == 1:
        check_length(len(column.flatten()), place)
    if kind.startswith(("timestamp", "date", "duration")):
        return column.to_numpy(zero_copy_only=False)
    is_plain = kind in ("string", "large_string", "int32", "int64") and not column.null_count
    return column.to_numpy(zero_copy_only=False).tolist() if is_plain else column.to_pylist()


def _records(slices: Iterable[list[Any]], names: list[Any], fields: Fields, prefix: str) -> Iterator[Records]:
    start, is_nested = 0, list(map(folded, names)) != list(map(folded, fields.names))
    for columns in slices:
        place, start = rows_from(start, prefix), start + len(columns[0])
        values = [_values(column, place) for column in columns]
        rows = (dict(zip(names, row, strict=True)) for row in zip(*values, strict=True))
        yield fields.of(list(rows), place) if is_nested else Records(values, place)
    fields.check_seen()


def frame_records(table: Any, fields: Fields) -> Iterator[Records]:
    names, step = fields.columns(list(getattr(table, "column_names", table.columns))), _max_rows(fields)
    columns = [getattr(table[name], "iloc", table[name]) for name in names]
    slices = ([column[start : start + step] for column in columns] for start in range(0, len(table), step))
    return _records(slices, names, fields, "")


def dataset_records(dataset: Any, fields: Fields) -> Iterator[Records]:
    names = fields.columns(dataset.column_names)
    tables = dataset.select_columns(list(dict.fromkeys(names))).with_format("arrow").iter(_max_rows(fields))
    return _records(([table[name] for name in names] for table in tables), names, fields, "")


def parquet_records(stream: BinaryIO, name: str, fields: Fields) -> Iterator[Records]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ImportError(f"reading {name} needs pyarrow; install it with: pip install pyarrow") from None

    def slices() -> Iterator[list[Any]]:
        for batch in file.iter_batches(1, None, list(dict.fromkeys(names)), use_threads=False):
            fitting = _BATCH_BYTES * len(batch) // (1 + batch.get_total_buffer_size())
            file.reader.set_batch_size(max(1, min(fitting, 2 * len(batch), _max_rows(fields))))
            yield [batch[column] for column in names]

    try:
        # Without a buffer size, a row group's whole column would be read at once.
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=_BATCH_BYTES, pre_buffer=False)
        names = fields.columns(file.schema_arrow.names)
        yield from _records(slices(), names, fields, f"{name}, ")
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) is not None:
            raise
        raise ValueError(f"{name} is cut off, damaged or not a Parquet file ({error})") from error
