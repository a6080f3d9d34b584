"""The binary tree of hierarchical softmax.

A tree is an array with a row (no, yes) of children for each inner node. A child n >= 0 is an inner
node, and ~n is the word n. The root is node 0, and parents come before their children.
"""

from collections.abc import Iterator

import numpy as np


def huffman(counts: np.ndarray) -> np.ndarray:
    """The tree for counts in falling order. Its nodes are in falling order of weight too."""
    size = len(counts)
    leaves, nodes = [float("inf"), *counts.tolist()], [float("inf")] * size
    children = [0] * (2 * size - 2)
    leaf, node = size, size - 1  # the lightest that have no parent yet, both counted from 1
    for parent in range(size - 1, 0, -1):
        weight = 0.0
        for side in (2 * parent - 2, 2 * parent - 1):
            if leaves[leaf] <= nodes[node]:
                weight, children[side], leaf = weight + leaves[leaf], -leaf, leaf - 1
            else:
                weight, children[side], node = weight + nodes[node], node - 1, node - 1
        nodes[parent] = weight
    return np.array(children, np.int64).reshape(-1, 2)


def grafted(tree: np.ndarray, old_ids: np.ndarray, new_ids: np.ndarray, new_counts: np.ndarray) -> np.ndarray:
    """A new root over the old tree, whose trained nodes keep their order, and a tree of the new words.

    `old_ids` are the old words' ids from now on.
    """

    def moved(part: np.ndarray, ids: np.ndarray, first: int) -> np.ndarray:
        return np.where(part < 0, ~ids.astype(np.int64)[np.maximum(~part, 0)], part + first)

    if not len(new_ids):
        return moved(tree, old_ids, 0)
    first = 1 + len(tree)
    root = [[1, first if len(new_ids) > 1 else ~int(new_ids[0])]]
    return np.concatenate([root, moved(tree, old_ids, 1), moved(huffman(new_counts), new_ids, first)])


def levels(tree: np.ndarray) -> Iterator[np.ndarray]:
    """The inner nodes, depth by depth."""
    nodes = np.zeros(1, np.int64)
    while len(nodes):
        yield nodes
        children = tree[nodes].ravel()
        nodes = children[children >= 0]


def is_tree(tree: np.ndarray, words: int) -> bool:
    if tree.shape != (words - 1, 2) or tree.dtype != np.int64:
        return False
    each_once = np.array_equal(np.sort(tree, axis=None), np.r_[-words:0, 1 : words - 1])
    return each_once and bool(((tree < 0) | (tree > np.arange(words - 1)[:, None])).all())


def paths(tree: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each word's path starts, and all paths' turns (2 * node + side), from the leaf upwards."""
    words = len(tree) + 1
    turn_to = np.zeros(2 * words - 1, np.int64)  # indexed by child, so the words are at its end
    turn_to[tree.ravel()] = np.arange(tree.size)
    depths = np.zeros(2 * words - 1, np.int64)
    for depth, nodes in enumerate(levels(tree), 1):
        depths[tree[nodes]] = depth
    children = ~np.arange(words)
    starts = np.append(0, np.cumsum(depths[children]))
    turns, places = np.empty(starts[-1], np.uint32), starts[:-1]
    while len(children):
        turns[places] = step = turn_to[children]
        below_root = step > 1
        children, places = step[below_root] >> 1, places[below_root] + 1
    return starts, turns
