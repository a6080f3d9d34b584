"""The tables of the two losses in the form that gensim stores, and what an `Engine` needs of them.

For negative sampling, `cum_table` holds the running sum of the words' chances of being drawn.

For hierarchical softmax, each word has a `point`, the inner nodes from the root down to it, and a `code`, which is 0
where the node says yes. A node's number is its row of `syn1`. The root has the highest.
"""

from typing import Any

import numpy as np

from fastcbow.network import tree as trees

from .logs import logger

_ROUNDING = 2  # by which two tables of the same counts may differ
_NO_CHILD = 0  # the root is no node's child


def make_cum_table(model: Any, domain: int = 2**31 - 1) -> None:
    """Make `cum_table`, from which negative samples are drawn. Its last entry is `domain`."""
    model.cum_table = np.rint(_running_shares(model) * domain).astype(np.uint32)


def _running_shares(model: Any) -> np.ndarray:
    if not len(model.wv):
        return np.zeros(0)
    counts = model.wv.expandos["count"][: len(model.wv)]
    weights = np.power(counts, float(model.ns_exponent), where=counts > 0, out=np.zeros(len(counts)))
    sums = np.cumsum(weights)
    return sums / sums[-1]


def custom_noise_weights(model: Any) -> np.ndarray | None:
    """Return each word's share of `cum_table`, or None if the table just follows the counts."""
    table = model.cum_table
    counts = model.wv.expandos["count"]
    follows_counts = np.abs(table - _running_shares(model) * table[-1]).max() <= _ROUNDING
    if follows_counts and counts.dtype.kind in "iu" and counts.all():
        return None
    return np.diff(table.astype(np.float64), prepend=0)


def draw_negatives(model: Any, count: int) -> np.ndarray:
    """Return the rows of so many words, drawn from `cum_table`."""
    table = model.cum_table
    draws = model.random.random_sample(count) * table[-1]
    return np.searchsorted(table, np.sort(draws.astype(table.dtype)), side="right")


def create_binary_tree(model: Any) -> None:
    """Give each word the `code` and `point` of its path in a Huffman tree of the counts."""
    words = len(model.wv)
    points = np.empty(words, object)
    codes = np.empty(words, object)
    if words > 1:
        counts = model.wv.expandos["count"]
        order = np.argsort(-counts, kind="stable")
        starts, turns = trees.paths(trees.huffman(counts[order]))
        all_points = (words - 2 - (turns >> 1)).astype(np.uint32)
        all_codes = (1 - (turns & 1)).astype(np.uint8)
        for row, start, stop in zip(order.tolist(), starts[:-1].tolist(), starts[1:].tolist(), strict=True):
            points[row] = all_points[start:stop][::-1].copy()
            codes[row] = all_codes[start:stop][::-1].copy()
        logger.info("the Huffman tree of %i words is %i deep", words, np.diff(starts).max())
    elif words == 1:
        points[0] = np.zeros(0, np.uint32)
        codes[0] = np.zeros(0, np.uint8)
    model.wv.expandos["code"] = codes
    model.wv.expandos["point"] = points


def tree_of(points: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the tree that these words' paths form, as a `Network` holds it, and its nodes' rows of `syn1`.

    Where a node has a side that none of the paths takes, the tree gets a spare word, numbered after the others.
    """
    words = len(points)
    negated_rows, nodes = np.unique(-np.concatenate([*points]).astype(np.int64), return_inverse=True)
    path_ends = np.cumsum([*map(len, points)]) - 1
    children = np.roll(nodes, -1)
    children[path_ends] = ~np.arange(words)

    tree = np.full((len(negated_rows), 2), _NO_CHILD, np.int64)
    tree[nodes, 1 - np.concatenate([*codes]).astype(np.int64)] = children
    is_open = tree == _NO_CHILD
    tree[is_open] = ~(words + np.arange(np.count_nonzero(is_open)))
    if words > len(tree) + 1 or not trees.is_tree(tree, len(tree) + 1):
        raise ValueError("the words' codes and points do not form one tree; call create_binary_tree()")
    return tree, -negated_rows
