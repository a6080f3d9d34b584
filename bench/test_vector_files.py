"""Small timings of vector files and queries: pytest bench/test_vector_files.py --benchmark-enable"""

import numpy as np
import pytest

from bench.vector_files import made_up_analogies, random_vectors
from fastcbow import Vectors


@pytest.fixture(scope="module")
def vectors():
    return random_vectors(10_000, 100)


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_write(benchmark, vectors, tmp_path, name):
    benchmark(vectors.save, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(b"10000 100\nword0 ")


@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_read(benchmark, vectors, tmp_path, name):
    vectors.save(tmp_path / name)
    np.testing.assert_array_equal(benchmark(Vectors.load, tmp_path / name).vectors, vectors.vectors)


def test_neighbours_of_many_words(benchmark, vectors):
    assert len(benchmark(vectors.most_similar_batch, vectors.index_to_key[:500])) == 500


def test_analogies(benchmark, tmp_path):
    vectors, questions = made_up_analogies(tmp_path, 10_000, 2800)
    assert 0 < benchmark(vectors.evaluate, questions).value < 1
