"""Regenerate the tables of docs/options.md.

    python -m bench.quality CORPUS KOREAN_TEXT EVALUATION_FOLDER [--only ingredients,gensim,carry_over,small]

CORPUS is the unpacked enwiki17. The first two sections are timed, and need a quiet machine.
"""

import argparse
import contextlib
import dataclasses
import itertools
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

import fastcbow
from fastcbow.cli.bench.measuring import Case

from .pages import DOCS, put_point, put_table, scored, timed
from .scoring import score
from .staleness import simulated

PAGE, SEEDS, PRESETS = "options.md", (1, 2, 3), ("classic", "quality")
GENSIM_TUNED = {"window": 10, "sample": 1e-4, "ns_exponent": 0.5, "negative": 10, "alpha": 0.075}
TRAINED_WITHOUT = {
    "position_weights": False, "weight_decay": 0, "score_offset": 0, "initial_spread": 1,
}  # fmt: skip
EXPORTED_WITHOUT = {"spelling": {"spelling": 0}, "spelling and export": {"spelling": 0, "export": "input"}}


def exported_with(model, **changes):
    """The same weights' vectors under other export options, and the seconds that those took."""
    network = dataclasses.replace(model.network, options=dataclasses.replace(model.options, **changes))
    other = fastcbow.Model(model.vocabulary, network, model.tokenization, [])
    started = time.perf_counter()
    return other.vectors, time.perf_counter() - started


def walks(nodes, communities, inside, walks_per_node, seed):
    """Walks of 40 steps on a graph of degree about 12, where this share of edges stays inside a community."""
    random = np.random.default_rng(seed)
    community, starts = random.permutation(nodes) % communities, np.repeat(np.arange(nodes), 6)
    members = np.argsort(community, kind="stable").reshape(communities, -1)
    near = members[community[starts], random.integers(members.shape[1], size=len(starts))]
    ends = np.where(random.random(len(starts)) < inside, near, random.integers(nodes, size=len(starts)))
    sources, targets = np.r_[starts, ends], np.r_[ends, starts]
    degree, targets = np.bincount(sources), targets[np.argsort(sources, kind="stable")]
    steps = [random.permutation(nodes * walks_per_node) % nodes]
    for _ in range(39):
        steps.append(targets[(np.cumsum(degree) - degree)[steps[-1]] + random.integers(degree[steps[-1]])])
    return np.column_stack(steps), community


def neighbours_alike(vectors, label, words=None):
    """The percentage of words' ten nearest neighbours that have the same label."""
    words = words or vectors.index_to_key
    nearest = vectors.most_similar_batch(words, topn=10)
    return 100 * np.mean(
        [label(w) == label(n) for w, near in zip(words, nearest, strict=True) for n, _ in near]
    )


def halves_find_each_other(lines, options):
    """A measure for any language: each occurrence of 1,000 words is marked A or B at random. The percentage of
    A forms whose B form is among their ten nearest neighbours. Spelling is off, since it would give that away."""
    from fastcbow.corpus.tokenizers import BUILT_IN

    lines, random = [BUILT_IN["words"](line) for line in lines], np.random.default_rng(0)
    words, counts = np.unique(list(itertools.chain(*lines)), return_counts=True)
    chosen = set(words[np.argsort(-counts, kind="stable")[100:1100]])
    marked = [
        [word + "AB"[random.integers(2)] if word in chosen else word for word in line] for line in lines
    ]
    vectors = fastcbow.train(marked, spelling=0, **options).vectors
    found = [w for w in sorted(chosen) if w + "A" in vectors and w + "B" in vectors]
    nearest = vectors.most_similar_batch([word + "A" for word in found], topn=10)
    return 100 * np.mean([word + "B" in dict(near) for word, near in zip(found, nearest, strict=True)])


