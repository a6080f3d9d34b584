"""Telling walks from other sequences, whoever made them."""

import numpy as np
import pytest

import fastcbow
from fastcbow.corpus.branching import walk_shape
from fastcbow.graphs import Walks


def ring(degree):
    return [(node, (node + step) % 300) for node in range(300) for step in range(1, degree // 2 + 1)]


@pytest.fixture
def shape_of(tmp_path):
    return lambda rows: walk_shape(fastcbow.Corpus.encode(rows, tmp_path).tokens, are_walks=False)


@pytest.mark.parametrize("degree", [2, 8, 40])
def test_branching_is_the_degree(degree, shape_of):
    shape = shape_of(list(Walks(ring(degree), length=20, per_node=5)))
    assert shape.branching == pytest.approx(degree, rel=0.1)
    assert shape.length == 20


def test_walks_of_many_lengths_and_biased_walks_are_walks(shape_of):
    assert shape_of([walk[: 5 + number % 15] for number, walk in enumerate(Walks(ring(8), per_node=5))])
    assert shape_of(list(Walks(ring(8), length=20, per_node=5, p=4, q=0.25)))


def test_walks_on_a_graph_with_loops_are_walks(shape_of):
    loops = [(node, node) for node in range(300) if node % 3]
    assert shape_of(list(Walks(ring(8) + loops, length=20, per_node=5)))


@pytest.mark.parametrize("repeats", [False, True])
def test_baskets_of_one_size_are_no_walks(repeats, shape_of):
    random = np.random.default_rng(0)
    assert shape_of([20 * (number % 9) + random.choice(20, 8, repeats) for number in range(1000)]) is None
