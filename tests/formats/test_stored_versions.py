"""Files of every format version must keep opening. They were written once, and are never regenerated."""

import json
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
    model, expected = fastcbow.load(HERE / name), EXPECTED["models"][name]
    assert model.vocabulary.words == EXPECTED["words"]
    assert dict(model.fill("Red ____ café", None)) == pytest.approx(expected["fill"], rel=1e-4)
    assert np.array_equal(fastcbow.Vectors.load(HERE / name)["red"], expected["red"])
    assert [record.loss for record in model.history] == expected["losses"]
    assert len(fastcbow.train(["red new"] * 9, continue_from=model).vocabulary) == len(EXPECTED["words"]) + 1


def test_corpus():
    vocabulary = fastcbow.Corpus.open(HERE / "corpus-1").vocabulary()
    assert (vocabulary.words, vocabulary.counts.tolist()) == (EXPECTED["words"], EXPECTED["counts"])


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
    corpus, options = fastcbow.Corpus.open(HERE / "corpus-2"), {"vector_size": 4, "sample": 0, "epochs": 2}
    resumed = fastcbow.train(corpus, checkpoint=folder, resume=True, **options)
    assert [record.words for record in resumed.history] == [len(corpus)] * 2 == [90] * 2
    for model in (fastcbow.load(HERE / "model-2.safetensors"), resumed, fastcbow.train(corpus, **options)):
        assert model.tokenize("İyi New York") == ["iyi", "new_york"]
        assert model.vocabulary.words == ["iyi", "new_york"]
