"""Libraries that import gensim themselves, with and without `patch()`. Writes the table of docs/gensim.md.

pip install --no-deps node2vec karateclub    # their pins are old; then install what importing them asks for
python -m bench.graphs
"""

import contextlib
import random
import time
from unittest import mock

import gensim
import karateclub
import networkx
import node2vec
import numpy as np

from fastcbow import Vectors
from fastcbow.gensim import patch

from .pages import put_times, scored, timed, times_faster
from .quality import neighbours_alike

# Under 2,500 nodes, DeepWalk's job is so small that the drop-in leaves it to gensim.
COMMUNITIES, MEMBERS, SEEDS = 10, 300, (1, 2, 3)


def by_node2vec(graph, seed):
    walker = node2vec.Node2Vec(graph, dimensions=128, workers=1, quiet=True, seed=seed)
    return Vectors.from_gensim(walker.fit(workers=2, seed=seed))


def by_karateclub(graph, seed):
    model = karateclub.DeepWalk(workers=2, seed=seed)
    model.fit(graph)
    return Vectors([str(node) for node in graph], model.get_embedding())


def measure(embed, graph, seed, setting):
    construct, result = gensim.models.Word2Vec.__init__, {}

    def clocked(*arguments, **options):
        started = time.perf_counter()
        construct(*arguments, **options)
        result["Word2Vec"] = time.perf_counter() - started

    random.seed(seed)
    np.random.seed(seed)
    with setting(), mock.patch.object(gensim.models.Word2Vec, "__init__", clocked):
        started = time.perf_counter()
        vectors = embed(graph, seed)
        result["all"] = time.perf_counter() - started
    return result | {"mean": neighbours_alike(vectors, lambda node: int(node) // MEMBERS)}


if __name__ == "__main__":
    graph, rows = networkx.planted_partition_graph(COMMUNITIES, MEMBERS, 0.023, 0.002, seed=0), []
    for name, embed in {"node2vec 0.5": by_node2vec, "karateclub 1.3's `DeepWalk`": by_karateclub}.items():
        measure(embed, graph, 0, patch)  # compiles
        plain, patched = zip(
            *(
                [measure(embed, graph, seed, how) for how in (contextlib.nullcontext, patch)]
                for seed in SEEDS
            ),
            strict=True,
        )
        cells = []
        for part in "Word2Vec", "all":
            before, after = ([run[part] for run in runs] for runs in (plain, patched))
            cells.append(f"{timed(after)}: {times_faster(after, before)}")
        rows.append([name, *cells, scored(patched), scored(plain)])
    heading = [
        "library",
        "its `Word2Vec(...)`",
        "with making the walks",
        "neighbours alike",
        "without the patch",
    ]
    put_times("gensim.md", "graphs", heading, rows)
