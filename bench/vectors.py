"""The speed of opening and querying vectors, beside gensim."""

import functools
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np

import fastcbow
from fastcbow.gensim import KeyedVectors

from .data import WORKERS, Data
from .tables import Table, timed, times_as_fast

WIDE_SIZE = 300
QUERIES = 200
SLOW_SECONDS = 2  # a job that takes longer is run only once

Job = Callable[[Any], object]  # it is given one of the two classes


def _gensims_class() -> type:
    from gensim.models import KeyedVectors  # it does not install on every Python

    return KeyedVectors


def _seconds(data: Data, job: Job) -> dict[type, list[float]]:
    """Time a job with our class and with gensim's, in turns."""
    job(KeyedVectors)  # imports, compiles, and brings the file into memory
    seconds: dict[type, list[float]] = {KeyedVectors: [], _gensims_class(): []}
    for _ in data.rounds(7):
        for kind, taken in seconds.items():
            if not taken or taken[0] < SLOW_SECONDS:
                taken.append(timed(job, kind)[1])
    return seconds


def _jobs(data: Data) -> dict[str, Job]:
    text = data.text_file(data.lines("enwiki17"))
    trained = fastcbow.train(text, preset="fast", workers=WORKERS).vectors
    # Only the analogies need trained vectors. The files have the size that is usual for published ones.
    random = np.random.default_rng(0)
    wide = fastcbow.Vectors(trained.index_to_key, random.normal(0, 0.1, (len(trained), WIDE_SIZE)))
    paths = {name: str(data.scratch / name) for name in ("wide.txt", "wide.bin", "wide.kv", "trained.kv")}
    wide.save(paths["wide.txt"])
    wide.save(paths["wide.bin"])
    KeyedVectors.from_vectors(wide).save(paths["wide.kv"])
    KeyedVectors.from_vectors(trained).save(paths["trained.kv"])

    @functools.cache
    def loaded(kind: Any) -> Any:
        keyed = kind.load(paths["trained.kv"])
        keyed.fill_norms()
        return keyed

    def megabytes(name: str) -> str:
        files = data.scratch.glob(f"{name}*")
        return f"{sum(file.stat().st_size for file in files) / 1e6:.0f} MB"

    analogies = str(data.folder / "eval" / "questions-words.txt")
    words = trained.index_to_key[:QUERIES]
    return {
        f"load text, {megabytes('wide.txt')}": lambda kind: kind.load_word2vec_format(paths["wide.txt"]),
        f"load binary, {megabytes('wide.bin')}": lambda kind: kind.load_word2vec_format(
            paths["wide.bin"], binary=True
        ),
        f"load gensim's format, {megabytes('wide.kv')}": lambda kind: kind.load(paths["wide.kv"]),
        f"`most_similar`, {QUERIES} times": lambda kind: [loaded(kind).most_similar(word) for word in words],
        "score the analogies": lambda kind: loaded(kind).evaluate_word_analogies(analogies),
    }


def vectors(data: Data) -> Table:
    rows = []
    for name, job in _jobs(data).items():
        ours, theirs = _seconds(data, job).values()
        medians = [f"{statistics.median(seconds):.3f}" for seconds in (theirs, ours)]
        rows.append([name, *medians, times_as_fast(ours, theirs)])
    return Table(
        heading=["the words of enwiki17", "gensim, seconds", "fastcbow, seconds", "speed"],
        rows=rows,
        runs=f"The files have vectors of size {WIDE_SIZE}, and the queries trained ones of size 100. "
        f"Medians of up to 7 runs; one run where that takes over {SLOW_SECONDS} s.",
    )
