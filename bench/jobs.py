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
    """In each round every recipe and the patched gensim run, with a new seed, and then that round's peers."""
    corpus = data.text_file(data.lines("enwiki17"))
    output = data.scratch / "vectors.txt"
    sets = data.folder / "eval"
    runs = defaultdict(list)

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
        record("patch()", time_peer("gensim", corpus, output, classic, DROP_IN))
        for peer in peers:
            record(peer, time_peer(peer.lower(), corpus, output, classic))
    return {name: runs[name] for name in (*RECIPES, "patch()", "gensim", "fastText") if name in runs}


def _mean(runs: list[Run], score: str) -> float:
    return statistics.mean(run.scores[score] for run in runs)


def whole(data: Data) -> Table:
    """Time and score whole jobs on enwiki17, and draw the README's chart."""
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
    """Time the command on Austen with an empty compile cache, again, and with another size."""
    corpus = data.text_file(data.lines("austen"))
    output = data.scratch / "vectors.txt"
    cases = {"with an empty cache": {}, "again": {}, "with `vector_size=64`": {"vector_size": 64}}
    seconds = defaultdict(list)
    rounds = data.rounds(3)
    for _ in rounds:
        with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=data.scratch)):
            for name, options in cases.items():
                job = time_fastcbow(corpus, output, options | {"workers": WORKERS})
                seconds[name].append(job.seconds["whole job"])
    rows = [[name, with_range(taken)] for name, taken in seconds.items()]
    return Table(["Austen, with no option", "seconds"], rows, f"Runs: {len(rounds)}.")


class Scored(NamedTuple):
    seconds: float
    mean: float


_BESIDE_GENSIM = ["job", "seconds", "gensim's", "speed", "mean", "gensim's"]


def _beside_gensim(name: str, ours: list[Scored], peer: Scored) -> list[str]:
    seconds = [run.seconds for run in ours]
    return [
        name,
        with_range(seconds),
        with_range([peer.seconds]),
        times_as_fast(seconds, [peer.seconds]),
        f"{statistics.mean(run.mean for run in ours):.1f}",
        f"{peer.mean:.1f}",
    ]


def others(data: Data) -> Table:
    """Time the training of other models on the start of enwiki17. gensim runs between two runs of ours."""
    corpus = data.text_file(data.lines("enwiki17", characters=12_000_000))
    output = data.scratch / "vectors.txt"
    _warm_up(corpus, output, OTHER_JOBS.values())

    def scored(job: TimedJob) -> Scored:
        return Scored(
            job.seconds["training"], scoring.sets(Vectors.load(output), data.folder / "eval")["mean"]
        )

    rows = []
    for name, options in OTHER_JOBS.items():
        first = time_fastcbow(corpus, output, options | {"workers": WORKERS})
        before = scored(first)
        peer = scored(time_peer("gensim", corpus, output, like=first))
        after = scored(time_fastcbow(corpus, output, options | {"workers": WORKERS, "seed": 2}))
        rows.append(_beside_gensim(name, [before, after], peer))
    return Table(_BESIDE_GENSIM, rows, f"{first.tokens:,} tokens. Runs: fastcbow 2, gensim 1.")


def lists(data: Data) -> Table:
    """Time `Word2Vec(token_lists)` on enwiki17. gensim runs between two runs of ours."""
    from gensim.models import Word2Vec  # it does not install on every Python

    token_lists = [line.split() for line in data.lines("enwiki17")]

    def scored(word2vec: type, seed: int) -> Scored:
        model, seconds = timed(word2vec, token_lists, alpha=0.05, workers=WORKERS, seed=seed)
        return Scored(seconds, scoring.sets(Vectors.from_gensim(model), data.folder / "eval")["mean"])

    fastcbow.gensim.Word2Vec(token_lists, epochs=1, workers=WORKERS)  # compiles
    before = scored(fastcbow.gensim.Word2Vec, seed=1)
    peer = scored(Word2Vec, seed=1)
    after = scored(fastcbow.gensim.Word2Vec, seed=2)
    row = _beside_gensim("`Word2Vec(lists)`", [before, after], peer)
    return Table(_BESIDE_GENSIM, [row], "Runs: fastcbow 2, gensim 1.")
