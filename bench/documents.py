"""Vectors for documents, beside TF-IDF, LSA and gensim's Doc2Vec; and how their time grows with the corpus."""

import json
import lzma
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

import fastcbow
from fastcbow.sklearn import DocumentVectorizer

from .data import WORKERS, Data
from .tables import Table

COLLECTIONS = {"Ohsumed": "ohsumed", "Reuters 8": "reuters8", "reviews": "reviews"}
PEER_SIZE = 300
NEIGHBOURS = 10


class Part(NamedTuple):
    texts: list[str]
    labels: np.ndarray


class Dbow:
    """gensim's Doc2Vec in the form that scores best here, with the methods of a vectorizer."""

    def fit_transform(self, texts: list[str]) -> np.ndarray:
        from gensim.models.doc2vec import Doc2Vec, TaggedDocument
        from gensim.utils import simple_preprocess

        tagged = [TaggedDocument(simple_preprocess(text), [number]) for number, text in enumerate(texts)]
        self._model = Doc2Vec(tagged, dm=0, vector_size=PEER_SIZE, epochs=20, min_count=2, workers=WORKERS)
        return self._model.dv.vectors

    def transform(self, texts: list[str]) -> np.ndarray:
        from gensim.utils import simple_preprocess

        return np.array([self._model.infer_vector(simple_preprocess(text)) for text in texts])


def _tfidf() -> TfidfVectorizer:
    return TfidfVectorizer(sublinear_tf=True, min_df=2)


VECTORIZERS: dict[str, Callable[[], Any]] = {
    "fastcbow, `documents`": lambda: DocumentVectorizer(workers=WORKERS),
    "fastcbow, averaged word vectors": lambda: DocumentVectorizer(preset="quality", workers=WORKERS),
    "TF-IDF": _tfidf,
    "LSA": lambda: make_pipeline(_tfidf(), TruncatedSVD(PEER_SIZE, random_state=0)),
    "Doc2Vec": Dbow,
}


def _parts(data: Data, collection: str) -> tuple[Part, Part]:
    """Return a collection's training part and its test part."""
    with lzma.open(data.folder / "documents" / f"{collection}.jsonl.xz") as lines:
        records = [json.loads(line) for line in lines]
    if data.quick:
        records = records[::25]

    def part(name: str) -> Part:
        chosen = [record for record in records if record["part"] == name]
        return Part([record["text"] for record in chosen], np.array([record["label"] for record in chosen]))

    return part("train"), part("test")


def _classified(seen: Any, seen_labels: np.ndarray, new: Any, new_labels: np.ndarray) -> float:
    """Return the accuracy of a logistic regression, whose strength is chosen on the seen texts."""
    most, rest, most_labels, rest_labels = train_test_split(seen, seen_labels, random_state=0)

    def accuracy_on_rest(classifier: LogisticRegression) -> float:
        return classifier.fit(most, most_labels).score(rest, rest_labels)

    best = max((LogisticRegression(C=c, max_iter=300) for c in (1, 10, 100)), key=accuracy_on_rest)
    return best.fit(seen, seen_labels).score(new, new_labels)


def _alike(seen: Any, seen_labels: np.ndarray, new: Any, new_labels: np.ndarray) -> float:
    """Return the share of a new text's nearest seen texts that have its label."""
    cosines = safe_sparse_dot(new, seen.T, dense_output=True)
    nearest = np.argpartition(-cosines, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    return float(np.mean(seen_labels[nearest] == new_labels[:, None]))


def _cell(vectorizer: Any, training: Part, test: Part) -> str:
    started = time.perf_counter()
    seen = vectorizer.fit_transform(training.texts)
    new = vectorizer.transform(test.texts)
    seconds = time.perf_counter() - started
    labelled = (normalize(seen), training.labels, normalize(new), test.labels)
    return f"{100 * _classified(*labelled):.1f}, {100 * _alike(*labelled):.1f}, {seconds:.1f} s"


def _compile(data: Data) -> None:
    DocumentVectorizer(workers=WORKERS).fit_transform(data.lines("austen", 300_000))


def documents(data: Data) -> Table:
    _compile(data)
    collections = [_parts(data, name) for name in COLLECTIONS.values()]
    rows = [
        [name, *(_cell(make(), training, test) for training, test in collections)]
        for name, make in VECTORIZERS.items()
    ]
    return Table(["classified, alike, time", *COLLECTIONS], rows, "Runs: 1.")


def document_growth(data: Data) -> Table:
    _compile(data)
    paragraphs = list(filter(None, data.lines("enwiki17", 66_000_000)))
    rows = []
    for count in (len(paragraphs) // 10, len(paragraphs)):
        path = data.text_file(paragraphs[:count])
        started = time.perf_counter()
        model = fastcbow.train(path, preset="documents", workers=WORKERS)
        model.embed(path, workers=WORKERS)
        seconds = time.perf_counter() - started
        tokens = int(model.vocabulary.counts.sum())
        sizes = [f"{number:,}" for number in (count, tokens, len(model.vocabulary))]
        rows.append([*sizes, f"{seconds:.1f}", f"{1e6 * seconds / tokens:.1f}"])
    return Table(
        ["documents", "tokens", "vocabulary", "seconds", "seconds a million tokens"], rows, "Runs: 1."
    )
