"""The preset "documents", from `train` to `embed`."""

import copy
import json
import lzma
import pickle
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import fastcbow
from fastcbow.documents.trainer import TableTrainer

FORMATS = Path(__file__).parents[1] / "formats"
OPTIONS = {"preset": "documents", "workers": 1, "epochs": 1, "document_size": 48}


@pytest.fixture(scope="module")
def paragraphs(austen):
    lines = lzma.decompress(austen.read_bytes()).decode().splitlines()
    return [line for line in lines if len(line) > 400][::8]


@pytest.fixture(scope="module")
def model(paragraphs):
    return fastcbow.train(paragraphs, **OPTIONS)


def rank_of_own_half(model, texts):
    """How many other texts' second halves are nearer to a text's first half than its own is, on average."""
    first = model.embed([text[: len(text) // 2] for text in texts])
    second = model.embed([text[len(text) // 2 :] for text in texts])
    cosines = first @ second.T
    return np.mean(np.sum(cosines > np.diag(cosines)[:, None], axis=1))


def test_a_text_always_gets_the_same_vector(model, paragraphs, tmp_path):
    matrix = model.embed(paragraphs)
    assert matrix.shape == (len(paragraphs), 48)
    np.testing.assert_allclose(np.linalg.norm(matrix, axis=1), 1, atol=1e-5)
    assert np.array_equal([model.embed(text) for text in paragraphs[:20]], matrix[:20])
    assert np.array_equal(model.embed(map(model.tokenize, paragraphs)), matrix)
    model.save(tmp_path / "model")
    stored = [fastcbow.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    for twin in [*stored, copy.copy(model), copy.deepcopy(model)]:
        assert np.array_equal(twin.embed(paragraphs), matrix)


def test_the_word_vectors_are_those_of_a_run_without_documents(model, paragraphs):
    plain = fastcbow.train(paragraphs, preset="documents", workers=1, epochs=1, document_epochs=0)
    assert plain.document_table is None
    assert np.array_equal(plain.vectors.vectors, model.vectors.vectors)


def test_a_seed_decides_the_bits_and_blas_is_left_as_it_was(model, paragraphs):
    before = [library["num_threads"] for library in threadpool_info()]
    assert np.array_equal(fastcbow.train(paragraphs, **OPTIONS).document_table, model.document_table)
    assert not np.array_equal(
        fastcbow.train(paragraphs, seed=2, **OPTIONS).document_table, model.document_table
    )
    options = {**OPTIONS, "workers": 2, "deterministic": True}
    first = fastcbow.train(paragraphs, **options)
    assert np.array_equal(fastcbow.train(paragraphs, **options).document_table, first.document_table)
    assert [library["num_threads"] for library in threadpool_info()] == before


def test_a_run_interrupted_again_and_again_ends_with_the_same_bits(model, paragraphs, tmp_path, monkeypatch):
    train_slice = TableTrainer.train_slice
    slices = iter(range(1, 1000))

    def interrupted(*arguments):
        done = train_slice(*arguments)
        if next(slices) % 9 == 0:
            signal.raise_signal(signal.SIGINT)
        return done

    monkeypatch.setattr("fastcbow.documents.trainer._FIRST_SLICE", 5)  # so that it stops inside epochs
    monkeypatch.setattr("fastcbow.documents.trainer._SLICE_SECONDS", 0)
    monkeypatch.setattr(TableTrainer, "train_slice", interrupted)
    stops = []
    resumed = None
    while resumed is None:
        try:
            resumed = fastcbow.train(paragraphs, checkpoint=tmp_path, resume=True, **OPTIONS)
        except KeyboardInterrupt as interrupt:
            stops.append(interrupt)
    assert len(stops) >= 5
    assert "of the documents" in stops[0].__notes__[0]
    assert stops[0].model.embed("my dear sister").shape == (48,)
    assert np.array_equal(resumed.document_table, model.document_table)
    assert np.array_equal(
        fastcbow.load(tmp_path / "checkpoint.safetensors").document_table, model.document_table
    )


@pytest.mark.parametrize("kind", ["twenty", "tweets", "books", "duplicates", "phrases"])
def test_collections_of_any_shape_beat_averaged_word_vectors(paragraphs, kind):
    seen = paragraphs[::2]
    texts = {
        "twenty": seen[:20],
        "tweets": [sentence for text in seen for sentence in text.split(",")],
        "books": [" ".join(seen[:100]), " ".join(seen[100:])],
        "duplicates": seen + seen[:1] * 1000,
        "phrases": seen,
    }[kind]
    options = {"workers": 1, "phrases": int(kind == "phrases")}
    trained = fastcbow.train(texts, preset="documents", **options)
    averaging = fastcbow.train(texts, epochs=5, **options)
    unseen = paragraphs[1::2]
    assert rank_of_own_half(trained, unseen) < rank_of_own_half(averaging, unseen)


@pytest.mark.parametrize("texts", [["one two three"], ["a b"] * 50, ["a a a a", "b b b b"]], ids=str)
def test_the_smallest_corpora_get_vectors(texts):
    trained = fastcbow.train(texts, preset="documents", sample=0, workers=1)
    np.testing.assert_allclose(np.linalg.norm(trained.embed(texts), axis=1), 1, atol=1e-5)


def test_baskets_are_documents():
    random = np.random.default_rng(0)
    shops = random.integers(8, size=700)
    baskets = [(100 * shop + random.choice(40, 6, replace=False)).tolist() for shop in shops]
    trained = fastcbow.train(baskets[:600], **OPTIONS | {"workers": 2})
    nearest = (trained.embed(baskets[600:]) @ trained.embed(baskets[:600]).T).argmax(axis=1)
    assert np.array_equal(shops[nearest], shops[600:])


def test_vector_size_alone_sets_both_sizes(paragraphs):
    trained = fastcbow.train(paragraphs[:30], preset="documents", vector_size=20, epochs=1)
    assert trained.embed("my dear sister").shape == trained.vectors["sister"].shape == (20,)


def test_initial_vectors_leave_the_documents_their_own_size(model, paragraphs):
    trained = fastcbow.train(paragraphs[:30], preset="documents", initial_vectors=model.vectors, epochs=1)
    assert trained.vectors["sister"].shape == model.vectors["sister"].shape
    assert trained.embed("my dear sister").shape == (768,)


def test_what_cannot_work_is_refused_before_training(model):
    def unread():
        raise AssertionError
        yield

    with pytest.raises(ValueError, match="document_epochs=0"):
        fastcbow.train(unread(), continue_from=model)
    with pytest.raises(ValueError, match="encode it again"):
        fastcbow.train(FORMATS / "corpus-1", preset="documents", callbacks=lambda *_: 1 / 0)


def test_version_3_of_the_model_and_the_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr("fastcbow.documents.trainer.LEARNING_RATE", 0.35)  # of the run that made the files
    expected = json.loads((FORMATS / "expected-3.json").read_text())
    texts = expected["texts"]
    pickled = pickle.loads((FORMATS / "model-3.pickle").read_bytes())
    for opened in (fastcbow.load(FORMATS / "model-3.safetensors"), pickled):
        np.testing.assert_allclose(opened.embed(texts), expected["embedded"], atol=1e-6)
    folder = shutil.copytree(FORMATS / "checkpoint-3", tmp_path / "run")
    resumed = fastcbow.train(texts, checkpoint=folder, resume=True, **expected["options"])
    np.testing.assert_allclose(resumed.embed(texts), expected["embedded"], atol=1e-3)


def test_real_abstracts_find_better_neighbours_than_tfidf_does(data):
    from sklearn.feature_extraction.text import TfidfVectorizer

    with lzma.open(data / "documents" / "ohsumed.jsonl.xz") as lines:
        records = list(map(json.loads, lines))[::5]
    texts = [record["text"] for record in records]
    labels = np.array([record["label"] for record in records])

    def alike(cosines):
        np.fill_diagonal(cosines, -1)
        return np.mean(labels[np.argsort(-cosines)[:, :10]] == labels[:, None])

    ours = fastcbow.train(texts, preset="documents", workers=1).embed(texts)
    tfidf = TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(texts)
    assert alike(ours @ ours.T) > alike((tfidf @ tfidf.T).toarray()) + 0.02
