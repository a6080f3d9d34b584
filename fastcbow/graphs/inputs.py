"""The forms in which a graph may be given. Neither pandas nor networkx is imported to tell them apart."""

import io
import itertools
import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from fastcbow.corpus import Files
from fastcbow.system.archives import ARCHIVES
from fastcbow.system.files import format_suffix, reading, shown

from .columns import WeightOption, choose_columns, weight_key
from .edge_lines import edges_of_lines
from .graph import Edge, Edges, node_name

_ROWS_AT_ONCE = 1 << 12  # that are turned into Python's values


def is_networkx_graph(given: object) -> bool:
    """Return whether this has the methods of networkx's graphs."""
    return all(hasattr(given, name) for name in ("adj", "edges", "is_directed"))


def edges_of(given: Any, weight: WeightOption, encoding: str) -> Generator[Edges, None, None]:
    """Yield the edges of each input. A file is open until the next is asked for."""
    is_path_list = isinstance(given, list | tuple) and given and isinstance(given[0], os.PathLike)
    if isinstance(given, str | os.PathLike) or is_path_list:
        given = Files(given)
    if isinstance(given, Files):
        for path in given.paths:
            yield from _of_file(path, weight, encoding)
    elif is_networkx_graph(given):
        yield _of_networkx(given, weight)
    elif sparse.issparse(given):
        yield _of_matrix(given, weight)
    elif hasattr(given, "columns"):
        yield _of_table(given, weight, "the table")
    elif hasattr(given, "__array__") and np.ndim(given) == 2:
        yield _of_array(np.asarray(given), weight)
    elif isinstance(given, Iterable) and not isinstance(given, bytes | Mapping):
        yield _of_iterable(given, weight)
    else:
        raise TypeError(
            "edges must be a file's path, a table, pairs of nodes, a SciPy matrix or a networkx graph, "
            f"not {type(given).__name__}"
        )


def _of_file(path: str, weight: WeightOption, encoding: str) -> Iterator[Edges]:
    name = shown(path)
    if format_suffix(path) in ARCHIVES:
        raise ValueError(f"{name} is an archive; unpack it, and pass the file of edges that it holds")
    with reading(path) as stream:
        if format_suffix(path) in (".parquet", ".pq"):
            import pyarrow.parquet

            yield _of_table(pyarrow.parquet.read_table(stream), weight, name)
            return
        text = io.TextIOWrapper(stream, encoding)
        try:
            yield edges_of_lines(_decoded_lines(text, name), name, weight)
        finally:
            text.detach()  # or it would close standard input


def _decoded_lines(text: io.TextIOWrapper, name: str) -> Iterator[str]:
    try:
        yield text.readline().removeprefix("\ufeff")
        yield from iter(text.readline, "")
    except UnicodeError:
        raise ValueError(
            f"{name} is not {text.encoding} text; name its encoding with --encoding (encoding= in Python), or "
            "save it as CSV if it is a spreadsheet"
        ) from None


def _of_networkx(graph: Any, weight: WeightOption) -> Edges:
    if len(set(map(str, graph))) < len(graph):
        raise ValueError("two nodes of the graph have the same name as text, as 1 and '1' would; rename one")
    key = weight_key(weight)
    if isinstance(weight, str) and not any(key in attributes for *_, attributes in graph.edges(data=True)):
        raise ValueError(f"no edge of the graph has the attribute {key!r}")

    def rows() -> Iterator[Edge]:
        # The adjacency has an undirected edge both ways round, as directed walks need it.
        for source, neighbours in graph.adjacency():
            for target, found in neighbours.items():
                for attributes in found.values() if graph.is_multigraph() else [found]:
                    yield (source, target), source, target, attributes.get(key) if weight else None

    return Edges(rows(), "the edge {!r}".format, node_name)


def _of_matrix(matrix: Any, weight: WeightOption) -> Edges:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"a matrix of edges has a row and a column for each node, but its shape is {matrix.shape}"
        )
    matrix = sparse.csr_array(matrix)

    def rows() -> Iterator[Edge]:
        for source, (start, stop) in enumerate(itertools.pairwise(_values(matrix.indptr))):
            cells = zip(matrix.indices[start:stop].tolist(), matrix.data[start:stop].tolist(), strict=True)
            for target, value in cells:
                if value:  # a stored zero is no edge
                    yield (source, target), source, target, value if weight else None

    return Edges(rows(), "the matrix at {}".format, node_name)


def _values(column: Any) -> Iterator[Any]:
    """Yield the values of a column of NumPy, pandas, Polars or pyarrow, a part at a time."""
    for start in range(0, len(column), _ROWS_AT_ONCE):
        part = getattr(column, "iloc", column)[start : start + _ROWS_AT_ONCE]
        yield from part.to_pylist() if hasattr(part, "to_pylist") else np.asarray(part, object).tolist()


def _of_table(table: Any, weight: WeightOption, name: str) -> Edges:
    titles = list(getattr(table, "column_names", table.columns))
    first_row = [next(_values(table[title]), None) for title in titles]
    columns = choose_columns(list(map(str, titles)), first_row, weight, name)
    weights: Iterable[Any] = itertools.repeat(None)
    if columns.weight is not None:
        weights = (np.nan if value is None else value for value in _values(table[titles[columns.weight]]))
    sources = _values(table[titles[columns.source]])
    targets = _values(table[titles[columns.target]])
    rows = zip(itertools.count(), sources, targets, weights, strict=False)
    return Edges(rows, lambda row: f"{name}, row {row:,} (counting from 0)", node_name)


def _of_array(rows: np.ndarray, weight: WeightOption) -> Edges:
    if rows.shape[1] not in (2, 3):
        cure = (
            "pass its transpose"
            if len(rows) in (2, 3)
            else "pass an adjacency matrix as scipy.sparse.csr_array(it)"
        )
        raise ValueError(
            f"an array of edges has 2 columns, or 3 with weights, but its shape is {rows.shape}; {cure}"
        )
    if rows.dtype.kind == "f":
        largest = np.nanmax(rows[:, :2], initial=0)
        if np.spacing(largest) > 1:
            raise ValueError(
                f"the node {largest:.0f} is too large to be exact as {rows.dtype}; keep ids as integers"
            )
    return Edges(_checked_tuples(_values(rows), weight), _edge_place, node_name)


def _edge_place(number: int) -> str:
    return f"edge {number:,} (counting from 0)"


def _of_iterable(given: Iterable[Any], weight: WeightOption) -> Edges:
    rest = iter(given)
    head = list(itertools.islice(rest, 1))
    rows = itertools.chain(head, rest)
    if head and isinstance(head[0], str):
        return edges_of_lines(rows, "the edges", weight)
    return Edges(_checked_tuples(rows, weight), _edge_place, node_name)


def _checked_tuples(rows: Iterable[Any], weight: WeightOption) -> Iterator[Edge]:
    """Yield each (source, target), which may have a weight or networkx's dict of attributes as a third part."""
    key = weight_key(weight)
    for number, row in enumerate(rows):
        if not isinstance(row, tuple | list):
            is_sequence = isinstance(row, Iterable) and not isinstance(row, str | bytes | Mapping)
            row = tuple(row) if is_sequence else (row,)
        if len(row) not in (2, 3):
            expected = "(source, target) or (source, target, weight)"
            raise ValueError(f"{_edge_place(number)} must be {expected}, not {row!r:.100}")
        given = row[2] if weight and len(row) == 3 else None
        if given is not None and isinstance(given, Mapping):
            given = given.get(key)
        yield number, row[0], row[1], given
