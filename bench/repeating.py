"""The figures of docs/repeating.md. `proof` needs Linux.

python -m bench.repeating proof enwiki17.txt
python -m bench.repeating quality enwiki17.txt EVALUATION_FOLDER
python -m bench.repeating speed enwiki17.txt
python -m bench.repeating memory enwiki17.txt
"""

import argparse
import collections
import contextlib
import hashlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import fastcbow
from fastcbow.training.checkpoints import STATE

from .pages import put_table, put_times, timed
from .scoring import score

PAGE = "repeating.md"
PRESETS = ["classic", "fast", "quality"]
# How many runs, and whether they are pinned to one core, beside a busy loop, and killed.
CONDITIONS = {
    "on all cores": (5, False, False, False),
    "pinned to one core": (6, True, False, False),
    "beside a busy loop": (5, False, True, False),
    "killed, then resumed on one core": (4, False, False, True),
}


@contextlib.contextmanager
def running(command, pinned=False):
    core = {min(os.sched_getaffinity(0))}
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        preexec_fn=(lambda: os.sched_setaffinity(0, core)) if pinned else None,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def kill_after_a_checkpoint(command, folder, delay):
    with running([*command, "--checkpoint-every", "0"]) as process:
        while process.poll() is None and not (folder / STATE).exists():
            time.sleep(0.01)
        time.sleep(delay)
        if process.poll() is not None:
            raise SystemExit("the run ended before it could be killed; use a longer corpus")


def digest_of_a_run(text, number, pinned, busy, killed):
    """Of the vector file, the weights and the encoded corpus."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as load:
        output, folder = Path(scratch) / "vectors.bin", Path(scratch) / "run"
        command = [sys.executable, "-m", "fastcbow", "train", text, "--deterministic", "--workers", "3"]
        command += ["--preset", "fast", "-o", output, "--checkpoint", folder, "--resume"]
        if busy:
            load.enter_context(running([sys.executable, "-c", "while True: pass"]))
        if killed:
            kill_after_a_checkpoint(command, folder, 0.3 * number)
        with running(command, pinned or killed) as process:
            errors = process.communicate()[1].decode()
        if process.returncode or killed != ("Resuming at" in errors):
            raise SystemExit(errors)
        corpus = fastcbow.Corpus.open(folder / "corpus")
        digest = hashlib.sha256(output.read_bytes())
        for array in *fastcbow.load(folder / STATE).network.matrices, corpus.tokens, *corpus.lexicon:
            digest.update(array.tobytes())
        return digest.hexdigest()[:12]


def proof(text):
    found = {
        name: collections.Counter(digest_of_a_run(text, number, *how) for number in range(runs))
        for name, (runs, *how) in CONDITIONS.items()
    }
    rows = [[name, str(digests.total()), ", ".join(digests)] for name, digests in found.items()]
    put_table(PAGE, "proof", ["condition", "runs", "SHA-256 of the results begins"], rows)
    if len(set().union(*found.values())) > 1:
        raise SystemExit("the runs differ")


def shared_neighbours(first, second):
    words = first.index_to_key[:20_000:10]
    lists = zip(first.most_similar_batch(words), second.most_similar_batch(words), strict=True)
    return f"{statistics.mean(len(dict(a).keys() & dict(b).keys()) / 10 for a, b in lists):.0%}"


def quality(corpus, evaluation):
    scores, overlaps = [], []
    for preset in PRESETS:
        hogwild, again, reseeded, *repeatable = (
            fastcbow.train(corpus, preset=preset, **{"workers": 2, **more}).vectors
            for more in [{}, {}, {"seed": 2}, *({"deterministic": True, "workers": n} for n in (2, 8, 16))]
        )
        means = [score(vectors, evaluation)["mean"] for vectors in (hogwild, again, reseeded, *repeatable)]
        usual = f"{statistics.mean(means[:3]):.1f} ({min(means[:3]):.1f} to {max(means[:3]):.1f})"
        scores.append([preset, usual, *(f"{mean:.1f}" for mean in means[3:])])
        overlaps.append([preset, shared_neighbours(hogwild, again), shared_neighbours(hogwild, reseeded)])
    put_table(PAGE, "quality", ["preset", "Hogwild", "deterministic, 2 workers", "8", "16"], scores)
    put_table(PAGE, "differences", ["preset", "two Hogwild runs with one seed", "two seeds"], overlaps)


def speed(corpus, repeats):
    ways, rows = [{"workers": 1}, {"workers": 2, "deterministic": True}, {"workers": 2}], []
    for preset in PRESETS:
        seconds = [[] for _ in ways]
        for _ in range(repeats):
            for times, way in zip(seconds, ways, strict=True):
                times.append(sum(e.seconds for e in fastcbow.train(corpus, preset=preset, **way).history))
        gains = [
            statistics.median(a / b for a, b in zip(seconds[0], own, strict=True)) for own in seconds[1:]
        ]
        cells = [f"{timed(own)}, {gain:.2f}x" for own, gain in zip(seconds[1:], gains, strict=True)]
        rows.append([preset, timed(seconds[0]), *cells])
    put_times(PAGE, "speed", ["preset", "one worker", "deterministic, 2 workers", "Hogwild, 2 workers"], rows)


def memory(corpus):
    def resident(loss, workers):
        sizes = []
        options = {"loss": loss, "workers": workers, "deterministic": True, "preset": "fast"}
        fastcbow.train(
            corpus, callbacks=lambda *_: sizes.append(psutil.Process().memory_info().rss), **options
        )
        return max(sizes)

    rows = []
    for loss in "negative", "hierarchical":
        _, few, many = (resident(loss, workers) for workers in (2, 2, 8))  # the first may compile
        rows.append([loss, f"{(many - few) / 6e6:.0f} MB"])
    put_table(PAGE, "memory", ["loss", "resident memory for each further worker"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    figures = parser.add_subparsers(dest="figure", required=True)
    parsers = {name: figures.add_parser(name) for name in ("proof", "quality", "speed", "memory")}
    for figure in parsers.values():
        figure.add_argument("corpus", type=Path)
    parsers["quality"].add_argument("evaluation", type=Path)
    parsers["speed"].add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if given.figure == "proof":
        proof(given.corpus)
        return
    with tempfile.TemporaryDirectory() as scratch:
        corpus = fastcbow.Corpus.encode(given.corpus, scratch)
        if given.figure == "quality":
            quality(corpus, given.evaluation)
        elif given.figure == "speed":
            speed(corpus, given.repeats)
        else:
            memory(corpus)


if __name__ == "__main__":
    main()
