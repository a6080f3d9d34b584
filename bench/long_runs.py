"""Regenerate the tables of docs/long-runs.md.

    python -m bench.long_runs CORPUS EVALUATION_FOLDER [--only kills,stopping,training_on]

CORPUS is the unpacked enwiki17. `stopping` is timed, and needs a quiet machine.
"""

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fastcbow
from fastcbow.options import Settings

from .kills import survive_kills
from .pages import DOCS, put_table, put_times, timed
from .scoring import score

PAGE, AUSTEN = "long-runs.md", DOCS.parent / "corpora" / "austen.txt.xz"


def kills(corpus, evaluation, scratch):
    tally = survive_kills(AUSTEN, scratch, 100, ["--epochs", "15"])
    names = [
        "kills",
        "kills after a checkpoint",
        "kills inside a save",
        "finished runs",
        "runs with the same bytes",
    ]
    put_table(PAGE, "kills", names, [[str(tally[name]) for name in names]])


def stopping(corpus, evaluation, scratch):
    rows = []
    for loss in ("negative", "hierarchical", "softmax"):
        stops, saves = [], []
        for attempt in range(3):
            folder = scratch / f"{loss}{attempt}"
            command = [
                sys.executable,
                "-m",
                "fastcbow",
                "train",
                corpus,
                "-o",
                scratch / "v.txt",
                "--loss",
                loss,
            ]
            with subprocess.Popen(
                [*command, "--checkpoint", folder, "--checkpoint-every", "2"], stderr=subprocess.DEVNULL
            ) as run:
                while not (folder / "checkpoint.safetensors").exists() and run.poll() is None:
                    time.sleep(0.05)
                time.sleep(0.5 + 0.07 * attempt)
                started = time.perf_counter()
                run.send_signal(signal.SIGTERM)
                run.wait()
            stops.append(time.perf_counter() - started)
            model, started = fastcbow.load(folder / "checkpoint.safetensors"), time.perf_counter()
            model.save(folder / "checkpoint.safetensors")
            saves.append(time.perf_counter() - started)
        rows.append([loss, timed(stops), timed(saves), f"{max(saves) / Settings().checkpoint_every:.2%}"])
    put_times(
        PAGE,
        "stopping",
        ["loss", "from SIGTERM to exit, with a save", "a save", "of the default interval"],
        rows,
    )


def training_on(corpus, evaluation, scratch):
    def row(name, model):
        scores, vectors = score(model.vectors, evaluation), model.vectors
        near = [
            ", ".join(w for w, _ in vectors.most_similar(new, topn=3)) if new in vectors else "unknown"
            for new in words
        ]
        return [name, f"{len(vectors):,}", f"{scores['analogies']:.1f}", f"{scores['mean']:.1f}", *near]

    words, old = ["pemberley", "vexation"], fastcbow.train(corpus)
    rows = [row("enwiki17 alone", old)]
    for name, options in {
        "then Austen": {},
        "with alpha 0.01": {"alpha": 0.01},
        "with `frozen=True`": {"frozen": True},
    }.items():
        rows.append(row(name, fastcbow.train(AUSTEN, continue_from=old, **options)))
    put_table(
        PAGE, "training_on", ["", "words", "analogies", "mean", *(f'nearest to "{w}"' for w in words)], rows
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs=2, type=Path)
    parser.add_argument("--only", default="kills,stopping,training_on")
    arguments = parser.parse_args()
    for section in arguments.only.split(","):
        with tempfile.TemporaryDirectory() as folder:
            globals()[section](*arguments.paths, Path(folder))
