"""Random walks on a graph, as a corpus."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastcbow.corpus.sources.protocol import Content, NumberedRows, Reader, Source, Verdict
from fastcbow.kernels.graphs.walking import NO_NODE, Bias, continue_walks
from fastcbow.kernels.randomness import stream_key
from fastcbow.options import kinds
from fastcbow.system.threads import ThreadPool

from .graph import build_graph
from .inputs import edges_of, is_networkx_graph

_NODES_IN_A_BLOCK = 1 << 20
_KINDS = {
    "length": kinds.whole(2, 1_000_000),
    "per_node": kinds.whole(1, 1_000_000),
    "p": kinds.real(1e-12, 1e12),
    "q": kinds.real(1e-12, 1e12),
    "directed": kinds.FLAG,
    "seed": kinds.whole(0),
    "encoding": kinds.ENCODING,
}


def _checked(name: str, value: object) -> Any:
    kind = _KINDS[name]
    if not kind.accepts(value):
        raise ValueError(f"{name} must be {kind.description}, not {value!r}")
    return kind.convert(value)


class Walks(Source):
    """Random walks on a graph. `fastcbow.train(Walks(edges))` gives a vector to every node that has an edge.

    The edges are read at once, and the walks are made when they are needed. Iterating gives each walk as a list of
    the nodes' names, and gives the same walks each time.

    Args:
        edges: One of these:
            the path or URL of a file with an edge on each line, or `Files` for several;
            a table of pandas, Polars or pyarrow;
            pairs `(source, target)` or triples `(source, target, weight)`, also as an array;
            a square SciPy matrix, whose nodes are named by their row;
            a networkx graph.
        length: The nodes in a walk. It is shorter if it meets a node that no edge leaves.
        per_node: How many walks start at each node.
        p: node2vec's return parameter. A step back to the previous node has its weight divided by this.
        q: node2vec's in-out parameter. A step to a node that is no neighbour of the previous one has its weight
            divided by this, so walks stay near their start above 1, and stray below 1.
        directed: Whether walks follow an edge only from its source to its target. By default they do so only on a
            directed graph of networkx.
        weight: The name of the column or attribute that holds the weights. True finds it, and False ignores weights.
        seed: The same seed and graph give the same walks, with any number of workers.
        encoding: That of the files.

    Attributes:
        nodes: The names of the nodes that have an edge, sorted.

    Raises:
        ValueError: An edge, a weight or a parameter is bad. The message names the edge's line or row.
        TypeError: `edges` is none of the above.
    """

    kind = "walks"

    def __init__(
        self,
        edges: object,
        length: int = 40,
        per_node: int = 40,
        p: float = 1,
        q: float = 1,
        directed: bool | None = None,
        *,
        weight: str | bool = True,
        seed: int = 1,
        encoding: str = "utf-8",
    ) -> None:
        if directed is None:
            directed = is_networkx_graph(edges) and edges.is_directed()  # type: ignore[attr-defined]
        if not isinstance(weight, str | bool):
            raise ValueError(
                f"weight must be the name of a column or attribute, True or False, not {weight!r}"
            )
        self._length = _checked("length", length)
        self._per_node = _checked("per_node", per_node)
        self._bias = Bias(back=1 / _checked("p", p), away=1 / _checked("q", q))
        self._seed = _checked("seed", seed)
        inputs = edges_of(edges, weight, _checked("encoding", encoding))
        with contextlib.closing(inputs):
            self.nodes, self._adjacency = build_graph(inputs, _checked("directed", directed))

    def __iter__(self) -> Iterator[list[str]]:
        for block in self._blocks(threads=1):
            for walk in block.tolist():
                yield [self.nodes[node] for node in walk if node != NO_NODE]

    def __repr__(self) -> str:
        return f"<Walks: {self._description()}>"

    def _description(self) -> str:
        return f"{self._per_node:,} of length {self._length:,} from each of {len(self.nodes):,} nodes"

    def content(self, reader: Reader) -> Content:
        """Yield the walks for the encoder."""
        reader.verdict = Verdict("walks", self._description())
        for block in self._blocks(reader.options.threads):
            yield NumberedRows(self.nodes, block)

    def _blocks(self, threads: int) -> Iterator[np.ndarray]:
        """Yield arrays of the nodes' numbers, with a row for each walk."""
        is_unreached = np.diff(self._adjacency.first_edge) == 0  # of the dead ends
        done = 0
        with ThreadPool(threads) as pool:
            for starts in self._starts():
                walks = np.empty((len(starts), self._length), np.int32)
                walks[:, 0] = starts
                share = -(-len(walks) // threads)
                firsts = range(0, len(walks), share)
                tasks = [
                    pool.submit(self._continue, walks[first : first + share], done + first)
                    for first in firsts
                ]
                for task in tasks:
                    task.result()
                done += len(walks)
                if is_unreached.any():
                    reached = walks[:, 1:]
                    is_unreached[reached[reached != NO_NODE]] = False
                yield walks
        if is_unreached.any():
            steps = self._steps_into(is_unreached)
            for _ in range(self._per_node):
                yield steps

    def _starts(self) -> Iterator[np.ndarray]:
        """Yield the first nodes of each block of walks. Each round visits all nodes in a new random order."""
        random = np.random.default_rng(self._seed)
        nodes = np.arange(len(self.nodes), dtype=np.int32)
        walks_in_block = max(1, _NODES_IN_A_BLOCK // self._length)
        rounds_at_once = max(1, walks_in_block // len(nodes))
        for first_round in range(0, self._per_node, rounds_at_once):
            rounds = min(rounds_at_once, self._per_node - first_round)
            starts = random.permuted(np.tile(nodes, (rounds, 1)), axis=1).ravel()
            for first in range(0, len(starts), walks_in_block):
                yield starts[first : first + walks_in_block]

    def _continue(self, walks: np.ndarray, first_walk: int) -> None:
        first_counter = (int(stream_key(self._seed)) + first_walk * self._length) % 2**64
        continue_walks(self._adjacency, self._bias, walks, np.uint64(first_counter))

    def _steps_into(self, is_wanted: np.ndarray) -> np.ndarray:
        """Return a walk of one step into each of these nodes.

        A dead end that no walk has reached stands only alone, and would keep the random vector that it starts with.
        """
        first_edge, targets, _ = self._adjacency
        edges = np.flatnonzero(is_wanted[targets])
        nodes, firsts = np.unique(targets[edges], return_index=True)
        sources = np.searchsorted(first_edge, edges[firsts], side="right") - 1
        return np.column_stack([sources, nodes]).astype(np.int32)
