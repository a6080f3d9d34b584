"""Word vectors from text, beside gensim and fastText."""

import importlib.util
import os
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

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
    "skip-gram": CLASSIC | {"architecture": "skipgram", "window": 10, "sample": 1e-4},
    "size 300": CLASSIC | {"vector_size": 300},
    "hierarchical softmax": CLASSIC | {"loss": "hierarchical"},
}
SCORES = ["mean", "analogies", "found", "rhymes"]
CHARTED = {"classic", "no option", "fast", "gensim", "fastText"}
DROP_IN = str(ROOT / "bench" / "drop_in.py")


class Run(NamedTuple):
    job: TimedJob
    scores: dict[str, float]


def _warm_up(corpus: Path, output: Path, recipes: Iterable[dict[str, Any]]) -> list[TimedJob]:
    """Fill the compile cache."""
    return [time_fastcbow(corpus, output, each | {"workers": WORKERS, "epochs": 1}) for each in recipes]


def _take_turns(data: Data, peers_by_round: list[list[str]]) -> dict[str, list[Run]]:
    """In each round every recipe and the drop-in run, with a new seed, and then that round's peers."""
    corpus, output = data.text_file(data.lines("enwiki17")), data.scratch / "vectors.txt"
    runs, sets = defaultdict(list), data.folder / "eval"

    def record(name: str, job: TimedJob) -> None:
        vectors = Vectors.load(output)
        runs[name].append(Run(job, scoring.sets(vectors, sets) | scoring.neighbours(vectors, sets)))
        print(name, *(f"{k} {v:.2f}" for k, v in (job.seconds | runs[name][-1].scores).items()), sep=", ")

    classic, *_ = _warm_up(corpus, output, RECIPES.values())
    time_peer("gensim", corpus, output, classic, DROP_IN)
    for seed, peers in enumerate(peers_by_round, 1):
        for name, options in reversed(RECIPES.items()):  # so that classic runs near the peers
            record(name, time_fastcbow(corpus, output, options | {"workers": WORKERS, "seed": seed}))
        classic = runs["classic"][-1].job
        record("drop-in", time_peer("gensim", corpus, output, classic, DROP_IN))
        for peer in peers:
            record(peer, time_peer(peer.lower(), corpus, output, classic))
    return {name: runs[name] for name in (*RECIPES, "drop-in", "gensim", "fastText") if name in runs}


def _mean(runs: list[Run], score: str) -> float:
    return statistics.mean(run.scores[score] for run in runs)


def whole(data: Data) -> Table:
    fasttext = ["fastText"] if importlib.util.find_spec("fasttext") else []
    peers = [["gensim", *fasttext]] if data.quick else [["gensim"], ["gensim"], fasttext]
    runs = _take_turns(data, peers)
    seconds = {name: [run.job.seconds["whole job"] for run in runs[name]] for name in runs}
    draw_time_and_quality(
        {
            name: (statistics.median(seconds[name]), _mean(runs[name], "mean"))
            for name in runs
            if name in CHARTED
        },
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
    counts = (f"{name} {len(runs[name])}" for name in ("gensim", "fastText") if name in runs)
    note = f"Runs: fastcbow {len(runs['classic'])}, {', '.join(counts)}."
    return Table(["job", "seconds", "speed", "MB", *SCORES], rows, note)


def first_run(data: Data) -> Table:
    """The same short job twice, of which the first finds the compile cache empty."""
    corpus, output, added = data.text_file(data.lines("austen")), data.scratch / "vectors.txt", []
    for _ in data.rounds(2):
        with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=data.scratch)):
            first, second = (job.seconds["whole job"] for job in _warm_up(corpus, output, [{}, {}]))
        added.append(first - second)
    return Table(["job", "seconds more"], [["no option", with_range(added)]], f"Runs: {len(added)}.")


def others(data: Data) -> Table:
    """gensim runs once for each row, between two runs of ours."""
    lines, output = data.lines("enwiki17", characters=12_000_000), data.scratch / "vectors.txt"
    corpus, token_lists = data.text_file(lines), [line.split() for line in lines]
    _warm_up(corpus, output, OTHER_JOBS.values())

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
    drop_in(token_lists, workers=WORKERS)  # compiles; it would leave a shorter job to gensim
    results["drop-in on lists"] = [
        on_lists(drop_in, 1),
        on_lists(gensim.models.Word2Vec, 1),
        on_lists(drop_in, 2),
    ]

    rows = []
    for name, (before, (peer_seconds, peer_score), after) in results.items():
        seconds, scores = zip(before, after, strict=True)
        times = with_range(seconds), with_range([peer_seconds]), times_as_fast(seconds, [peer_seconds])
        rows.append([name, *times, f"{statistics.mean(scores):.1f}", f"{peer_score:.1f}"])
    heading = ["job", "seconds", "gensim's", "speed", "mean", "gensim's"]
    return Table(heading, rows, f"{sum(map(len, token_lists)):,} tokens. Runs: fastcbow 2, gensim 1.")
