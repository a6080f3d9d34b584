"""Regenerate the tables of docs/options.md.

    python -m bench.quality CORPUS KOREAN_TEXT EVALUATION_FOLDER [--only ingredients,gensim,carry_over,small]

CORPUS is the unpacked enwiki17. `gensim` is timed, and needs a quiet machine.
"""

import argparse
import contextlib
import itertools
import statistics
import tempfile
from pathlib import Path

import numpy as np

import fastcbow
from fastcbow.cli.bench.measuring import Case

from .pages import DOCS, put_table, put_times, scored, timed
from .scoring import score
from .staleness import simulated

PAGE, SEEDS, PRESETS = "options.md", (1, 2, 3), ("classic", "fast", "quality")
GENSIM_TUNED = {"window": 10, "sample": 1e-4, "ns_exponent": 0.5, "negative": 10, "alpha": 0.075}
TRAINED_WITHOUT = {
    "position_weights": False, "weight_decay": 0, "score_offset": 0, "initial_spread": 1, "rare_boost": 0,
}  # fmt: skip
SMALL = {
    **{preset: {"preset": preset} for preset in PRESETS},
    "classic, `negative_reuse=1`": {"negative_reuse": 1},
    "classic, skip-gram": {"architecture": "skipgram"},
}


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
        changes = {
            "the preset": {},
            **{f"without `{name}`": {name: off} for name, off in TRAINED_WITHOUT.items()},
        }
        rows = [[name] for name in changes]
        for preset, (row, change) in itertools.product(PRESETS[1:], zip(rows, changes.values(), strict=True)):
            models = (
                fastcbow.train(self.corpus, preset=preset, seed=seed, workers=2, **change) for seed in SEEDS
            )
            scores = [score(model.vectors, self.evaluation) for model in models]
            row.append(f"{scored(scores, 'analogies')} / {scored(scores)}")
        put_table(PAGE, "ingredients", ["analogies / mean", *PRESETS[1:]], rows)

    def gensim(self):
        output = self.scratch / "vectors.txt"
        case = Case("gensim", {**GENSIM_TUNED, "workers": 2, "export": "sum"})
        case.run(self.text, output)
        summed, plain = (
            [score(fastcbow.Vectors.load(path), self.evaluation)]
            for path in (output, output.with_suffix(".input.bin"))
        )
        rows = [
            [name, scored(scores, "analogies"), scored(scores), timed(case.seconds())]
            for name, scores in (
                ("tuned options", plain),
                ("those, and centred W + W' added by hand", summed),
            )
        ]
        put_times(PAGE, "gensim", ["gensim with", "analogies", "mean", "whole job"], rows)

    def carry_over(self):
        rows = []
        for name, options in {
            "size 50": {"vector_size": 50}, "size 300": {"vector_size": 300}, "1 epoch": {"epochs": 1},
            "15 epochs": {"epochs": 15}, "32 workers, simulated": {"workers": 32},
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
            values = [[measure({**options, "seed": seed}) for seed in SEEDS] for options in SMALL.values()]
            rows.append([name, *(f"{statistics.mean(v):.1f} ± {statistics.stdev(v):.1f}" for v in values)])
        put_table(PAGE, "small", ["corpus and measure", *SMALL], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs=3, type=Path)
    parser.add_argument("--only", default="ingredients,gensim,carry_over,small")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(*arguments.paths, Path(folder))
        for section in arguments.only.split(","):
            getattr(bench, section)()
