"""Tables that are stored by column: Parquet files, and those of pyarrow, pandas and Polars."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from .fields import Fields, folded
from .protocol import Place, Records
from .records import check_length, rows_from

_BATCH_BYTES = 1 << 20
# Equal values are stored once, so no size says how large the next rows are. Those of events are small.
_MAX_TEXTS = 256
_MAX_EVENTS = 1 << 13


def _max_rows(fields: Fields) -> int:
    return _MAX_EVENTS if fields.are_events else _MAX_TEXTS


def _values(column: Any, place: Place) -> Any:
    """A column's values as a list. Times stay in an array, since making an object of each is slow."""
    if hasattr(column, "to_pylist"):
        return _arrow_values(column, place)
    numpy_type = getattr(column.dtype, "base", None)  # without a time zone
    is_time = getattr(numpy_type, "kind", "") in ("M", "m")
    return column.to_numpy(numpy_type) if is_time else column.to_list()


def _arrow_values(column: Any, place: Place) -> Any:
    if hasattr(column, "chunks"):
        column = column.combine_chunks()
    kind = str(column.type)
    if kind.startswith(("list<", "large_list<", "fixed_size_list<")) and len(column) == 1:
        check_length(len(column.flatten()), place)
    if kind.startswith(("timestamp", "date", "duration")):
        return column.to_numpy(zero_copy_only=False)
    if kind in ("string", "large_string", "int32", "int64") and not column.null_count:
        return column.to_numpy(zero_copy_only=False).tolist()  # faster than to_pylist
    if "map<" in kind:
        return [_with_dicts(value, column.type) for value in column.to_pylist()]
    return column.to_pylist()


def _with_dicts(value: Any, kind: Any) -> Any:
    """Turn Arrow's maps, which come as lists of pairs, into dicts at any depth."""
    if value is None or "map<" not in str(kind):
        return value
    if hasattr(kind, "item_type"):
        return {key: _with_dicts(item, kind.item_type) for key, item in value}
    if isinstance(value, dict):
        return {field.name: _with_dicts(value[field.name], field.type) for field in kind}
    return [_with_dicts(item, kind.value_type) for item in value]


def _records(
    slices: Iterable[list[Any]], names: list[Any], fields: Fields, prefix: str = ""
) -> Iterator[Records]:
    """The records in slices of the columns with these names. A nested field lies inside its column."""
    is_nested = list(map(folded, names)) != list(map(folded, fields.names))
    start = 0
    for columns in slices:
        place = rows_from(start, prefix)
        start += len(columns[0])
        values = [_values(column, place) for column in columns]
        if is_nested:
            yield fields.of([dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)], place)
        else:
            yield Records(values, place)
    fields.check_seen()


def frame_records(table: Any, fields: Fields) -> Iterator[Records]:
    """The records of a table of pandas, Polars or pyarrow."""
    names = fields.columns(list(getattr(table, "column_names", table.columns)))
    columns = [getattr(table[name], "iloc", table[name]) for name in names]
    step = _max_rows(fields)
    slices = ([column[start : start + step] for column in columns] for start in range(0, len(table), step))
    return _records(slices, names, fields)


def dataset_records(dataset: Any, fields: Fields) -> Iterator[Records]:
    """The records of a dataset of Hugging Face."""
    names = fields.columns(dataset.column_names)
    tables = dataset.select_columns(list(dict.fromkeys(names))).with_format("arrow").iter(_max_rows(fields))
    return _records(([table[name] for name in names] for table in tables), names, fields)


def parquet_records(stream: BinaryIO, name: str, fields: Fields) -> Iterator[Records]:
    """The records of a Parquet file, of which only the wanted columns are read."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise ImportError(f"reading {name} needs pyarrow; install it with: pip install pyarrow") from None
    try:
        # Without a buffer size, a row group's whole column would be read at once.
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=_BATCH_BYTES, pre_buffer=False)
        names = fields.columns(file.schema_arrow.names)
        yield from _records(_parquet_slices(file, names, _max_rows(fields)), names, fields, f"{name}, ")
    except pyarrow.ArrowNotImplementedError as error:
        raise ValueError(
            f"{name} uses a feature of Parquet that this pyarrow cannot read ({error})"
        ) from error
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) is not None:
            raise
        raise ValueError(f"{name} is cut off, damaged or not a Parquet file ({error})") from error


def _parquet_slices(file: Any, names: list[str], max_rows: int) -> Iterator[list[Any]]:
    """Slices of these columns, which start with one row and double while they stay small."""
    for batch in file.iter_batches(batch_size=1, columns=list(dict.fromkeys(names)), use_threads=False):
        fitting = _BATCH_BYTES * len(batch) // (1 + batch.get_total_buffer_size())
        file.reader.set_batch_size(max(1, min(fitting, 2 * len(batch), max_rows)))
        yield [batch[name] for name in names]
