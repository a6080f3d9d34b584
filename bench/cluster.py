"""The figures of docs/cluster.md.

python -m bench.cluster speed enwiki17.txt
python -m bench.cluster memory enwiki17.txt
python -m bench.cluster quality enwiki17.txt EVALUATION_FOLDER
"""

import argparse
import os
import shutil
import statistics
import tempfile
import threading
import time
from pathlib import Path

import psutil
from distributed import Client, LocalCluster

import fastcbow
from fastcbow.api import run

from .pages import put_table, put_times, timed
from .scoring import score

PAGE = "cluster.md"
MEMORY_LIMIT = 600_000_000


def quality(client, corpus, evaluation):
    rows = []
    for preset, counts in {"classic": [4, 8, 16], "quality": [4]}.items():
        for replicas in [None, *counts]:
            model = fastcbow.train(
                corpus, preset=preset, workers=1, client=replicas and client, replicas=replicas
            )
            scores = score(model.vectors, evaluation)
            rows.append([preset, str(replicas or "one machine"), *(f"{s:.1f}" for s in scores.values())])
    put_table(PAGE, "quality", ["preset", "replicas", "analogies", "mean score"], rows)


def speed(client, corpus, copies, repeats):
    jobs = {"one local thread": [], "2 workers of one thread": []}
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch) / "copies.txt"
        with text.open("wb") as target:
            for _ in range(copies):
                with corpus.open("rb") as source:
                    shutil.copyfileobj(source, target)
        for where in (None, client):  # compiles
            fastcbow.train(Path(__file__), client=where, workers=1, epochs=1, min_count=1, sample=0)
        for _ in range(repeats):
            for runs, where in zip(jobs.values(), (None, client), strict=True):
                runs.append(run(text, {"client": where, "workers": 1, "epochs": 1, "progress": False}))

    whole = [[sum(job.seconds.values()) for job in runs] for runs in jobs.values()]
    rows = [
        [
            name,
            timed([job.seconds["training"] for job in runs]),
            timed(seconds),
            f"{statistics.median(a / b for a, b in zip(whole[0], seconds, strict=True)):.2f}x",
        ]
        for (name, runs), seconds in zip(jobs.items(), whole, strict=True)
    ]
    local, distributed = (runs[-1] for runs in jobs.values())
    case = f"{copies} x {corpus.stem}: {local.tokens:,} tokens, {len(local.model.vocabulary):,} words"
    put_times(PAGE, "speed", [case, "training", "whole job", "speed-up"], rows)
    rounds = distributed.details["cluster"]["rounds"]
    seconds, moved, merging = (
        statistics.median(r[name] for r in rounds) for name in ("seconds", "bytes_moved", "merging_share")
    )
    row = [f"{seconds:.1f} s", f"{moved / 1e6:,.0f} MB", f"{merging:.0%}"]
    put_times(PAGE, "rounds", ["the median round", "moved", "share of time merging"], [row])


def peaks(client, source, options):
    """A job's result, and the most resident memory that a worker had while reading and after it."""
    processes, samples, done = (
        list(map(psutil.Process, client.run(os.getpid).values())),
        [],
        threading.Event(),
    )
    started = time.perf_counter()

    def watch():
        while not done.wait(0.02):
            samples.append((time.perf_counter() - started, max(p.memory_info().rss for p in processes)))

    threading.Thread(target=watch).start()
    try:
        job = run(source, {"client": client, "progress": False, **options})
    finally:
        done.set()
    if not all(process.is_running() for process in processes):
        raise SystemExit("a worker was restarted")
    reading = job.seconds["reading"]
    return job, max(s for at, s in samples if at <= reading), max(s for at, s in samples if at > reading)


def memory(client, corpus):
    rows, options = [], {"epochs": 1, "vector_size": 16, "sample": 1e-6, "max_final_vocab": 50_000}
    run(Path(__file__), {"client": client, **options, "min_count": 1, "sample": 0})  # compiles
    for copies in (3, 27):
        with tempfile.TemporaryDirectory() as scratch:
            texts = [Path(scratch) / f"{k}.txt" for k in range(copies)]
            for text in texts:
                text.symlink_to(corpus.absolute())
            job, encoding, _ = peaks(client, texts, {"checkpoint": Path(scratch) / "run", **options})
            _, checking, training = peaks(client, Path(scratch) / "run" / "corpus", options)
        rows.append([f"{size / 1e6:,.0f} MB" for size in (4 * job.tokens, encoding, checking, training)])
    put_table(PAGE, "memory", ["tokens on disk", "encoding", "checking", "training"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    figures = parser.add_subparsers(dest="figure", required=True)
    timing, scoring = figures.add_parser("speed"), figures.add_parser("quality")
    for figure in (timing, scoring, figures.add_parser("memory")):
        figure.add_argument("corpus", type=Path)
    timing.add_argument("--copies", type=int, default=10)
    timing.add_argument("--repeats", type=int, default=3)
    scoring.add_argument("evaluation", type=Path)
    given = parser.parse_args()
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=MEMORY_LIMIT if given.figure == "memory" else "auto",
        host="127.0.0.1",
        dashboard_address=None,
    )
    with cluster, Client(cluster) as client:
        if given.figure == "speed":
            speed(client, given.corpus, given.copies, given.repeats)
        elif given.figure == "memory":
            memory(client, given.corpus)
        else:
            quality(client, given.corpus, given.evaluation)


if __name__ == "__main__":
    main()
