"""The weights that training changes, with the options and counts that give them their meaning."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcbow.options import Options

from . import tree as trees

NO_TREE = np.zeros((0, 2), np.int64)


class EarlierVectors(NamedTuple):
    """Vectors of the model that training continued from. The export keeps to their space."""

    ids: np.ndarray  # of their words, in the new vocabulary
    vectors: np.ndarray
    frozen_ids: np.ndarray  # those of the ids whose vectors stay as they are


@dataclasses.dataclass(repr=False, eq=False)
class Network:
    """The weights of V words with vectors of size N."""

    options: Options
    counts: np.ndarray  # (V,)
    tree: np.ndarray  # of hierarchical softmax, or NO_TREE
    w_in: np.ndarray  # W: (V, N)
    w_out: np.ndarray  # W' transposed: (V, N), or a row for each inner node of the tree
    w_positions: np.ndarray  # P: a row for each place in the window, or none
    earlier: EarlierVectors | None = None

    @classmethod
    def untrained(cls, options: Options, counts: np.ndarray, tree: np.ndarray | None = None) -> "Network":
        if tree is None:
            tree = trees.huffman(counts) if options.has_tree else NO_TREE
        words, size = len(counts), options.vector_size
        w_in = np.random.default_rng(options.seed).random((words, size), np.float32)
        w_in -= 0.5
        w_in *= 2 * options.initial_spread / size
        w_out = np.zeros((len(tree) or words, size), np.float32)
        column = initial_position_weights(options.window) if options.position_weights else np.zeros(0, "f4")
        return cls(options, counts, tree, w_in, w_out, np.repeat(column[:, None], size, axis=1))

    @property
    def matrices(self) -> list[np.ndarray]:
        return [self.w_in, self.w_out, self.w_positions]

    @matrices.setter
    def matrices(self, matrices: Sequence[np.ndarray]) -> None:
        self.w_in, self.w_out, self.w_positions = matrices

    def is_finite(self) -> bool:
        # A row's sum is finite only if all of it is, and summing needs no copy of the matrix.
        with np.errstate(all="ignore"):
            return all(np.isfinite(np.einsum("ij->i", matrix)).all() for matrix in self.matrices)


def initial_position_weights(window: tuple[int, int]) -> np.ndarray:
    """A column of P: near places start with more weight. A mean above 1 makes W learn faster."""
    nearness = np.abs(np.r_[-window[0] : 0, 1 : window[1] + 1]) ** -0.5
    return (2.5 * nearness / nearness.mean()).astype(np.float32)
