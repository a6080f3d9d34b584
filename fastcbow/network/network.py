"""The weights that training changes, with the options and counts that give them their meaning."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastcbow.options import Options

from . import tree as trees

NO_TREE = np.zeros((0, 2), np.int64)
# The steps from weights to vectors. 1: release 0.1, with n-grams. 2: release 0.2, with word forms.
EXPORT_VERSION = 3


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
    export_version: int = EXPORT_VERSION  # a stored network keeps that of the release that made it
    # After a small update, options.alpha is this share of the full rate, and words that are new learn faster.
    rate_share: float = 1.0
    rate_factors: np.ndarray | None = None  # (V,) float32: each word's factor of the learning rate

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Only release 0.1 pickled a model's network as an object, and it had no `export_version`."""
        vars(self).update({"export_version": 1} | state)

    @classmethod
    def untrained(cls, options: Options, counts: np.ndarray, tree: np.ndarray | None = None) -> "Network":
        """Return a network with a random W and a W' of zeros. By default, a tree is Huffman's."""
        if tree is None:
            tree = trees.huffman(counts) if options.has_tree else NO_TREE
        size = options.vector_size
        w_in = np.random.default_rng(options.seed).random((len(counts), size), np.float32)
        w_in -= 0.5
        w_in *= 2 * options.initial_spread / size
        w_out = np.zeros((len(tree) or len(counts), size), np.float32)
        w_positions = np.zeros((0, size), np.float32)
        if options.position_weights:
            w_positions = np.repeat(initial_position_weights(options.window)[:, None], size, axis=1)
        return cls(options, counts, tree, w_in, w_out, w_positions)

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
    """Return a column of P, in which near places have more weight. A mean above 1 makes W learn faster."""
    left, right = window
    distances = np.concatenate([np.arange(left, 0, -1), np.arange(1, right + 1)])
    nearness = distances**-0.5
    return (2.5 * nearness / nearness.mean()).astype(np.float32)
