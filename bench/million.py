"""A million words at size 300, beside gensim: a job whose weights fit no cache."""

from pathlib import Path

import numpy as np

from fastcbow.cli.bench.timing import TimedJob, time_peer

from .data import ROOT, WORKERS, Data
from .tables import Table, times_as_fast, with_range

SCRIPT = str(ROOT / "bench" / "million_job.py")
OPTIONS = {"vector_size": 300, "min_count": 1, "epochs": 1, "alpha": 0.05}
_LINE = 100  # tokens


def _write_corpus(path: Path, words: int, tokens: int) -> None:
    """Write random text in which a word's frequency is 1 / its rank, and each word occurs."""
    random = np.random.default_rng(0)
    drawn = np.exp(random.random(tokens - words) * np.log(words)).astype(np.int64)
    ids = random.permutation(np.concatenate([drawn, np.arange(1, words + 1)]))
    with path.open("w") as file:
        for line in ids.reshape(-1, _LINE):
            file.write("w" + " w".join(map(str, line.tolist())) + "\n")


def million(data: Data) -> Table:
    """Time reading and one epoch, and note the peak of memory. gensim runs between two runs of ours."""
    words = 10_000 if data.quick else 1_000_000
    corpus = data.scratch / "million.txt"
    _write_corpus(corpus, words, tokens=20 * words)
    job = TimedJob(options=OPTIONS | {"workers": WORKERS}, tokens=20 * words, seconds={}, peak_bytes=0)
    runs: dict[str, list[TimedJob]] = {"fastcbow": [], "gensim": []}
    for system in ("fastcbow", "fastcbow", "gensim", "fastcbow"):
        runs[system].append(time_peer(system, corpus, data.scratch / "unused", like=job, script=SCRIPT))
    del runs["fastcbow"][0]  # it may have compiled

    baseline = [run.seconds["whole job"] for run in runs["gensim"]]
    rows = []
    for system, jobs in runs.items():
        seconds = [run.seconds["whole job"] for run in jobs]
        megabytes = max(run.peak_bytes for run in jobs) / 1e6
        rows.append([system, with_range(seconds), times_as_fast(seconds, baseline), f"{megabytes:,.0f}"])
    return Table([f"{words:,} words", "seconds", "speed", "MB"], rows, "Runs: fastcbow 2, gensim 1.")
