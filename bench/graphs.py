"""Classifying a graph's nodes by their vectors: on given walks beside gensim, and from an edge file beside PecanPy."""

import functools
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import ShuffleSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer, normalize

import fastcbow

from .data import WORKERS, Data
from .items import TRAINERS
from .tables import Table, timed, times_as_fast

_GRAPHS = ("cora", "blogcatalog")
_QUICK_NODES = 600


@functools.cache
def _pairs(data: Data, name: str, kind: str) -> np.ndarray:
    """Return a graph's "edges" as rows of two nodes, or its "labels" as rows of a node and a label."""
    pairs = np.loadtxt(data.folder / "items" / f"{name}.{kind}.xz", int)
    return pairs[pairs.max(axis=1) < _QUICK_NODES] if data.quick else pairs


def _micro_f1(data: Data, name: str, vectors: Any) -> float:
    """Score by DeepWalk's test (Perozzi et al. 2014): a tenth of the nodes are labelled, and the rest are guessed."""
    labels = _pairs(data, name, "labels")
    by_node = pd.Series(labels[:, 1]).groupby(labels[:, 0].astype(str)).agg(list)
    truth = MultiLabelBinarizer().fit_transform(by_node)
    has_vector = by_node.index.isin(vectors.index_to_key)
    features = np.zeros((len(by_node), vectors.vector_size))
    features[has_vector] = normalize(vectors[by_node.index[has_vector].tolist()])
    scores = []
    for known, hidden in ShuffleSplit(5, train_size=0.1, random_state=0).split(features):
        classifier = OneVsRestClassifier(LogisticRegression(C=10, solver="liblinear"))
        with warnings.catch_warnings(action="ignore"):  # a rare label may have no known node
            classifier.fit(features[known], truth[known])
        ranks = np.argsort(np.argsort(-classifier.predict_proba(features[hidden])))
        guesses = ranks < truth[hidden].sum(axis=1, keepdims=True)  # as many labels as the node has
        scores.append(f1_score(truth[hidden], guesses, average="micro"))
    return 100 * float(np.mean(scores))


def graph_score(data: Data, name: str, **options: Any) -> float:
    """Return the micro-F1 of vectors that are trained with these options on the default walks."""
    walks = fastcbow.Walks(_pairs(data, name, "edges"))
    return _micro_f1(data, name, fastcbow.train(walks, **options).vectors)


def short_walks(data: Data) -> Table:
    """Measure vectors from five walks of 40 nodes for each node, which are given as lists of names."""
    rows = []
    for name in _GRAPHS:
        walks = list(fastcbow.Walks(_pairs(data, name, "edges"), length=40, per_node=5))
        row = [name]
        for train in TRAINERS.values():
            train(walks[:200])  # compiles
            vectors, seconds = timed(train, walks)
            row.append(f"{_micro_f1(data, name, vectors):.1f} ({seconds:.1f} s)")
        rows.append(row)
    return Table(["graph", *TRAINERS], rows, "Runs: 1.")


def _fastcbow_command(edges: Path, output: Path) -> list[Any]:
    return [sys.executable, "-m", "fastcbow", "train", edges, "--walks", "-o", output, f"--workers={WORKERS}"]


def _pecanpy_command(edges: Path, output: Path) -> list[Any]:
    """Return the command for its fastest mode, with our vector size and otherwise its defaults."""
    program = os.environ.get("PECANPY") or shutil.which("pecanpy")
    if not program:
        raise FileNotFoundError(
            "install pecanpy in a venv of its own, and set PECANPY to the path of its command"
        )
    files = ["--input", edges, "--output", output]
    return [program, *files, "--mode=FirstOrderUnweighted", "--dimensions=100", f"--workers={WORKERS}"]


def edge_files(data: Data) -> Table:
    """Measure the whole job from an edge file to a vector file, each in a process of its own."""
    edges = data.scratch / "graph.edg"
    output = data.scratch / "nodes.txt"
    commands = {"fastcbow": _fastcbow_command(edges, output), "PecanPy": _pecanpy_command(edges, output)}
    edges.write_text("a\tb\nb\tc\n")
    subprocess.run(commands["fastcbow"], check=True, capture_output=True)  # compiles
    rows = []
    for name in _GRAPHS[: 1 if data.quick else None]:
        np.savetxt(edges, _pairs(data, name, "edges"), "%d", delimiter="\t")
        row = [name]
        seconds = {}
        for system, command in commands.items():
            _, seconds[system] = timed(subprocess.run, command, check=True, capture_output=True)
            score = _micro_f1(data, name, fastcbow.Vectors.load(output))
            row.append(f"{score:.1f} ({seconds[system]:.1f} s)")
        rows.append([*row, times_as_fast([seconds["fastcbow"]], baseline=[seconds["PecanPy"]])])
    return Table(["graph", *commands, "times as fast"], rows, "Runs: 1.")
