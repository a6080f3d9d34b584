"""Which rows each worker keeps to itself, and for how long.

A cache line that several workers write travels between their cores, so the most used rows have private copies.
`keep` is each word's chance of surviving subsampling.
"""

import numpy as np

from fastcbow.network import Network

_MOST_PRIVATE_FLOATS = 1 << 19
_UPDATES_FOR_A_PRIVATE_ROW = 2000  # for each other worker; a rarer row would learn too late what they know
TOKENS_BETWEEN_MERGES = 2048  # of the most used rows


def private_rows(network: Network, keep: np.ndarray, tokens: int, workers: int) -> int:
    """Return how many of the most frequent words each worker has its own rows for."""
    if workers == 1:
        return 0
    options = network.options
    most = _MOST_PRIVATE_FLOATS // max(128, options.vector_size)
    updates = network.counts * keep * (options.epochs * tokens / network.counts.sum())
    return int(np.count_nonzero(updates[:most] >= _UPDATES_FOR_A_PRIVATE_ROW * (workers - 1)))
