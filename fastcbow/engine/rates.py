"""How fast each word's rows learn, and tables by word as the kernels' `entry` reads them."""

import numpy as np

from fastcbow.corpus.vocabulary import keep_probabilities
from fastcbow.network import Network

INPUT_SHARE = 2 / 3  # of `rare_boost` for W, whose rows learn from every window that they are in
_USUAL_TARGETS, _FEWEST_TARGETS = 1000, 30


def shortened(table: np.ndarray) -> np.ndarray:
    """Without the repeats of its last entry."""
    return table[: np.flatnonzero(table != table[-1]).max(initial=-1) + 2].copy()


def word_rates(network: Network, share: float = 1) -> np.ndarray:
    """Factors of alpha. A word that is a target only a few times in the whole run must take larger steps."""
    options, counts = network.options, network.counts
    targets = counts * keep_probabilities(counts, options.sample) * options.epochs
    return (((targets + _FEWEST_TARGETS) / _USUAL_TARGETS) ** -(share * options.rare_boost)).astype(
        np.float32
    )
