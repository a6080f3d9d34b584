"""What each loss means. `engine/tables.py` has its tables for the kernels."""

import numpy as np

from fastcbow.options import Options

from . import tree as trees


def _log_sigmoid(scores: np.ndarray) -> np.ndarray:
    return np.minimum(scores, 0) - np.log1p(np.exp(-np.abs(scores)))


class Loss:
    """The exact softmax, and what the others do unless they differ."""

    has_tree = False  # whether the rows of W' are a tree's inner nodes, and not the words

    def rows_for_an_example(self, options: Options, words: int) -> int:
        """How many rows of W' it updates, where that number may be large."""
        return words

    def decisions(self, options: Options) -> int:
        """What an example's loss grows in proportion to."""
        return 1

    def log_weights(
        self, scores: np.ndarray, options: Options, counts: np.ndarray, tree: np.ndarray
    ) -> np.ndarray:
        """From columns of scores u to the words' log probabilities in training, up to a constant."""
        return scores


class NegativeSampling(Loss):
    def rows_for_an_example(self, options: Options, words: int) -> int:
        return options.negative

    def decisions(self, options: Options) -> int:
        return options.negative

    def log_weights(
        self, scores: np.ndarray, options: Options, counts: np.ndarray, tree: np.ndarray
    ) -> np.ndarray:
        # A negative that equals the target is skipped, so the best score is the log of p / (1 - p)
        # over the word's rate as noise.
        noise = counts.astype(np.float64) ** options.ns_exponent
        bias = np.log(options.negative * noise / noise.sum()) + options.score_offset
        return _log_sigmoid(scores + bias.astype(np.float32)[:, None])


class HierarchicalSoftmax(Loss):
    has_tree = True

    def rows_for_an_example(self, options: Options, words: int) -> int:
        return 0

    def log_weights(
        self, scores: np.ndarray, options: Options, counts: np.ndarray, tree: np.ndarray
    ) -> np.ndarray:
        reached = np.zeros((2 * len(tree) + 1, scores.shape[1]), np.float32)  # indexed by child
        for nodes in trees.levels(tree):
            yes = reached[nodes] + _log_sigmoid(scores[nodes])
            reached[tree[nodes, 0]], reached[tree[nodes, 1]] = yes - scores[nodes], yes
        return reached[: len(tree) - 1 : -1]


LOSSES = {"softmax": Loss(), "negative": NegativeSampling(), "hierarchical": HierarchicalSoftmax()}
