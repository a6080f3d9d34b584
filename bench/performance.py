"""Regenerate the tables and the chart of docs/performance.md. Nothing else may be running.

    python -m bench.performance CORPUS RAW_TEXT EVALUATION_FOLDER [--only whole,reading,...]

CORPUS is the unpacked enwiki17, and RAW_TEXT is unpacked text with case and punctuation. Needs gensim and
fastText, over an hour, and 10 GB of scratch space.
"""

import argparse
import contextlib
import lzma
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import fastcbow
from fastcbow.cli.bench.measuring import Case, anonymous_bytes, machine

from . import limit, vector_files
from .pages import DOCS, put_point, put_table, put_times, scored, timed, times_faster
from .scoring import score
from .staleness import simulated

PAGE = "performance.md"
ROUNDS = 3
AUSTEN = DOCS.parent / "corpora" / "austen.txt.xz"
RATIOS = ["job", "fastcbow", "peer", "ratio", "fastcbow's score", "peer's score"]
BOTH = "fastcbow", "drop-in"
SKIPGRAM = {"architecture": "skipgram", "window": 10, "sample": 1e-4}
CPUS = {
    "this CPU": {},
    "AVX2 only": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+sse4.2"},
    "generic x86-64 (SSE2)": {"NUMBA_CPU_NAME": "generic"},
}


def case(system="fastcbow", as_lists=False, **options):
    return Case(system, {"workers": 2, **options}, as_lists)


