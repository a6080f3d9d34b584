"""Parquet files, and pyarrow's columns."""

import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, BinaryIO

from fastcbow.options import Reading

from .records import Batch, Texts, field_in, row_place

if TYPE_CHECKING:
    from pyarrow import Array, ChunkedArray

_TEXT_TYPES = ("string", "large_string", "binary", "large_binary")  # older writers store text as binary
_BATCH_BYTES = 1 << 20
_MOST_ROWS = 8192  # repeated values are stored once, so a file's sizes can say too little


def _rows_in_a_batch(rows: int, size: int) -> int:
    return max(1, min(_MOST_ROWS, _BATCH_BYTES * rows // max(1, size)))


def _texts(array: "Array | ChunkedArray") -> Texts:
    import pyarrow
    from pyarrow import compute

    # A copy, since casting a slice takes time for all the rows before it.
    array = pyarrow.concat_arrays(array.chunks if isinstance(array, pyarrow.ChunkedArray) else [array])
    texts = array.cast(pyarrow.large_string()).drop_null()
    texts.validate(full=True)
    blank = compute.or_(compute.ascii_is_space(texts), compute.equal(compute.binary_length(texts), 0))
    whole = pyarrow.LargeListArray.from_arrays([0, len(texts)], texts)
    data = compute.binary_join(whole, pyarrow.scalar("\n\n", texts.type))[0].as_buffer()
    return Texts(b"".join([data, b"\n\n"]), len(array) - len(texts) + compute.sum(blank, min_count=0).as_py())


def _batches(arrays: "Iterable[Array | ChunkedArray]", prefix: str) -> Iterator[Batch | Texts]:
    def place(start: int, number: int) -> str:
        return prefix + row_place(start + number)

    start = 0
    for array in arrays:
        is_text = str(array.type) in _TEXT_TYPES
        yield _texts(array) if is_text else Batch(array.to_pylist(), functools.partial(place, start))
        start += len(array)


def column_batches(column: "Array | ChunkedArray") -> Iterator[Batch | Texts]:
    step = _rows_in_a_batch(len(column), column.nbytes)
    return _batches((column.slice(start, step) for start in range(0, len(column), step)), "")


def parquet_batches(stream: BinaryIO, name: str, how: Reading) -> Iterator[Batch | Texts]:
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
