"""Word vectors from text, beside gensim and fastText."""

import importlib.util
import statistics
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import gensim.models

import fastcbow.gensim
from fastcbow import Vectors
from fastcbow.cli.bench.timing import TimedJob, time_fastcbow, time_peer

from . import scoring
from .chart import draw_time_and_quality
from .data import ROOT, WORKERS, Data
from .tables import Table, timed, times_as_fast, with_range

CLASSIC = {"preset": "classic"}
RECIPES: dict[str, dict[str, Any]] = {
    "classic": CLASSIC,
    "classic, strict": CLASSIC | {"negative_reuse": 1},
    "no option": {},
    "fast": {"preset": "fast"},
}
OTHER_JOBS = {
    "skip-gram": CLASSIC | {"architecture": "skipgram"},
    "size 300": CLASSIC | {"vector_size": 300},
    "hierarchical softmax": CLASSIC | {"loss": "hierarchical"},
}
SCORES = ["mean", "analogies", "found", "rhymes"]


class Run(NamedTuple):
    job: TimedJob
    scores: dict[str, float]


def _warm_up(data: Data, recipes: Iterable[dict[str, Any]]) -> None:
    """Fill the compile cache."""
    corpus = data.text_file(data.lines("austen"))
    for options in recipes:
        time_fastcbow(corpus, data.scratch / "vectors.txt", options | {"workers": WORKERS, "epochs": 1})


def _take_turns(data: Data, corpus: Path, peers_after_round: list[list[str]]) -> dict[str, list[Run]]:
    """In each round every recipe runs, with a new seed, and then that round's peers do the classic job."""
    runs, output, sets = defaultdict(list), data.scratch / "vectors.txt", data.folder / "eval"

    def record(name: str, job: TimedJob) -> None:
        vectors = Vectors.load(output)
        runs[name].append(Run(job, scoring.sets(vectors, sets) | scoring.neighbours(vectors, sets)))
        print(name, job.seconds, runs[name][-1].scores, flush=True)

    for seed, peers in enumerate(peers_after_round, 1):
        for name, options in reversed(RECIPES.items()):  # so that classic runs next to the peers
            record(name, time_fastcbow(corpus, output, options | {"workers": WORKERS, "seed": seed}))
        for peer in peers:
            record(peer, time_peer(peer.lower(), corpus, output, like=runs["classic"][-1].job))
    return {name: runs[name] for name in (*RECIPES, "gensim", "fastText") if name in runs}


def _mean(runs: list[Run], score: str) -> float:
    return statistics.mean(run.scores[score] for run in runs)


def _count(runs: dict[str, list[Run]]) -> str:
    peers = "".join(f", {name} {len(runs[name])}" for name in runs if name not in RECIPES)
    return f"Runs: each recipe {len(runs['classic'])}{peers}."


def whole(data: Data) -> Table:
    fasttext = ["fastText"] if importlib.util.find_spec("fasttext") else []
    peers = [["gensim", *fasttext]] if data.quick else [["gensim"], ["gensim"], fasttext]
    _warm_up(data, RECIPES.values())
    runs = _take_turns(data, data.text_file(data.lines("enwiki17")), peers)
    seconds = {name: [run.job.seconds["whole job"] for run in runs[name]] for name in runs}
    draw_time_and_quality(
        {name: (statistics.median(seconds[name]), _mean(runs[name], "mean")) for name in runs},
        (data.scratch if data.quick else ROOT / "docs" / "images") / "time-and-quality.png",
    )
    rows = [
        [
            name,
            with_range(seconds[name]),
            times_as_fast(seconds[name], seconds["gensim"]),
            f"{max(run.job.peak_bytes for run in runs[name]) / 1e6:.0f}",
            *(f"{_mean(runs[name], score):.1f}" for score in SCORES),
        ]
        for name in runs
    ]
    return Table(["job", "seconds", "speed", "MB", *SCORES], rows, _count(runs))


def small(data: Data) -> Table:
    """Austen, split into words beforehand, since gensim splits only at white space."""
    lines = data.lines("austen")
    tokenize = fastcbow.train(lines, epochs=1, **CLASSIC).tokenize
    runs = _take_turns(data, data.text_file([" ".join(tokenize(line)) for line in lines]), [["gensim"]])
    rows = [[name, *(f"{_mean(runs[name], score):.1f}" for score in SCORES)] for name in runs]
    return Table(["job", *SCORES], rows, _count(runs))


def others(data: Data) -> Table:
    """gensim runs once for each row, between two runs of ours."""
    _warm_up(data, OTHER_JOBS.values())
    lines, output = data.lines("enwiki17", characters=18_000_000), data.scratch / "vectors.txt"
    corpus, token_lists = data.text_file(lines), [line.split() for line in lines]

    def measured(vectors: Vectors, seconds: float) -> tuple[float, float]:
        return seconds, scoring.sets(vectors, data.folder / "eval")["mean"]

    def on_the_file(options: dict[str, Any]) -> list[tuple[float, float]]:
        def training(job: TimedJob) -> tuple[float, float]:
            return measured(Vectors.load(output), job.seconds["training"])

        first = time_fastcbow(corpus, output, options | {"workers": WORKERS})
        return [
            training(first),
            training(time_peer("gensim", corpus, output, like=first)),
            training(time_fastcbow(corpus, output, options | {"workers": WORKERS, "seed": 2})),
        ]

    def on_lists(word2vec: type, seed: int) -> tuple[float, float]:
        model, seconds = timed(word2vec, token_lists, alpha=0.05, workers=WORKERS, seed=seed)
        return measured(Vectors.from_gensim(model), seconds)

    results = {name: on_the_file(options) for name, options in OTHER_JOBS.items()}
    drop_in = fastcbow.gensim.Word2Vec
    drop_in(token_lists, epochs=1, workers=WORKERS)  # compiles
    results["drop-in"] = [on_lists(drop_in, 1), on_lists(gensim.models.Word2Vec, 1), on_lists(drop_in, 2)]

    rows = []
    for name, (before, (peer_seconds, peer_score), after) in results.items():
        seconds, scores = zip(before, after, strict=True)
        times = with_range(seconds), with_range([peer_seconds]), times_as_fast(seconds, [peer_seconds])
        rows.append([name, *times, f"{statistics.mean(scores):.1f}", f"{peer_score:.1f}"])
    heading = ["job", "seconds", "gensim's", "speed", "mean", "gensim's"]
    return Table(heading, rows, f"{sum(map(len, token_lists)):,} tokens. Runs: fastcbow 2, gensim 1.")
