"""The figures of docs/cluster.md.

python -m bench.cluster speed enwiki17.txt
python -m bench.cluster quality enwiki17.txt EVALUATION_FOLDER
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from distributed import Client, LocalCluster

import fastcbow
from fastcbow.api import job_for
from fastcbow.cluster.trainer import rounds_in_an_epoch

from .pages import put_table, timed
from .scoring import score

PAGE = "cluster.md"
CORES, LARGE_CORES, SIZE = 16, 64, 300  # of the estimate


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
                runs.append(job_for(text, {"client": where, "workers": 1, "epochs": 1, "progress": False}))
                model = runs[-1].run()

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
    case = f"{copies} x {corpus.stem}: {local.tokens:,} tokens, {len(model.vocabulary):,} words"
    put_table(PAGE, "speed", [case, "training", "whole job", "speed-up"], rows)
    rounds = distributed.details["cluster"]["rounds"]
    rows = [
        [str(k), f"{r['seconds']:.2f}", f"{r['bytes_moved'] / 1e6:,.0f} MB", f"{r['merging_share']:.0%}"]
        for k, r in enumerate(rounds, 1)
    ]
    put_table(PAGE, "rounds", ["round", "seconds", "moved", "share of time merging"], rows)
    estimate(
        local.tokens / local.seconds["training"],
        statistics.median(r["bytes_merged"] / (r["seconds"] * r["merging_share"]) for r in rounds),
    )


def estimate(tokens_a_second, merged_bytes_a_second):
    rate, rows = tokens_a_second * 100 / SIZE, []
    for machines in (8, 64):
        for words in (10**5, 10**6, 5 * 10**6):
            for gigabits in (1, 25):
                weights = 2 * words * SIZE * 4
                merging = rounds_in_an_epoch(machines) * (
                    2 * weights / (gigabits * 1e9 / 8) + weights / merged_bytes_a_second
                )
                alone, shared = 1 / (LARGE_CORES * rate), 1 / (machines * CORES * rate)
                even, gain = merging / (alone - shared), 1e11 * alone / (1e11 * shared + merging)
                rows.append(
                    [str(machines), f"{words:,}", f"{gigabits} Gbit/s", f"{even / 1e9:,.0f}", f"{gain:.1f}x"]
                )
    heading = ["machines", "V", "network", "wins above (billion tokens)", "at 100 billion tokens"]
    put_table(PAGE, "estimate", heading, rows)
    rates = [f"{rate / 1e6:.2f} million tokens a second", f"{merged_bytes_a_second / 1e6:,.0f} MB a second"]
    put_table(PAGE, "rates", ["r", "g"], [rates])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    figures = parser.add_subparsers(dest="figure", required=True)
    timing, scoring = figures.add_parser("speed"), figures.add_parser("quality")
    for figure in (timing, scoring):
        figure.add_argument("corpus", type=Path)
    timing.add_argument("--copies", type=int, default=10)
    timing.add_argument("--repeats", type=int, default=3)
    scoring.add_argument("evaluation", type=Path)
    given = parser.parse_args()
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        if given.figure == "speed":
            speed(client, given.corpus, given.copies, given.repeats)
        else:
            quality(client, given.corpus, given.evaluation)


if __name__ == "__main__":
    main()
