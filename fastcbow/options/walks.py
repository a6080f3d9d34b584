"""The defaults of the preset items where the corpus consists of random walks.

On a sparse graph a walk stays in one region for long, and the model could learn every edge by heart. Distant contexts
and strong weight decay make it learn the regions instead. On a dense graph a walk is anywhere after a few steps, so
the same values would leave nothing to learn.
"""

import math
from typing import Any

_ENOUGH_PER_NODE = 3200  # occurrences over all epochs
_LEAST_EPOCHS = 2
_MOST_EPOCHS = 12  # more would learn a few walks by heart
_LEAST_WINDOW = 3
_LEAST_KEPT_PER_WALK = 8  # nodes that subsampling leaves, so that short walks still have contexts
_NODES_NOT_SUBSAMPLED = 30  # a walk soon covers so small a graph, and all nodes would get the same contexts
_FEW_NODES = 100  # among fewer, examples move the same rows again and again, and alpha must be lower


def for_walks(branching: float, length: float, nodes: int, tokens: int) -> dict[str, Any]:
    """Return the values of options for walks of this shape, for CBOW with negative sampling.

    Args:
        branching: How many ways a walk can go from a node: the mean degree, on a graph without weights.
        length: The nodes in a walk.
        nodes: The size of the vocabulary.
        tokens: The size of the corpus.
    """
    sparseness = branching ** (-1 / 3)
    radius = max(round(16 * sparseness), _LEAST_WINDOW)
    # Subsampling keeps about the root of this share of a node with the mean count. That widens the window for free.
    sample_per_node = max(branching / 40, (_LEAST_KEPT_PER_WALK / length) ** 2, _NODES_NOT_SUBSAMPLED / nodes)
    epochs = math.ceil(_ENOUGH_PER_NODE * nodes / tokens)
    return {
        "window": (radius, radius),
        "weight_decay": round(min(1.6 * sparseness, 1.0), 2),
        "sample": min(float(f"{sample_per_node / nodes:.2g}"), 1.0),
        "negative": 3,
        "alpha": round(0.2 * min(nodes / _FEW_NODES, 1) ** 0.5, 4),
        "epochs": min(max(epochs, _LEAST_EPOCHS), _MOST_EPOCHS),
    }
