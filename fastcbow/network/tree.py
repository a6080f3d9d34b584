"""The binary tree of hierarchical softmax.

A tree is an array with a row (no, yes) of children for each inner node. A child n >= 0 is an inner
node, and ~n is the word n. The root is node 0, and parents come before their children.
"""

from collections.abc import Iterator

import numpy as np


def huffman(counts: np.ndarray) -> np.ndarray:
    """Return Huffman's tree for counts in falling order. Its nodes are in falling order of weight too."""
    size = len(counts)
    # Both lists count from 1, and begin with a weight that is never the lighter one.
    leaf_weights = [float("inf"), *counts.tolist()]
    node_weights = [float("inf")] * size
    # The lightest leaf and node that have no parent yet.
    leaf = size
    node = size - 1
    children = [0] * (2 * size - 2)
    for parent in range(size - 1, 0, -1):
        weight = 0.0
        for side in (2 * parent - 2, 2 * parent - 1):
            if leaf_weights[leaf] <= node_weights[node]:
                weight += leaf_weights[leaf]
                children[side] = -leaf
                leaf -= 1
            else:
                weight += node_weights[node]
                children[side] = node - 1
                node -= 1
        node_weights[parent] = weight
    return np.array(children, np.int64).reshape(-1, 2)


def grafted(tree: np.ndarray, old_ids: np.ndarray, new_ids: np.ndarray, new_counts: np.ndarray) -> np.ndarray:
    """Return a tree whose new root has the old tree on one side, and a tree of the new words on the other.

    The old nodes keep their order, so their trained rows still fit. `old_ids` are the old words' ids from now on.
    """
    if not len(new_ids):
        return _renumbered(tree, old_ids, first_node=0)
    first_new_node = 1 + len(tree)
    new_side = first_new_node if len(new_ids) > 1 else ~int(new_ids[0])
    old_part = _renumbered(tree, old_ids, first_node=1)
    new_part = _renumbered(huffman(new_counts), new_ids, first_node=first_new_node)
    return np.concatenate([[[1, new_side]], old_part, new_part])


def _renumbered(tree: np.ndarray, word_ids: np.ndarray, first_node: int) -> np.ndarray:
    as_words = ~word_ids.astype(np.int64)[np.maximum(~tree, 0)]
    return np.where(tree < 0, as_words, tree + first_node)


def levels(tree: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the inner nodes, depth by depth."""
    nodes = np.zeros(1, np.int64)
    while len(nodes):
        yield nodes
        children = tree[nodes].ravel()
        nodes = children[children >= 0]


def is_tree(tree: np.ndarray, words: int) -> bool:
    """Return whether the array is a tree of so many words. The kernels trust that."""
    if tree.shape != (words - 1, 2) or tree.dtype != np.int64:
        return False
    all_children = np.concatenate([np.arange(-words, 0), np.arange(1, words - 1)])
    follows_parent = (tree < 0) | (tree > np.arange(words - 1)[:, None])
    return np.array_equal(np.sort(tree, axis=None), all_children) and bool(follows_parent.all())


def paths(tree: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each word's path starts, and all paths' turns (2 * node + side), from the leaf upwards."""
    words = len(tree) + 1
    turn_to = np.zeros(2 * words - 1, np.int64)  # indexed by child, so the words are at its end
    turn_to[tree.ravel()] = np.arange(tree.size)
    depths = np.zeros(2 * words - 1, np.int64)
    for depth, nodes in enumerate(levels(tree), 1):
        depths[tree[nodes]] = depth
    children = ~np.arange(words)
    starts = np.append(0, np.cumsum(depths[children]))
    turns = np.empty(starts[-1], np.uint32)
    places = starts[:-1]
    while len(children):
        step = turn_to[children]
        turns[places] = step
        below_root = step > 1
        children = step[below_root] >> 1
        places = places[below_root] + 1
    return starts, turns
