from pathlib import Path

import numpy as np
import pytest

from fastcbow import Vectors


@pytest.fixture
def vectors():
    words = ["king", "queen", "man", "woman", "Paris", "42", "7", "naïve", *(f"w{k}" for k in range(292))]
    random = np.random.default_rng(0)
    matrix = random.normal(size=(300, 12)) * random.uniform(0.1, 5, (300, 1))
    return Vectors(words, matrix, counts=np.arange(300, 0, -1) * 3)


@pytest.fixture(scope="session")
def gensim():
    """The real one. A test that asks for it is skipped where it is not installed."""
    return pytest.importorskip("gensim")


@pytest.fixture
def files():
    """The folder of files that other programs wrote."""
    return Path(__file__).parent / "files"


@pytest.fixture
def peer(gensim, vectors):
    """The same vectors in gensim, put there by gensim's own code."""
    keyed = gensim.models.KeyedVectors(vectors.vector_size)
    keyed.add_vectors(vectors.index_to_key, vectors.vectors)
    return keyed


@pytest.fixture
def evaluate(vectors, tmp_path):
    def evaluate(text, **options):
        (tmp_path / "set.txt").write_bytes(text.encode(options.get("encoding", "utf-8")))
        return vectors.evaluate(tmp_path / "set.txt", **options)

    return evaluate
