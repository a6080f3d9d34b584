"""Regenerate the tables of docs/export.md.

    python -m bench.export CORPUS KOREAN_TEXT EVALUATION_FOLDER [--only ingredients,unknown,cost] [--models FOLDER]

CORPUS is the unpacked enwiki17. `cost` is timed, needs a quiet machine with 6 GB, and reads memory as Linux reports it.
"""

import argparse
import contextlib
import dataclasses
import re
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import numpy as np

import fastcbow
from fastcbow import Vectors
from fastcbow.network import Network, export, spelling
from fastcbow.options import Options
from fastcbow.vectors.evaluation.questions import read_set
from fastcbow.vectors.geometry import unit

from .pages import put_table, put_times, scored, timed
from .scoring import PAIRS, score

PAGE, SEEDS = "export.md", (1, 2, 3)
# A row's name: its options, and the constant that it overrides.
VARIANTS = {
    '`"input"`, no spelling': ({"export": "input", "spelling": 0}, None),
    '`"sum"`, no spelling': ({"export": "sum", "spelling": 0}, None),
    '`"sum"`': ({"export": "sum"}, None),
    '**`"joint"`**': ({}, None),
    "without spelling": ({"spelling": 0}, None),
    "with `spelling=2`": ({"spelling": 2}, None),
    "with the same say for every word": ({}, (spelling, "_TRUSTED_COUNT", 0)),
    "without evening out the axes": ({}, (export, "_WHITENING", 0)),
    "without the frequency column": ({}, (export, "_FREQUENCY_RANGE", 0)),
}


def exported(model, **changes):
    options = dataclasses.replace(model.options, **{"export": "joint", "spelling": 1} | changes)
    words = model.vocabulary.words
    return Vectors(words, export.exported(dataclasses.replace(model.network, options=options), words))


