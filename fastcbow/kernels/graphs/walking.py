"""Random walks on a graph: uniform, weighted, and with node2vec's bias (Grover and Leskovec 2016)."""

from typing import NamedTuple

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline
from fastcbow.kernels.randomness import below, random_bits
from fastcbow.kernels.simd.scalars import smaller

NO_NODE = -1
_NO_EDGE = -1
_WALKS_IN_STEP = 32  # they take each step together, so that the CPU waits for their edges all at once
_LEAST_TRIES = 16


class Adjacency(NamedTuple):
    """The edges of V nodes, as compressed sparse rows. An undirected edge is stored in both directions."""

    first_edge: np.ndarray  # int64 (V + 1,): node n has the edges from first_edge[n] up to first_edge[n + 1]
    targets: np.ndarray  # int32 (E,): where each edge leads, in rising order for each node
    cumulative: np.ndarray  # float64 (E + 1,): the running sum of the edges' chances; empty without weights


class Bias(NamedTuple):
    """Factors on an edge's weight, by where it leads. An edge to a neighbour of the previous node has 1."""

    back: float  # 1 / p: to the previous node
    away: float  # 1 / q: to a node that the previous one has no edge to


@inline
def _fraction(bits: int) -> float:
    """Return a number from 0 up to 1, made from the high 53 of these random bits."""
    return i64(u64(bits) >> u64(11)) * 2.0**-53


@inline
def _last_not_above(values: np.ndarray, start: int, stop: int, value: float) -> int:
    """Return the last index in range(start, stop) whose sorted value is at most `value`, or else `start`."""
    while stop - start > 1:
        middle = (start + stop) >> 1
        if values[middle] <= value:
            start = middle
        else:
            stop = middle
    return start


@inline
def _find_edge(graph: Adjacency, source: int, target: int) -> int:
    """Return the edge from `source`, which must have some edge, to `target`, or else _NO_EDGE."""
    edge = _last_not_above(graph.targets, graph.first_edge[source], graph.first_edge[source + 1], target)
    return edge if graph.targets[edge] == target else _NO_EDGE


@inline
def _chance(graph: Adjacency, node: int, edge: int) -> float:
    """Return the chance that `_plain_step` takes this edge of the node."""
    if len(graph.cumulative):
        return graph.cumulative[edge + 1] - graph.cumulative[edge]
    return 1 / (graph.first_edge[node + 1] - graph.first_edge[node])


@inline
def _plain_step(graph: Adjacency, node: int, bits: int) -> int:
    """Return a neighbour of the node, drawn by the edges' weights."""
    start = graph.first_edge[node]
    stop = graph.first_edge[node + 1]
    if not len(graph.cumulative):
        return i64(graph.targets[start + below(bits, stop - start)])
    point = graph.cumulative[start] + _fraction(bits)
    return i64(graph.targets[_last_not_above(graph.cumulative, start, stop, point)])


@inline
def _factor(graph: Adjacency, bias: Bias, previous: int, candidate: int) -> float:
    """Return what node2vec multiplies the weight of the edge to `candidate` by."""
    if candidate == previous:
        return bias.back
    if bias.away == 1 or _find_edge(graph, previous, candidate) != _NO_EDGE:
        return 1.0
    return bias.away


@inline
def _step_by_scanning(graph: Adjacency, bias: Bias, previous: int, node: int, counter: np.uint64) -> int:
    """Return node2vec's next node, in one pass over all edges of `node`."""
    total = 0.0
    chosen = previous
    for edge in range(graph.first_edge[node], graph.first_edge[node + 1]):
        candidate = i64(graph.targets[edge])
        weight = _chance(graph, node, edge) * _factor(graph, bias, previous, candidate)
        total += weight
        if _fraction(random_bits(counter + u64(edge))) * total <= weight:
            chosen = candidate
    return chosen


@inline
def _biased_step(graph: Adjacency, bias: Bias, previous: int, node: int, counter: np.uint64) -> int:
    """Return node2vec's next node, with no table for each pair of edges.

    It draws a plain step and a height under a ceiling, until the height is below the step's factor. The edge back may
    have a factor far above the others, so the part of it that the ceiling cuts off is drawn separately. Where
    nearly all tries fail, a scan is quicker, and gives the same chances.
    """
    ceiling = bias.away if bias.away > 1 else 1.0
    cut_off = 0.0
    if bias.back > ceiling:
        edge_back = _find_edge(graph, node, previous)
        if edge_back != _NO_EDGE:
            cut_off = (bias.back - ceiling) * _chance(graph, node, edge_back)
    for _ in range(_LEAST_TRIES + graph.first_edge[node + 1] - graph.first_edge[node]):
        counter += u64(2)
        height = _fraction(random_bits(counter)) * (ceiling + cut_off)
        if height > ceiling:
            return previous
        candidate = _plain_step(graph, node, random_bits(counter + u64(1)))
        if height < _factor(graph, bias, previous, candidate):
            return candidate
    return _step_by_scanning(graph, bias, previous, node, counter + u64(2))


@Kernel
def continue_walks(graph: Adjacency, bias: Bias, walks: np.ndarray, first_counter: np.uint64) -> None:
    """Fill in each walk from its first node. After a dead end, the rest of its row is NO_NODE.

    walks: int32 (walks, length), whose first column is given.
    first_counter: of the random numbers. Each cell of `walks` takes the next, so threads do not change the result.
    """
    count, length = walks.shape
    is_biased = bias.back != 1 or bias.away != 1
    for first in range(0, count, _WALKS_IN_STEP):
        for step in range(1, length):
            for walk in range(first, smaller(first + _WALKS_IN_STEP, count)):
                node = i64(walks[walk, step - 1])
                bits = random_bits(first_counter + u64(walk * length + step))
                if node == NO_NODE or graph.first_edge[node] == graph.first_edge[node + 1]:
                    walks[walk, step] = NO_NODE
                elif is_biased and step > 1:
                    walks[walk, step] = _biased_step(graph, bias, i64(walks[walk, step - 2]), node, bits)
                else:
                    walks[walk, step] = _plain_step(graph, node, bits)
