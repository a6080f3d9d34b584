"""Document vectors as a classifier's features, beside TF-IDF."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fastcbow.sklearn import DocumentVectorizer

from .data import WORKERS, Data
from .tables import Table

ARTICLES = 30


def _longest_articles(lines: list[str]) -> list[list[str]]:
    """The paragraphs of each. A short line without a full stop is taken for a title."""
    articles: list[list[str]] = [[]]
    for line in filter(None, lines):
        if len(line.split()) < 5 and not line.endswith("."):
            articles.append([])
        else:
            articles[-1].append(line)
    return sorted(articles, key=len)[-ARTICLES:]


def classifying(data: Data) -> Table:
    tasks = {
        "Austen": data.novels(),
        "English Wikipedia": _longest_articles(data.lines("enwiki-raw")),
        "Korean Wikipedia": _longest_articles(data.lines("kowiki-raw")),
    }
    vectorizers = {
        "TF-IDF": TfidfVectorizer(sublinear_tf=True),
        "no option": make_pipeline(DocumentVectorizer(workers=WORKERS), StandardScaler()),
        "classic": make_pipeline(DocumentVectorizer(preset="classic", workers=WORKERS), StandardScaler()),
    }
    rows = []
    for name, documents in tasks.items():
        texts = [paragraph for document in documents for paragraph in document]
        labels = np.repeat(np.arange(len(documents)), list(map(len, documents)))
        seen, unseen, seen_labels, unseen_labels = train_test_split(
            texts, labels, test_size=0.3, random_state=0
        )
        fitted = (
            make_pipeline(each, RidgeClassifier()).fit(seen, seen_labels) for each in vectorizers.values()
        )
        rows.append([name, *(f"{100 * pipeline.score(unseen, unseen_labels):.1f}" for pipeline in fitted)])
    return Table(["paragraphs", *vectorizers], rows, "Runs: 1.")