def neighbour_scores(vectors, counts, sets):
    def lists(words):
        return {w: dict(near) for w, near in zip(words, vectors.most_similar_batch(words), strict=True)}

    def rare_share(words):
        return 100 * np.mean(
            [counts[vectors.key_to_index[w]] < 20 for near in lists(words).values() for w in near]
        )

    partners = []
    for pairs in (read_set(sets / name, "utf-8") for name in PAIRS[:3]):
        for place in np.argsort(-np.array(pairs.ratings), kind="stable")[: len(pairs.ratings) // 4]:
            a, b = map(str.lower, pairs.words[place])
            partners += [(a, b), (b, a)] * (a in vectors and b in vectors and a != b)
    near = lists(sorted({word for word, _ in partners}))
    return {
        "found": 100 * np.mean([partner in near[word] for word, partner in partners]),
        "obscure": rare_share(vectors.index_to_key[200:1200]),
        "among the rare": rare_share(
            [vectors.index_to_key[row] for row in np.flatnonzero(counts < 10)[::50]]
        ),
    }


def ingredients(models, sets):
    measures, rows = ["analogies", "mean", "found", "obscure", "among the rare"], []
    for name, (changes, constant) in VARIANTS.items():
        scores = []
        for model in models:
            with mock.patch.object(*constant) if constant else contextlib.nullcontext():
                vectors = exported(model, **changes)
            scores.append(score(vectors, sets) | neighbour_scores(vectors, model.vocabulary.counts, sets))
        rows.append([name, *(scored(scores, measure) for measure in measures)])
    put_table(PAGE, "ingredients", ["", *measures], rows)


def rare_words(vectors, sets):
    path = sets / "rarewords.txt"
    pairs = read_set(path, "utf-8")
    with tempfile.TemporaryDirectory() as folder:
        unknown = Path(folder, "unknown.txt")
        rated = zip(pairs.words, pairs.ratings, strict=True)
        unknown.write_text(
            "".join(f"{a} {b} {r}\n" for (a, b), r in rated if a not in vectors or b not in vectors)
        )
        return {
            name: 100 * vectors.evaluate(file, infer=True).value
            for name, file in [("all pairs", path), ("pairs with an unknown word", unknown)]
        }


def hidden_words(model):
    """Hide every 15th word past the 500th. Spelling is off, or the other words' vectors would give them away."""
    vectors = exported(model, spelling=0)
    hidden = vectors.index_to_key[500:30_000:15]
    kept = sorted(set(vectors) - set(hidden), key=vectors.key_to_index.get)
    inferred, true = unit(Vectors(kept, vectors[kept]).infer(hidden)), unit(vectors[hidden])
    cosines = inferred @ true.T
    among_ten = (cosines >= cosines.diagonal()[:, None]).sum(axis=1) <= 10
    shares = [among_ten.mean(), 10 / len(hidden), 1 - inferred.any(axis=1).mean()]
    return [f"{len(hidden):,}", f"{cosines.diagonal().mean():.2f}", *(f"{share:.1%}" for share in shares)]


def unknown(models, korean, sets):
    warnings.simplefilter("ignore", UserWarning)  # of words that get zeros
    rows = []
    for kind in "sum", "joint":
        scores = [rare_words(exported(model, export=kind), sets) for model in models]
        rows.append([f'`"{kind}"`', *(scored(scores, measure) for measure in scores[0])])
    put_table(PAGE, "rare words", ["export", *scores[0]], rows)
    heading = ["", "hidden words", "mean cosine", "among ten", "by chance", "got zeros"]
    put_table(
        PAGE,
        "hidden words",
        heading,
        [["English", *hidden_words(models[0])], ["Korean", *hidden_words(korean)]],
    )


def resident(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def cost_of(words, kind):
    """Run in a process of its own. The weights are random, which does not change the work."""
    options = Options(export=kind, spelling=1)
    export.exported(Network.untrained(options, np.array([2, 1])), ["abc", "abcd"])  # loads the kernels
    network, seconds = Network.untrained(options, np.arange(len(words), 0, -1)), []
    network.w_out[:] = network.w_in[::-1]
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, peaks = resident("VmRSS"), []
    for _ in range(5 if len(words) < 100_000 else 1):
        started = time.perf_counter()
        export.exported(network, words)
        seconds.append(time.perf_counter() - started)
        peaks.append(resident("VmHWM") - before)
    return f"{timed(seconds)}, {peaks[0] / 1e6:,.0f} MB"


def cost(model):
    random, words = np.random.default_rng(0), model.vocabulary.words
    compounds = dict.fromkeys(
        words[a] + words[b][-4:] for a, b in random.integers(len(words), size=(2_500_000, 2))
    )
    vocabularies = {
        "enwiki17": words,
        "ids of 32 hex digits": [random.bytes(16).hex() for _ in range(200_000)],
        "made-up compounds": list(compounds)[:2_000_000],
    }
    rows = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, each in vocabularies.items():
            costs = [pool.submit(cost_of, each, kind).result() for kind in ("joint", "sum")]
            rows.append([name, f"{len(each):,}", f"{400 * len(each) / 1e6:,.0f} MB", *costs])
    put_times(PAGE, "cost", ["vocabulary", "words", "the vectors", '`"joint"`', '`"sum"`'], rows)
    vectors, asked, seconds = exported(model), [word + "ish" for word in words[::7]], []
    for batch in asked[:1], asked:
        started = time.perf_counter()
        vectors.infer(batch)
        seconds.append(time.perf_counter() - started)
    cells = [timed(seconds[:1]), f"{len(asked) / seconds[1]:,.0f}"]
    put_times(PAGE, "inference", ["the first call", "words a second after it, in a list"], [cells])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in "corpus", "korean", "sets":
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", default="ingredients,unknown,cost")
    parser.add_argument("--models", type=Path, help="a folder that keeps the trained models for the next run")
    given = parser.parse_args()

    def trained(corpus, seed):
        path = given.models and given.models / f"{corpus.stem}-{seed}.safetensors"
        if path and path.exists():
            return fastcbow.load(path)
        model = fastcbow.train(corpus, preset="quality", seed=seed, workers=2)
        if path:
            model.save(path)
        return model

    models = [trained(given.corpus, seed) for seed in SEEDS]
    sections = {
        "ingredients": lambda: ingredients(models, given.sets),
        "unknown": lambda: unknown(models, trained(given.korean, 1), given.sets),
        "cost": lambda: cost(models[0]),
    }
    for name in given.only.split(","):
        sections[name]()


if __name__ == "__main__":
    main()
