"""Checkpoints and old pickles hold weights alone, and must give the vectors that their release gave.

exports/ has a small model for each version of the export, with those vectors beside it as .npy. The files
"first-*" are of the first release, whose one spelling step became part of version 1. None is ever regenerated:
if a change to the export fails here, give it a new EXPORT_VERSION and add its files.
"""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import fastcbow
from fastcbow.network.network import EXPORT_VERSION

FOLDER = Path(__file__).parent / "exports"
FILES = sorted([*FOLDER.glob("*.safetensors"), *FOLDER.glob("*.pickle")])
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)


def opened(path):
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else fastcbow.load(path)


def assert_vectors_of(path, vectors):
    np.testing.assert_allclose(vectors.vectors, np.load(path.with_suffix(".npy")), atol=2e-4)


def test_each_version_has_a_file():
    assert {opened(path).network.export_version for path in FILES} == set(range(1, EXPORT_VERSION + 1))


@each_file
def test_it_opens_with_the_vectors_that_it_had(path):
    assert_vectors_of(path, opened(path).vectors)
    if path.suffix == ".safetensors":
        assert_vectors_of(path, fastcbow.Vectors.load(path))


@each_file
def test_its_copies_keep_them(path, tmp_path):
    opened(path).save(tmp_path / "model")
    for model in (fastcbow.load(tmp_path / "model"), pickle.loads(pickle.dumps(opened(path)))):
        assert_vectors_of(path, model.vectors)
        assert_vectors_of(path, copy.deepcopy(model).vectors)  # which makes them from the weights again


def test_training_on_keeps_frozen_vectors_and_takes_the_newest_export():
    old = opened(FOLDER / "1-quality.pickle")
    model = fastcbow.train(["she was walking"] * 50, continue_from=old, frozen=["walk"], sample=0)
    assert model.network.export_version == EXPORT_VERSION
    assert np.array_equal(model.vectors["walk"], old.vectors["walk"])


def test_a_newer_export_asks_for_an_upgrade(monkeypatch):
    monkeypatch.setattr("fastcbow.network.stored.EXPORT_VERSION", 2)
    with pytest.raises(ValueError, match="upgrade fastcbow"):
        opened(FOLDER / "3-quality.safetensors")
