"""Scores where they are most at risk: on small corpora, and with many workers."""

import statistics
from collections.abc import Iterable

import fastcbow
from fastcbow import Corpus, Vectors
from tests.staleness import simulated

from . import scoring
from .data import WORKERS, Data
from .tables import Table

RECIPES = {"no option": {}, "fast": {"preset": "fast"}, "classic": {"preset": "classic"}}
SEEDS = 3


def _mean_score(data: Data, runs: Iterable[Vectors]) -> str:
    scores = [scoring.sets(vectors, data.folder / "eval")["mean"] for vectors in runs]
    return f"{statistics.mean(scores):.1f}"


def small(data: Data) -> Table:
    """Score each recipe, and gensim, on three short texts."""
    from gensim.models import Word2Vec  # it does not install on every Python

    seeds = data.rounds(SEEDS)
    austen = data.lines("austen")
    tokenize = fastcbow.train(austen, preset="classic", epochs=1).tokenize
    corpora = [
        ("enwiki17", [line.split() for line in data.lines("enwiki17", characters=600_000)]),
        ("enwiki17", [line.split() for line in data.lines("enwiki17", characters=6_000_000)]),
        ("Austen", [tokenize(line) for line in austen]),
    ]
    rows = []
    for name, tokens in corpora:
        row = [name, f"{sum(map(len, tokens)):,}"]
        for options in RECIPES.values():
            models = (fastcbow.train(tokens, workers=WORKERS, seed=seed, **options) for seed in seeds)
            row.append(_mean_score(data, (model.vectors for model in models)))
        peers = (Word2Vec(tokens, alpha=0.05, workers=WORKERS, seed=seed) for seed in seeds)
        row.append(_mean_score(data, map(Vectors.from_gensim, peers)))
        rows.append(row)
    return Table(["text", "tokens", *RECIPES, "gensim"], rows, f"Seeds: {len(seeds)}.")


def many_workers(data: Data) -> Table:
    """Score runs with the stale reads of more workers than this machine has."""
    austen = Corpus.encode(data.lines("austen"), data.scratch / "austen")
    large = Corpus.encode(data.lines("enwiki17"), data.scratch / "enwiki17")
    jobs = {f"Austen, {name}": (austen, options, data.rounds(SEEDS)) for name, options in RECIPES.items()}
    jobs["enwiki17, fast"] = (large, RECIPES["fast"], data.rounds(1))
    rows = []
    for name, (corpus, options, seeds) in jobs.items():
        with simulated():
            runs = [
                [fastcbow.train(corpus, workers=workers, seed=seed, **options).vectors for seed in seeds]
                for workers in (1, 8, 64)
            ]
        rows.append([name, *(_mean_score(data, each) for each in runs)])
    return Table(["workers", "1", "8", "64"], rows, f"Seeds: Austen {len(data.rounds(SEEDS))}, enwiki17 1.")
