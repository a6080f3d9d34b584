"""Time vector files and analogies beside gensim, and print the ratios of the medians.

    python -m bench.vector_files [--scale 0.1] [--repeats 3] [--json FILE]

The two take turns, so that both meet the same load on the machine. Compiling is not timed.
At full size it needs 3 GB in the temporary folder, and gensim takes minutes.
"""

import argparse
import json
import logging
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gensim
import numpy as np
from gensim.models import KeyedVectors

from fastcbow import Vectors
from fastcbow.system.machine import usable_cores

TRAINED_WORDS, PUBLISHED_WORDS, QUESTIONS = 73_283, 500_000, 19_544


class Job(NamedTuple):
    name: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    agree: Callable[[Any, Any], bool]


def random_vectors(words: int, size: int) -> Vectors:
    matrix = np.random.default_rng(0).standard_normal((words, size), np.float32)
    matrix *= 0.5
    return Vectors([f"word{k}" for k in range(words)], matrix)


def writing_job(folder: Path, words: int) -> Job:
    vectors, ours, theirs = random_vectors(words, 100), folder / "ours.txt", folder / "theirs.txt"
    keyed = vectors.to_gensim()
    return Job(
        f"write text, {words:,} x 100",
        lambda: vectors.save(ours),
        lambda: keyed.save_word2vec_format(str(theirs)),
        lambda *_: np.array_equal(Vectors.load(ours).vectors, Vectors.load(theirs).vectors),
    )


def reading_job(folder: Path, words: int, binary: bool) -> Job:
    path = folder / ("read.bin" if binary else "read.txt")
    random_vectors(words, 300).save(path)
    return Job(
        f"read {'binary' if binary else 'text'}, {words:,} x 300",
        lambda: Vectors.load(path),
        lambda: KeyedVectors.load_word2vec_format(str(path), binary=binary),
        lambda ours, theirs: np.array_equal(ours.vectors, theirs.vectors),
    )


def made_up_analogies(folder: Path, words: int, questions: int) -> tuple[Vectors, Path]:
    """Like the usual set: 14 sections of 35 related pairs, with noise that makes many answers wrong."""
    vectors, random, lines = random_vectors(words, 100), np.random.default_rng(1), []
    for section, pairs in enumerate(random.choice(words, (14, 35, 2), replace=False)):
        noise = random.normal(0, 0.9, (35, 100))
        vectors.vectors[pairs[:, 1]] = vectors.vectors[pairs[:, 0]] + random.normal(0, 0.3, 100) + noise
        lines.append(f": section{section}")
        for _ in range(questions // 14):
            lines.append(" ".join(f"word{k}" for k in random.choice(pairs, 2, replace=False).flat))
    (folder / "questions.txt").write_text("\n".join(lines))
    return vectors, folder / "questions.txt"


def analogy_job(vectors: Vectors, questions: Path) -> Job:
    keyed = vectors.to_gensim()
    return Job(
        f"analogies, {len(vectors):,} x {vectors.vector_size}",
        lambda: vectors.evaluate(questions).value,
        lambda: keyed.evaluate_word_analogies(str(questions))[0],
        lambda ours, theirs: abs(ours - theirs) < 1e-3,
    )


def jobs(folder: Path, scale: float, analogies: list[Path] | None) -> Iterator[Job]:
    trained, published = max(1000, round(TRAINED_WORDS * scale)), max(1000, round(PUBLISHED_WORDS * scale))
    yield writing_job(folder, trained)
    yield reading_job(folder, published, binary=False)
    yield reading_job(folder, published, binary=True)
    if analogies:
        yield analogy_job(Vectors.load(analogies[0]), analogies[1])
    else:
        yield analogy_job(*made_up_analogies(folder, trained, max(140, round(QUESTIONS * scale))))


def measure(job: Job, repeats: int) -> dict[str, Any]:
    job.ours()
    seconds: dict[str, list[float]] = {"fastcbow": [], "gensim": []}
    for _ in range(repeats):
        results = []
        for times, run in zip(seconds.values(), (job.ours, job.theirs), strict=True):
            start = time.perf_counter()
            results.append(run())
            times.append(time.perf_counter() - start)
    if not job.agree(*results):
        raise SystemExit(f"{job.name}: the results differ from gensim's")
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    return {"job": job.name, **medians, "ratio": medians["gensim"] / medians["fastcbow"], "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--scale", type=float, default=1, help="a factor for the counts of words and questions"
    )
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--analogies", nargs=2, type=Path, metavar=("VECTORS", "QUESTIONS"), help="in place of made-up ones"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every time here")
    arguments = parser.parse_args()
    logging.getLogger("gensim").setLevel(logging.ERROR)
    print(f"{'job':30}{'fastcbow':>11}{'gensim':>11}{'ratio':>9}")
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for job in jobs(Path(folder), arguments.scale, arguments.analogies):
            results.append(measure(job, arguments.repeats))
            print("{job:30}{fastcbow:9.3f} s{gensim:9.3f} s{ratio:8.1f}x".format(**results[-1]), flush=True)
    if arguments.json:
        report = {"cores": usable_cores(), "gensim": gensim.__version__, "results": results}
        arguments.json.write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    main()