def seconds_of(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def softmax_in_numpy(ids_file):
    """Seconds for an example, with whichever number of BLAS threads is faster."""
    command = [sys.executable, "-m", "bench.numpy_softmax", ids_file]
    return min(
        float(subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": threads}))
        for threads in ("1", "2")
    )


def megabytes(measured):
    return f"{max(run['peak_bytes'] or 0 for run in measured.runs) / 1e6:,.0f} MB"


class Bench:
    def __init__(self, corpus, raw_text, evaluation, scratch):
        self.corpus, self.raw_text, self.evaluation, self.scratch = corpus, raw_text, evaluation, scratch
        self.output, self.sample = scratch / "vectors.txt", scratch / "austen.txt"
        self.sample.write_bytes(lzma.decompress(AUSTEN.read_bytes()))

    def warm_up(self, ours, variables=None):
        Case(ours.system, ours.options, ours.as_lists).run(self.sample, self.output, variables)

    def in_turns(self, *cases, once=()):
        """Run and score each case ROUNDS times. Those in `once` run only in the middle round."""
        for each in cases:
            if each.system in ("fastcbow", "drop-in"):
                self.warm_up(each)
        for each in (
            each for turn in range(ROUNDS) for each in cases if turn == ROUNDS // 2 or each not in once
        ):
            run = each.run(self.corpus, self.output)
            run |= score(fastcbow.Vectors.load(self.output), self.evaluation)
            print(each.system, run, flush=True)

    def compare(self, table, *rows):
        cells = []
        for job, ours, peer in rows:
            # The drop-in changes neither gensim's import nor its writing.
            phases = ["reading", "training"] if ours.system == "drop-in" else ["whole job"]
            times = [np.sum([each.seconds(p) for p in phases], axis=0).tolist() for each in (ours, peer)]
            cells.append(
                [job, *map(timed, times), times_faster(*times), scored(ours.runs), scored(peer.runs)]
            )
        put_times(PAGE, table, RATIOS, cells)

    def whole(self):
        ours, fast, quality, one = case(), case(preset="fast"), case(preset="quality"), case(workers=1)
        gensim, fasttext, drop_in = case("gensim"), case("fasttext"), case("drop-in")
        self.in_turns(quality, fast, drop_in, gensim, ours, one, fasttext, once=[fasttext])
        put_table(PAGE, "machine", ["measured on"], [[machine(["gensim", "fasttext"])]])
        self.compare(
            "whole",
            ("defaults, against gensim", ours, gensim),
            ("defaults, against fastText", ours, fasttext),
            ("fast preset, against gensim's defaults", fast, gensim),
            ("quality preset, against gensim's defaults", quality, gensim),
            ("the drop-in, against gensim", drop_in, gensim),
        )
        named = {
            "fastcbow": ours,
            "fastcbow, fast preset": fast,
            "fastcbow, quality preset": quality,
            "gensim": gensim,
            "fastText": fasttext,
        }
        phases = ["reading", "training", "writing"]
        rows = [
            [name, *(timed(each.seconds(p)) if each.seconds(p) else "-" for p in phases), megabytes(each)]
            for name, each in {**named, "fastcbow, 1 worker": one}.items()
        ]
        speedup = times_faster(ours.seconds("training"), one.seconds("training"))
        writing = times_faster(ours.seconds("writing"), gensim.seconds("writing"))
        rows += [
            ["2 workers against 1", "", speedup, "", ""],
            ["fastcbow against gensim", "", "", writing, ""],
        ]
        put_times(PAGE, "phases", ["", *phases, "peak memory"], rows)
        for name, each in named.items():
            put_point(name, each.seconds(), each.runs)

    def _against_gensim(self, table, job, systems=("fastcbow",), **options):
        ours, gensim = [case(system, **options) for system in systems], case("gensim", **options)
        self.in_turns(*ours, gensim, once=[gensim])
        names = {"fastcbow": job, "drop-in": f"{job}, the drop-in"}
        self.compare(table, *((f"{names[each.system]}, against gensim", each, gensim) for each in ours))

    def wide(self):
        self._against_gensim("wide", "size 300", vector_size=300)

    def hierarchical(self):
        self._against_gensim("hierarchical", "hierarchical softmax", loss="hierarchical")

    def lists(self):
        self._against_gensim("lists", "token lists in memory", BOTH, as_lists=True)

    def skipgram(self):
        self._against_gensim("skipgram", "skip-gram", BOTH, **SKIPGRAM)

    def skipgram_lists(self):
        job = "one epoch of skip-gram on token lists"
        self._against_gensim("skipgram_lists", job, ["drop-in"], as_lists=True, epochs=1, **SKIPGRAM)

    def reading(self):
        from gensim.models import Word2Vec

        from fastcbow.corpus.encoded import as_source, encode_temporarily
        from fastcbow.options import Reading

        rows = []
        for name, path in (("tokenized", self.corpus), ("raw", self.raw_text)):

            def encode(path=path):
                encode_temporarily(None, as_source(path), Reading(workers=2)).vocabulary()

            encode()
            ours, theirs = [], []
            for _ in range(ROUNDS):
                ours.append(seconds_of(encode))
                theirs.append(seconds_of(lambda path=path: Word2Vec().build_vocab(corpus_file=str(path))))
            rows.append(
                [
                    f"{name}, {path.stat().st_size / 1e6:.0f} MB",
                    timed(ours),
                    timed(theirs),
                    times_faster(ours, theirs),
                ]
            )
        put_times(PAGE, "reading", ["text", "fastcbow", "gensim's `build_vocab`", "ratio"], rows)

    def softmax(self):
        rows, text, ids_file = [], self.scratch / "softmax.txt", self.scratch / "ids.npy"
        for words, tokens in ((6000, 60_000), (30_000, 60_000)):
            # Every word occurs, so that a short text has a vocabulary of this size.
            random, chances = np.random.default_rng(0), 1 / np.arange(1, words + 1)
            ids = random.permutation(
                np.r_[:words, random.choice(words, tokens - words, p=chances / chances.sum())]
            )
            np.savetxt(text, ids.reshape(-1, 500), "w%d")
            np.save(ids_file, ids)
            options = {"loss": "softmax", "min_count": 1, "sample": 0, "epochs": 1, "tokenizer": "whitespace"}
            times, losses = {name: [] for name in (1, 2, "numpy", "fasttext")}, {}
            for _ in range(ROUNDS):
                for workers in (1, 2):
                    (record,) = fastcbow.train(text, workers=workers, **options).history
                    times[workers].append(record.seconds / tokens)
                    losses[workers] = record.loss
                times["numpy"].append(softmax_in_numpy(ids_file))
                if words < 10_000:
                    times["fasttext"].append(
                        case("fasttext", **options).run(text, self.output)["seconds"]["training"] / tokens
                    )
            rates = [f"{1 / statistics.median(each):,.0f}" if each else "-" for each in times.values()]
            ratios = [
                times_faster(times[2], times[name]) if times[name] else "-"
                for name in (1, "numpy", "fasttext")
            ]
            rows.append([f"{words:,}", *rates, *ratios, f"{abs(losses[2] / losses[1] - 1):.4%}"])
        heading = ["V", "1 worker", "2 workers", "NumPy", "fastText, 2 threads", "2 workers against 1"]
        put_times(PAGE, "softmax", [*heading, "against NumPy", "against fastText", "losses differ by"], rows)

    def limit(self):
        times = limit.nanoseconds(fastcbow.Corpus.encode(self.corpus, self.scratch / "encoded"))
        row = [f"{statistics.median(each):.0f} ns" for each in times]
        put_times(PAGE, "limit", ["the kernel", "the bare loop", "the arithmetic alone"], [row])

    def first_run(self):
        """The seconds that compiling adds, on a text that takes next to none."""
        rows = []
        for size in (100, 4096):
            ours, added = case(vector_size=size, epochs=1, max_final_vocab=1000, sample=1e-6), []
            for _ in range(ROUNDS):
                cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=self.scratch)}
                cold, warm = (ours.run(AUSTEN, self.output, cache)["seconds"]["whole job"] for _ in range(2))
                added.append(cold - warm)
            rows.append([f"{size:,}", timed(added)])
        put_times(PAGE, "first_run", ["vector size", "the first run takes longer by"], rows)

    def cpus(self):
        cases = {name: case(epochs=1) for name in CPUS}
        for name, each in cases.items():
            self.warm_up(each, CPUS[name])
        for name, each in [*cases.items()] * ROUNDS:
            each.run(self.corpus, self.output, CPUS[name])
        put_times(
            PAGE,
            "cpus",
            ["compiled for", "one epoch"],
            [[n, timed(c.seconds("training"))] for n, c in cases.items()],
        )

    def scale(self):
        text, tenfold = self.corpus.read_bytes(), self.scratch / "tenfold.txt"
        tenfold.write_bytes(text * 10)
        one, ten = case(epochs=1), case(epochs=1, min_count=50)
        self.warm_up(one)
        for _ in range(ROUNDS):
            one.run(self.corpus, self.output)
            ten.run(tenfold, self.output)
        rows = [["enwiki17", timed(one.seconds()), megabytes(one)]]
        ratio = times_faster(one.seconds(), ten.seconds())
        rows.append(["ten copies, the same vocabulary", f"{timed(ten.seconds())}: {ratio}", megabytes(ten)])

        random = np.random.default_rng(0)
        with tenfold.open("w") as file:
            for _ in range(5):
                np.savetxt(file, random.permutation(2_000_000).reshape(-1, 100), "w%d")
        rows.append(
            self._huge("2,000,000 words, each 5 times", [tenfold.read_bytes()], [], np.full(2_000_000, 5))
        )
        tenfold.unlink()

        counts = fastcbow.Corpus.encode(self.corpus, self.scratch / "encoded").vocabulary().counts
        copies = 2**31 // int(counts.sum()) + 1
        job = f"{copies} copies: {copies * counts.sum():,} words, at size 16 and sample 1e-7"
        options = ["--vector-size", "16", "--sample", "1e-7", "--min-count", str(5 * copies)]
        rows.append(self._huge(job, [text] * copies, options, copies * counts))
        put_times(PAGE, "scale", ["corpus, for one epoch", "whole job", "peak memory"], rows)

    def _huge(self, job, blocks, options, counts):
        """One run on standard input, whose counts must come out exactly."""
        path = self.scratch / "model.safetensors"
        command = [sys.executable, "-m", "fastcbow", "train", "-", "--model", path, "--epochs", "1", *options]
        started, peak = time.perf_counter(), 0
        with subprocess.Popen([*command, "--workers", "2"], stdin=subprocess.PIPE) as process:
            for block in blocks:
                process.stdin.write(block)
                peak = max(peak, anonymous_bytes(process.pid))
            process.stdin.close()
            while process.poll() is None:
                peak = max(peak, anonymous_bytes(process.pid))
                time.sleep(0.05)
        seconds, model = time.perf_counter() - started, fastcbow.load(path)
        if not np.array_equal(model.vocabulary.counts, counts) or model.history[0].words != counts.sum():
            raise SystemExit(f"{job}: wrong counts")
        return [job, f"{seconds:.0f} s (one run)", f"{peak / 1e6:,.0f} MB"]

    def workers(self):
        """Scores only, so this section may share the machine."""
        corpus, rows = fastcbow.Corpus.encode(self.corpus, self.scratch / "encoded"), []
        for workers in (8, 64):
            cells = []
            for setting in (contextlib.nullcontext, simulated):
                with setting():
                    models = (
                        fastcbow.train(corpus, workers=workers, seed=seed + 1) for seed in range(ROUNDS)
                    )
                    cells.append(scored([score(model.vectors, self.evaluation) for model in models]))
            rows.append([str(workers), *cells])
        put_table(PAGE, "workers", ["workers", "real threads on 2 cores", "simulated, a core for each"], rows)

    def files(self):
        """One round only: gensim takes minutes, and the ratios are far above the noise."""
        results = [
            vector_files.measure(job, 1)["seconds"] | {"job": job.name}
            for job in vector_files.jobs(self.scratch, 1, None)
        ]
        rows = [
            [r["job"], timed(r["fastcbow"]), timed(r["gensim"]), times_faster(r["fastcbow"], r["gensim"])]
            for r in results
        ]
        put_times(PAGE, "files", ["job", "fastcbow", "gensim", "ratio"], rows)


SECTIONS = "whole,wide,hierarchical,lists,skipgram,skipgram_lists,"
SECTIONS += "reading,softmax,limit,first_run,cpus,scale,workers,files"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs=3, type=Path)
    parser.add_argument("--only", default=SECTIONS, help=SECTIONS)
    arguments = parser.parse_args()
    for section in arguments.only.split(","):
        with tempfile.TemporaryDirectory() as folder:
            getattr(Bench(*arguments.paths, Path(folder)), section)()
