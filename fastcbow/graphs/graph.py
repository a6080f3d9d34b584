"""A graph in the form that the walking kernel reads, and how it is built from edges."""

import array
import numbers
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fastcbow.kernels.graphs.walking import Adjacency

# Weights are kept as float32, where sums of these neither vanish nor overflow.
_LEAST_WEIGHT = 1e-30
_MOST_WEIGHT = 1e30

Edge = tuple[Any, Any, Any, Any]  # its position in the input, its source, its target, and its weight or None


class Edges(NamedTuple):
    """One input's edges, which are read once."""

    rows: Iterable[Edge]
    place: Callable[[Any], str]  # names an edge's position in a message
    name_of: Callable[[Any], str]  # gives a node's name, or raises a ValueError that says why it has none


class Graph(NamedTuple):
    """Nodes are numbered in the order of their names, so the order and format of the input do not matter."""

    names: list[str]
    adjacency: Adjacency


def node_name(node: object) -> str:
    """Return the name of a node that is a Python value. A whole number is its digits, also if it is a float."""
    if isinstance(node, str):
        name = str(node)
    elif _is_missing(node):
        raise ValueError(f"a node is missing ({node!r})")
    elif isinstance(node, float | np.floating) and float(node).is_integer():
        if abs(np.spacing(node)) > 1:
            raise ValueError(
                f"the node {node} is too large to be exact as a float; keep ids as integers or text"
            )
        name = str(int(node))
    else:
        name = node.decode() if isinstance(node, bytes) else str(node)
    if not name.strip():
        raise ValueError("a node's name is empty")
    return name


def _is_missing(node: object) -> bool:
    if isinstance(node, numbers.Real):
        return bool(node != node)
    return node is None or type(node).__name__ in ("NAType", "NaTType")  # pandas' own


class _NodeNumbers(dict[Any, int]):
    """Each node's number, in the order of first appearance. Only a new node costs Python code."""

    def __init__(self, numbers_by_name: dict[str, int], name_of: Callable[[Any], str]) -> None:
        self._by_name = numbers_by_name
        self._name_of = name_of

    def __missing__(self, node: Any) -> int:
        number = self._by_name.setdefault(self._name_of(node), len(self._by_name))
        self[node] = number
        return number


def _checked_weight(given: Any) -> float:
    try:
        weight = float(given)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"the weight {given!r:.60} is not a number") from None
    if not (_LEAST_WEIGHT <= weight <= _MOST_WEIGHT or weight == 0):
        limits = f"from {_LEAST_WEIGHT:g} to {_MOST_WEIGHT:g}"
        raise ValueError(f"the weight is {weight:g}, and must be a positive number {limits}")
    return weight


class _EdgeList:
    """Collects edges in 12 bytes each."""

    def __init__(self) -> None:
        self.numbers_by_name: dict[str, int] = {}
        self.sources = array.array("i")
        self.targets = array.array("i")
        self.weights = array.array("f")
        self.has_weights = False

    def add(self, edges: Edges) -> None:
        number_of = _NodeNumbers(self.numbers_by_name, edges.name_of)
        skipped = 0
        first_skipped = None
        for position, source, target, given_weight in edges.rows:
            try:
                weight = 1.0
                if given_weight is not None:
                    weight = _checked_weight(given_weight)
                    self.has_weights = True
                if weight:
                    self.sources.append(number_of[source])
                    self.targets.append(number_of[target])
                    self.weights.append(weight)
                else:
                    skipped += 1
                    first_skipped = first_skipped or edges.place(position)
            except (TypeError, ValueError) as error:  # a TypeError is that of a node that cannot be a key
                raise ValueError(f"{edges.place(position)}: {error}") from None
        if skipped:
            warnings.warn(
                f"left out {skipped:,} edge(s) of weight 0; the first is {first_skipped}", stacklevel=5
            )


def _weight_matrix(inputs: Iterable[Edges]) -> tuple[list[str], Any]:
    """Return the sorted names, and a sparse matrix of the edges' weights with a row for each source."""
    found = _EdgeList()
    for edges in inputs:
        found.add(edges)
    if not found.sources:
        raise ValueError(
            "the graph has no edges; each needs a source and a target, on a line or in a row of its own"
        )
    names = sorted(found.numbers_by_name)
    ranks = np.argsort([found.numbers_by_name[name] for name in names]).astype(np.int32)
    sources = np.asarray(found.sources)
    targets = np.asarray(found.targets)
    sources[:] = ranks[sources]
    targets[:] = ranks[targets]
    # This adds up the weights of an edge that is listed again.
    matrix = sparse.csr_array((np.asarray(found.weights), (sources, targets)), shape=(len(names), len(names)))
    if not found.has_weights:
        matrix.data[:] = 1
    return names, matrix


def _cumulative_chances(matrix: Any) -> np.ndarray:
    """Return the running sum of the edges' chances, which rises by 1 for each node. Equal weights need none."""
    if matrix.data.min() == matrix.data.max():
        return np.zeros(0)
    cumulative = np.zeros(matrix.nnz + 1)
    chances = cumulative[1:]
    chances[:] = matrix.data
    degrees = np.diff(matrix.indptr)
    totals = np.add.reduceat(chances, matrix.indptr[:-1][degrees > 0])
    chances /= np.repeat(totals, degrees[degrees > 0])
    return np.cumsum(cumulative, out=cumulative)


def build_graph(inputs: Iterable[Edges], directed: bool) -> Graph:
    """Read all edges into one graph. Raise a ValueError that names the place of the first bad one."""
    names, matrix = _weight_matrix(inputs)
    if not directed:
        # Not the sum: an edge that is listed in both directions must not count twice beside one that is not.
        matrix = matrix.maximum(matrix.T)
    matrix.sort_indices()
    adjacency = Adjacency(
        first_edge=matrix.indptr.astype(np.int64),
        targets=matrix.indices.astype(np.int32, copy=False),
        cumulative=_cumulative_chances(matrix),
    )
    return Graph(names, adjacency)
