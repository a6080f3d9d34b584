"""Parquet tables of vectors: a column of keys, and one of lists of float32."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from .rows import Contents, ReadOptions, Rows
from .streams import Input
from .word2vec_writing import finite_blocks

MAGIC = b"PAR1\x15"
_GROUP_NUMBERS = 1 << 22
_BATCH_ROWS = 4096


def import_pyarrow() -> Any:
    """Return pyarrow with its Parquet module, or raise an ImportError that says how to install it."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise ImportError("Parquet files need pyarrow: pip install pyarrow") from error
    return pyarrow


def write_parquet(stream: BinaryIO, keys: Sequence[str], matrix: np.ndarray) -> None:
    pa = import_pyarrow()
    size = matrix.shape[1]
    columns = {"key": pa.string(), "vector": pa.list_(pa.float32(), size)}
    schema = pa.schema(columns, metadata={"fastcbow": "vectors"})
    with pa.parquet.ParquetWriter(stream, schema, use_dictionary=False) as writer:
        for block_keys, rows in finite_blocks(keys, matrix, _GROUP_NUMBERS):
            vectors = pa.FixedSizeListArray.from_arrays(rows.ravel(), size)
            writer.write_table(pa.table([pa.array(block_keys, pa.string()), vectors], schema=schema))


def read_parquet(source: Input, options: ReadOptions) -> Contents:
    """Read a table with one column of keys, and either one column of lists or a column for each number."""
    pa = import_pyarrow()
    try:
        with source.as_local_file() as file:
            return _read(pa, pa.parquet.ParquetFile(file), source.name, options)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{source.name} is cut off or damaged ({error}); fetch or write it again") from error


def _read(pa: Any, table: Any, name: str, options: ReadOptions) -> Contents:
    key_column, number_columns = _columns(pa, table.schema_arrow, name)
    first_type = table.schema_arrow.field(number_columns[0]).type
    holds_lists = pa.types.is_nested(first_type)
    size = getattr(first_type, "list_size", 1) if holds_lists else len(number_columns)
    rows = Rows(name, size, promised=None, options=options)
    for batch in table.iter_batches(_BATCH_ROWS, columns=[key_column, *number_columns]):
        if batch[key_column].null_count:
            raise ValueError(
                f"{name} has a row without a key, in its column {key_column!r}; correct or remove it"
            )
        keys = batch[key_column].cast(pa.string()).cast(pa.binary()).to_pylist()
        if holds_lists:
            lists = batch[number_columns[0]]
            sizes = lists.value_lengths().fill_null(0).to_numpy()
            if not rows.count:  # only the first row shows the size of lists that may vary
                rows = Rows(name, int(sizes[0]), promised=None, options=options)
            if (sizes != rows.size).any():
                index = int((sizes != rows.size).argmax())
                raise ValueError(rows.problem(index, keys[index], f"expected {rows.size} numbers"))
            numbers = lists.flatten().to_numpy(zero_copy_only=False).reshape(-1, rows.size)
        else:
            numbers = np.column_stack(
                [batch[column].to_numpy(zero_copy_only=False) for column in number_columns]
            )
        count = rows.wanted(len(keys))
        with np.errstate(over="ignore"):
            numbers = numbers[:count].astype(rows.dtype, copy=False)
        rows.check_finite(keys, numbers)
        rows.add(keys[:count], numbers)
        if rows.is_full:
            break
    return rows.finish()


def _columns(pa: Any, schema: Any, name: str) -> tuple[str, list[str]]:
    """Return the name of the column of keys, and those of the columns of numbers."""
    lists = []
    floats = []
    others = []
    for field in schema:
        if pa.types.is_floating(field.type):
            floats.append(field.name)
        elif pa.types.is_nested(field.type) and pa.types.is_floating(
            getattr(field.type, "value_type", pa.null())
        ):
            lists.append(field.name)
        else:
            others.append(field.name)
    if "key" in others:
        others = ["key"]
    if len(others) != 1 or len(lists) > 1 or not (lists or floats):
        raise ValueError(
            f"{name} is not a table of vectors, which has a column named key, and one column of lists of floats or "
            f"a column for each number; its columns are {schema.names!r:.200}"
        )
    return others[0], lists or floats