class Bench:
    def __init__(self, corpus, korean, evaluation, scratch):
        self.text, self.korean, self.evaluation, self.scratch = corpus, korean, evaluation, scratch
        self.corpus = fastcbow.Corpus.encode(corpus, scratch / "encoded")

    def ingredients(self):
        results = {}

        def record(name, model, **export):
            vectors, exporting = exported_with(model, **export)
            seconds = sum(epoch.seconds for epoch in model.history) + exporting
            results.setdefault(name, []).append({**score(vectors, self.evaluation), "seconds": seconds})

        for seed in SEEDS:
            options = {"preset": "quality", "seed": seed, "workers": 2}
            record("the quality preset", model := fastcbow.train(self.corpus, **options))
            for name, export in EXPORTED_WITHOUT.items():
                record(f"without {name}", model, **export)
            for name, off in TRAINED_WITHOUT.items():
                record(f"without {name}", fastcbow.train(self.corpus, **options, **{name: off}))
            record("the classic preset", fastcbow.train(self.corpus, seed=seed, workers=2))
        rows = [
            [n, scored(r, "analogies"), scored(r), timed([x["seconds"] for x in r])]
            for n, r in results.items()
        ]
        put_table(PAGE, "ingredients", ["", "analogies", "mean", "training and export"], rows)

    def gensim(self):
        output, plain, summed = self.scratch / "vectors.txt", [], []
        case = Case("gensim", {**GENSIM_TUNED, "workers": 2, "export": "sum"})
        for _ in SEEDS:
            case.run(self.text, output)
            summed.append(score(fastcbow.Vectors.load(output), self.evaluation))
            plain.append(score(fastcbow.Vectors.load(output.with_suffix(".input.bin")), self.evaluation))
        rows = [
            [name, scored(scores, "analogies"), scored(scores), timed(case.seconds())]
            for name, scores in (
                ("tuned options", plain),
                ("those, and centred W + W' added by hand", summed),
            )
        ]
        put_table(PAGE, "gensim", ["gensim with", "analogies", "mean", "whole job"], rows)
        put_point("gensim, tuned", case.seconds(), plain)

    def carry_over(self):
        rows = []
        for name, options in {
            "size 50": {"vector_size": 50}, "size 300": {"vector_size": 300}, "1 epoch": {"epochs": 1},
            "15 epochs": {"epochs": 15}, "32 threads": {"workers": 32}, "32 workers, simulated": {"workers": 32},
        }.items():  # fmt: skip
            with simulated() if "simulated" in name else contextlib.nullcontext():
                models = (fastcbow.train(self.corpus, preset=preset, **options) for preset in PRESETS)
                scores = [score(model.vectors, self.evaluation) for model in models]
            rows.append([name, *(f"{each['analogies']:.1f} / {each['mean']:.1f}" for each in scores)])
        put_table(PAGE, "carry_over", ["enwiki17: analogies / mean, one seed", *PRESETS], rows)

    def small(self):
        with self.text.open(encoding="utf-8") as file:
            first_million = file.read(6_000_000).splitlines()
        korean = self.korean.read_text("utf-8").splitlines()

        def by_sets(source):
            return lambda options: score(fastcbow.train(source, **options).vectors, self.evaluation)["mean"]

        def by_communities(*graph):
            def measure(options):
                paths, community = walks(*graph, options["seed"])
                return neighbours_alike(
                    fastcbow.train(paths, **options).vectors, lambda node: community[int(node)]
                )

            return measure

        rows = []
        for name, measure in {
            "the first million tokens of enwiki17: mean score": by_sets(first_million),
            "Austen: mean score": by_sets(DOCS.parent / "corpora" / "austen.txt.xz"),
            "Korean Wikipedia, 2 MB: halves found": lambda options: halves_find_each_other(korean, options),
            "walks, 300 nodes in 6 communities: neighbours alike": by_communities(300, 6, 0.5, 10),
            "walks, 5,000 nodes in 25 communities: neighbours alike": by_communities(5000, 25, 0.5, 10),
        }.items():
            values = [[measure({"preset": preset, "seed": seed}) for seed in SEEDS] for preset in PRESETS]
            rows.append([name, *(f"{statistics.mean(v):.1f} ± {statistics.stdev(v):.1f}" for v in values)])
        put_table(PAGE, "small", ["corpus and measure", *PRESETS], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs=3, type=Path)
    parser.add_argument("--only", default="ingredients,gensim,carry_over,small")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(*arguments.paths, Path(folder))
        for section in arguments.only.split(","):
            getattr(bench, section)()
