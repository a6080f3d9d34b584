"""Parquet files, and pyarrow's columns."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, BinaryIO

from fastcbow.options import Reading

from .records import Batch, field_in, row_place

if TYPE_CHECKING:
    from pyarrow import Array, ChunkedArray

_BATCH_BYTES = 1 << 20
_MOST_ROWS = 4096  # repeated values are stored once, so a file's sizes can say too little


def _rows_in_a_batch(rows: int, size: int) -> int:
    return max(1, min(_MOST_ROWS, _BATCH_BYTES * rows // max(1, size)))


def _batches(arrays: "Iterable[Array | ChunkedArray]", prefix: str) -> Iterator[Batch]:
    import pyarrow

    def batch(array: "Array | ChunkedArray", start: int) -> Batch:
        is_binary = array.type in (pyarrow.binary(), pyarrow.large_binary())  # as older writers store text
        values = (array.cast(pyarrow.large_string()) if is_binary else array).to_pylist()
        return Batch(values, lambda number: prefix + row_place(start + number))

    start = 0
    for array in arrays:
        yield batch(array, start)
        start += len(array)


def column_batches(column: "Array | ChunkedArray") -> Iterator[Batch]:
    step = _rows_in_a_batch(len(column), column.nbytes)
    return _batches((column.slice(start, step) for start in range(0, len(column), step)), "")


def parquet_batches(stream: BinaryIO, name: str, how: Reading) -> Iterator[Batch]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ImportError(
            f"reading {name} needs pyarrow; install it with: pip install 'fastcbow[parquet]'"
        ) from None
    try:
        # Without a buffer size, a row group's whole column would be read at once.
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=_BATCH_BYTES, pre_buffer=False)
        column = field_in(file.schema_arrow.names, how, name)
        size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        tables = file.iter_batches(
            _rows_in_a_batch(file.metadata.num_rows, size), None, [column], use_threads=False
        )
        yield from _batches((table.column(0) for table in tables), f"{name}, ")
    except (pyarrow.ArrowException, OSError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) is not None:
            raise
        raise ValueError(f"{name} is cut off, damaged or not a Parquet file ({error})") from error
