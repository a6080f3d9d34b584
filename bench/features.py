"""Measure `embed` and `compare`, and write the tables of docs/features.md.

python -m bench.features speed enwiki17.txt
python -m bench.features classify enwiki-raw.txt kowiki-raw.txt
python -m bench.features swaps
"""

import argparse
import itertools
import lzma
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastcbow
from fastcbow.corpus.tokenizers import BUILT_IN
from fastcbow.model.embedding import HALVING_SHARE
from fastcbow.vectors.alignment import changes, shared_words
from fastcbow.vectors.geometry import unit

from .pages import DOCS, put_table, put_times, timed, times_faster

PAGE, PARAGRAPHS, ARTICLES = "features.md", 100_000, 30
NOVELS = [
    "EMMA",
    "MANSFIELD PARK",
    "NORTHANGER ABBEY",
    "Persuasion",
    "PRIDE AND PREJUDICE",
    "SENSE AND SENSIBILITY",
]
PRESETS = ["classic", "fast"]


def austen():
    return lzma.decompress((DOCS.parent / "corpora" / "austen.txt.xz").read_bytes()).decode().splitlines()


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def speed(corpus):
    with corpus.open(encoding="utf-8") as lines:
        texts = list(itertools.islice(filter(str.strip, lines), PARAGRAPHS))
    model, with_phrases = (fastcbow.train(texts, epochs=1, phrases=passes) for passes in (0, 1))
    tokens, keyed = [text.split() for text in texts], model.vectors.to_gensim()
    ways = {
        "strings": (model, texts),
        "lists of tokens": (model, tokens),
        "strings, with `phrases=1`": (with_phrases, texts),
        "lists of tokens, with `phrases=1`": (with_phrases, tokens),
    }
    theirs, ours = [], {name: [] for name in ways}
    for _ in range(3):
        theirs.append(seconds(lambda: [keyed.get_mean_vector(row) for row in tokens]))
        for name, (which, given) in ways.items():
            which.embed(given[:2000])  # compiles
            ours[name].append(seconds(which.embed, given))
    rows = [
        [f"a loop over gensim's `get_mean_vector`, on {sum(map(len, tokens)):,} tokens", timed(theirs), ""]
    ]
    rows += [[f"`embed` on {name}", timed(own), times_faster(own, theirs)] for name, own in ours.items()]
    put_times(PAGE, "speed", [f"{len(texts):,} paragraphs", "time", "times as fast"], rows)


def articles(path):
    """The lines, and the paragraphs of the longest articles with their number. A short line is taken for a title."""
    lines = np.array(list(filter(None, path.read_text("utf-8").splitlines())), object)
    is_title = np.array([len(line.split()) < 5 and not line.endswith(".") for line in lines])
    article = np.cumsum(is_title)
    kept = np.isin(article, np.argsort(-np.bincount(article), kind="stable")[:ARTICLES]) & ~is_title
    return lines, lines[kept], article[kept]


def poolings(model, texts):
    counter = CountVectorizer(analyzer=model.tokenize, dtype=np.float32)
    bags, words = counter.fit_transform(texts), counter.get_feature_names_out()
    shares = (
        np.append(model.vocabulary.counts, 0)[model.vocabulary.ids(words)] / model.vocabulary.counts.sum()
    )
    inferred = unit(model.vectors.infer(words))
    known = inferred * (shares > 0)[:, None]

    def weighted(rows, halving):
        return unit(bags @ (rows * (halving / (halving + shares))[:, None]))

    return {
        "`get_mean_vector(text.split())`": [model.vectors.get_mean_vector(text.split()) for text in texts],
        "the model's tokens, all alike": unit(bags @ known),
        "a = 0.01": weighted(known, 1e-2),
        f"**`embed`: a = {HALVING_SHARE}**": model.embed(texts),
        "a = 0.0001": weighted(known, 1e-4),
        f"a = {HALVING_SHARE}, and unknown words inferred": weighted(inferred, HALVING_SHARE),
    }


def classify(paths):
    lines = austen()
    tasks = {"Austen": (lines, lines, np.cumsum([line in NOVELS for line in lines]))}
    tasks |= {path.stem: articles(path) for path in paths}
    classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.3, max_iter=300))
    folds, scores = StratifiedKFold(3, shuffle=True, random_state=0), {}
    for (corpus, texts, labels), preset in itertools.product(tasks.values(), PRESETS):
        for name, features in poolings(fastcbow.train(corpus, preset=preset, workers=1), texts).items():
            scores.setdefault(name, []).append(
                100 * cross_val_score(classifier, features, labels, cv=folds).mean()
            )
    rows = [[name, *(f"{value:.1f}" for value in [*row, np.mean(row)])] for name, row in scores.items()]
    put_table(
        PAGE, "classify", ["features", *map(", ".join, itertools.product(tasks, PRESETS)), "mean"], rows
    )


def swaps():
    lines, rows = list(map(BUILT_IN["words"], austen())), []
    for preset in PRESETS:
        first, tallies = fastcbow.train(lines[::2], preset=preset, workers=1).vectors, []
        for seed in range(2, 7):
            chosen = (
                np.random.default_rng(seed).choice(first.index_to_key[100:1000], 10, replace=False).tolist()
            )
            swapped = dict(zip(chosen, chosen[::-1], strict=True))
            half = [[swapped.get(word, word) for word in line] for line in lines[1::2]]
            second = fastcbow.train(half, preset=preset, workers=1, seed=seed).vectors
            found = changes(first, second, shared_words(first.index_to_key, second.index_to_key), len(first))
            tallies.append([])
            for ranking in (found, sorted(found, key=lambda change: change.cosine)):
                words = [change.word for change in ranking[:30]]
                rare = first.counts[[first.key_to_index[word] for word in words]] < 20
                tallies[-1] += [len(set(words[:10]) & set(chosen)), rare.sum()]
        means = [f"{mean:.1f}" for mean in np.mean(tallies, axis=0)]
        rows += [[preset, "score", *means[:2]], [preset, "cosine alone", *means[2:]]]
    put_table(
        PAGE,
        "swaps",
        ["preset", "ranked by", "swapped words in the first 10", "rare words in the first 30"],
        rows,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=["speed", "classify", "swaps"])
    parser.add_argument("corpora", nargs="*", type=Path, help="text files with a paragraph a line")
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    {"speed": lambda: speed(*given.corpora), "classify": lambda: classify(given.corpora), "swaps": swaps}[
        given.table
    ]()
