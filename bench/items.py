"""Vectors for items and nodes, beside plain counting and gensim's skip-gram."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from gensim.models import Word2Vec
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import ShuffleSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer, normalize

import fastcbow

from .data import WORKERS, Data
from .tables import Table, timed

WALKS, STEPS = 5, 40
Sequences = list[list[int]]  # of ids from 0
Scorer = Callable[[Any], float]  # of a matrix with a row for each id: dense vectors, or sparse counts

TRAINERS = {
    "items": lambda tokens: fastcbow.train(tokens, preset="items", workers=WORKERS).vectors,
    "classic": lambda tokens: fastcbow.train(tokens, preset="classic", workers=WORKERS).vectors,
    "gensim": lambda tokens: Word2Vec(tokens, sg=1, workers=WORKERS).wv,
}


def _sessions(data: Data, name: str, held_out: int) -> tuple[Sequences, int, Scorer]:
    """The last items of each session are held out, and each is to be found from the one before it."""
    path, rows = data.folder / "items" / f"{name}.csv.xz", 40_000 if data.quick else None
    events = pd.read_csv(path, header=0, names=["session", "item", "time"], dtype={"item": str}, nrows=rows)
    events["item"], names = pd.factorize(events["item"])
    sessions = events.sort_values("time", kind="stable").groupby("session", sort=False)["item"].agg(list)
    sessions = [session for session in sessions if len(session) >= held_out + 2]
    last, following = np.concatenate([[s[-held_out - 1 : -1], s[-held_out:]] for s in sessions], axis=1)

    def hit_rate(matrix: Any) -> float:
        nearness = matrix[last].toarray() if sparse.issparse(matrix) else matrix[last] @ matrix.T
        nearness[nearness == 0] = -np.inf  # never counted together, or without a vector
        nearness[np.arange(len(last)), last] = -np.inf
        nearest = np.argpartition(-nearness, 10)[:, :10]
        is_known = np.isfinite(np.take_along_axis(nearness, nearest, axis=1))
        return 100 * ((nearest == following[:, None]) & is_known).any(axis=1).mean()

    return [session[:-held_out] for session in sessions], len(names), hit_rate


def _walks(edges: np.ndarray) -> Sequences:
    """From each node, with every neighbour as likely as the others."""
    arcs, random = np.unique(np.concatenate([edges, edges[:, ::-1]]), axis=0), np.random.default_rng(0)
    first_arc = np.searchsorted(arcs[:, 0], np.arange(arcs.max() + 2))
    places = [random.permutation(np.repeat(np.unique(arcs), WALKS))]
    for _ in range(STEPS - 1):
        places.append(arcs[random.integers(first_arc[places[-1]], first_arc[places[-1] + 1]), 1])
    return np.transpose(places).tolist()


def _graph(data: Data, name: str) -> tuple[Sequences, int, Scorer]:
    """DeepWalk's test (Perozzi et al. 2014): a node gets as many labels as it has."""
    edges, labels = (
        np.loadtxt(data.folder / "items" / f"{name}.{kind}.xz", int) for kind in ("edges", "labels")
    )
    if data.quick:
        edges, labels = edges[edges.max(axis=1) < 600], labels[labels[:, 0] < 600]
    by_node = pd.Series(labels[:, 1]).groupby(labels[:, 0]).agg(list)
    nodes, truth = by_node.index.to_numpy(), MultiLabelBinarizer().fit_transform(by_node)

    def micro_f1(matrix: Any) -> float:
        features, scores = normalize(matrix[nodes]), []
        for known, hidden in ShuffleSplit(3, train_size=0.1, random_state=0).split(nodes):
            classifier = OneVsRestClassifier(LogisticRegression(C=10, solver="liblinear"))
            with warnings.catch_warnings(action="ignore"):  # a rare label may have no known node
                chances = classifier.fit(features[known], truth[known]).predict_proba(features[hidden])
            places = np.argsort(np.argsort(-chances))
            guesses = places < truth[hidden].sum(axis=1)[:, None]
            scores.append(f1_score(truth[hidden], guesses, average="micro"))
        return 100 * np.mean(scores)

    return _walks(edges), 1 + max(edges.max(), nodes.max()), micro_f1


def _counts(sequences: Sequences, size: int) -> sparse.csr_matrix:
    """How often two ids stand within three places of each other, weighted by 1 / distance."""
    ids = np.concatenate(sequences)
    sequence = np.repeat(np.arange(len(sequences)), list(map(len, sequences)))
    counts = sparse.csr_matrix((size, size))
    for distance in (1, 2, 3):
        left = np.flatnonzero(sequence[:-distance] == sequence[distance:])
        weights = np.full(len(left), 1 / distance)
        counts += sparse.csr_matrix((weights, (ids[left], ids[left + distance])), (size, size))
    return counts + counts.T


def items(data: Data) -> Table:
    tasks = {
        "movielens": functools.partial(_sessions, held_out=10),
        "retail": functools.partial(_sessions, held_out=1),
        "cora": _graph,
        "blogcatalog": _graph,
    }
    rows = []
    for name, task in tasks.items():
        sequences, size, score = task(data, name)
        tokens = [list(map(str, sequence)) for sequence in sequences]
        row = [name, f"{score(_counts(sequences, size)):.1f}"]
        for train in TRAINERS.values():
            if not rows:
                train(tokens)  # compiles
            vectors, seconds = timed(train, tokens)
            matrix = np.zeros((size, vectors.vector_size), np.float32)
            matrix[list(map(int, vectors.index_to_key))] = normalize(vectors.vectors)
            row.append(f"{score(matrix):.1f} ({seconds:.1f} s)")
        rows.append(row)
    return Table(["data", "counting", *TRAINERS], rows, "Runs: 1.")
