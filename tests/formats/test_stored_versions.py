"""Files of every format version must keep opening. They were written once, and are never regenerated."""

import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import fastcbow
from fastcbow.system import storage

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text("utf-8"))


def test_each_version_has_a_file():
    for kind, newest in storage.VERSIONS.items():
        assert all(any(HERE.glob(f"{kind}-{version}*")) for version in range(1, newest + 1))


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_models(name):
    model = fastcbow.load(HERE / name)
    expected = EXPECTED["models"][name]
    assert model.vocabulary.words == EXPECTED["words"]
    assert dict(model.fill("Red ____ café", None)) == pytest.approx(expected["fill"], rel=1e-4)
    assert np.array_equal(fastcbow.Vectors.load(HERE / name)["red"], expected["red"])
    assert [record.loss for record in model.history] == expected["losses"]
    assert len(fastcbow.train(["red new"] * 9, continue_from=model).vocabulary) == len(EXPECTED["words"]) + 1


def test_corpus():
    vocabulary = fastcbow.Corpus.open(HERE / "corpus-1").vocabulary()
    assert (vocabulary.words, vocabulary.counts.tolist()) == (EXPECTED["words"], EXPECTED["counts"])


def test_version_3_of_the_corpus_knows_items():
    corpus = fastcbow.Corpus.open(HERE / "corpus-3")
    assert (corpus.holds_items, corpus.vocabulary(1).words) == (True, ["7", "42"])
    assert [source["name"] for source in corpus.sources] == ["walks.jsonl"]
    assert not fastcbow.Corpus.open(HERE / "corpus-2").holds_items


def test_checkpoint_from_the_middle_of_an_epoch(tmp_path):
    folder = shutil.copytree(HERE / "checkpoint-1", tmp_path / "run")
    model = fastcbow.train(iter([]), checkpoint=folder, resume=True, vector_size=4, sample=0, epochs=2)
    assert [record.words for record in model.history] == [sum(EXPECTED["counts"])] * 2
    assert [record.loss for record in model.history] == pytest.approx(EXPECTED["resumed losses"], rel=0.02)


@pytest.mark.parametrize("name", ["model-1-quality", "model-1-hierarchical"])
def test_pickled_models(name):
    model = pickle.loads((HERE / f"{name}.pickle").read_bytes())
    saved = fastcbow.load(HERE / f"{name}.safetensors")
    for opened in (model, pickle.loads(pickle.dumps(model))):
        assert (opened.options, opened.history) == (saved.options, saved.history)
        assert opened.fill("Red ____ café", None) == saved.fill("Red ____ café", None)
        np.testing.assert_allclose(opened.vectors.vectors, saved.vectors.vectors, atol=1e-5)
        assert "new" in fastcbow.train(["red new"] * 9, continue_from=opened).vocabulary


def test_pickled_vectors():
    vectors = pickle.loads((HERE / "vectors-1.pickle").read_bytes())
    assert (vectors.index_to_key, vectors.counts.tolist()) == (EXPECTED["words"], EXPECTED["counts"])
    assert np.array_equal(vectors["red"], EXPECTED["models"]["model-1-quality.safetensors"]["red"])


@pytest.mark.parametrize("name", ["model-1-quality.safetensors", "model-1-quality.pickle"])
def test_version_1_keeps_its_rules_for_words(name):
    model = (
        pickle.loads((HERE / name).read_bytes()) if name.endswith("pickle") else fastcbow.load(HERE / name)
    )
    grown = fastcbow.train(["İyi l·l"] * 9, continue_from=model, tokenizer="words")
    assert model.tokenize("İyi l·l") == grown.tokenize("İyi l·l") == ["i\u0307yi", "l", "l"]
    assert "i\u0307yi" in grown.vocabulary


def test_version_2_has_new_rules_and_phrases(tmp_path):
    folder = shutil.copytree(HERE / "checkpoint-2", tmp_path / "run")
    corpus = fastcbow.Corpus.open(HERE / "corpus-2")
    options = {"vector_size": 4, "sample": 0, "epochs": 2}
    resumed = fastcbow.train(corpus, checkpoint=folder, resume=True, **options)
    assert [record.words for record in resumed.history] == [len(corpus)] * 2 == [90] * 2
    for model in (fastcbow.load(HERE / "model-2.safetensors"), resumed, fastcbow.train(corpus, **options)):
        assert model.tokenize("İyi New York") == ["iyi", "new_york"]
        assert model.vocabulary.words == ["iyi", "new_york"]


def unpickled(name):
    return pickle.loads((HERE / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", ["model-2", "model-2-quality", "model-2-quality.stored"])
def test_pickled_models_of_version_2(name):
    model = unpickled(name)
    saved = fastcbow.load((HERE / name).with_suffix(".safetensors"))
    blank = f"{saved.vocabulary.words[0]} ____"
    for opened in (model, pickle.loads(pickle.dumps(model))):
        assert (opened.options, opened.history) == (saved.options, saved.history)
        assert opened.tokenize("İyi New York") == saved.tokenize("İyi New York")
        assert opened.fill(blank, None) == saved.fill(blank, None)
        assert np.array_equal(opened.input_weights, saved.input_weights)
        assert opened.vectors.index_to_key == saved.vocabulary.words
    assert "more" in fastcbow.train(["red more"] * 9, continue_from=model).vocabulary


def test_a_new_pickle_names_only_the_model_and_has_a_version(monkeypatch):
    pickled = pickle.dumps(fastcbow.load(HERE / "model-2-quality.safetensors"))
    assert pickled.count(b"fastcbow") == 1
    monkeypatch.setitem(storage.VERSIONS, "model", 1)
    with pytest.raises(ValueError, match=r"the pickle has version .* upgrade fastcbow"):
        pickle.loads(pickled)


def test_pickled_parts_of_version_2():
    saved = fastcbow.load(HERE / "model-2.safetensors")
    vectors = unpickled("vectors-2")
    vocabulary, options, history = unpickled("parts-2")
    assert (options, history) == (saved.options, saved.history)
    assert vectors.index_to_key == vocabulary.words == saved.vocabulary.words
    assert vocabulary.index("new_york") == 1
    assert np.array_equal(vectors.vectors, saved.vectors.vectors)


@pytest.mark.skipif(os.name == "nt", reason="the pickle holds a PosixPath")
def test_pickled_corpus_and_files(monkeypatch):
    monkeypatch.chdir(HERE)
    assert unpickled("corpus-2").vocabulary().words == ["iyi", "new_york"]
    assert repr(unpickled("files-2")) == "Files(['README.md'])"


def test_pickled_vectorizer():
    base = pytest.importorskip("sklearn.base")
    vectorizer = unpickled("vectorizer-2")
    for opened in (vectorizer, pickle.loads(pickle.dumps(vectorizer))):
        np.testing.assert_allclose(opened.transform(["red wine"]), [EXPECTED["vectorizer"]], atol=1e-6)
    assert base.clone(vectorizer).fit_transform(["red red wine"] * 9).shape == (9, 4)


def test_pickled_drop_in():
    pytest.importorskip("gensim")
    model = unpickled("word2vec-2")
    assert np.array_equal(model.wv["red"], EXPECTED["word2vec"])
    assert model.train([["red", "wine"]], total_examples=1, epochs=1)[1] == 2
