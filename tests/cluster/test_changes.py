import numpy as np

from fastcbow.cluster.workers import rehomed
from fastcbow.kernels.training.changes import adasum, apply, difference


def test_adasum_adds_orthogonal_steps_averages_equal_ones_and_leaves_out_unchanged_rows():
    matrix = np.zeros((5, 2), np.float32)
    a = np.float32([[1, 0], [2, 2], [0, 0], [3, 0], [1, 0]])
    b = np.float32([[0, 4], [2, 2], [0, 0], [0, 0], [1, 1]])
    merged = adasum([difference(a, matrix), difference(b, matrix)])
    assert merged.rows.tolist() == [0, 1, 3, 4]
    apply(matrix, merged)
    assert matrix.tolist() == [[1, 4], [2, 2], [0, 0], [3, 0], [1.25, 0.75]]


def test_shares_move_only_when_a_worker_leaves_or_one_would_shorten_the_round():
    assert rehomed(["a", "b", "c"], ["a", "c", "d"]) == ["a", "d", "c"]
    assert rehomed(["a", "a", "a", "a"], ["a", "b"]) == ["a", "a", "b", "b"]
    assert rehomed(["a", "b"], ["c", "b", "a"]) == ["a", "b"]
