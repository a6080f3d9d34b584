"""Which rows each worker keeps to itself.

A cache line that several workers write travels between their cores, so the most used rows have private copies.
"""

import numpy as np

from fastcbow.kernels.training.private_rows import ALWAYS_MERGED
from fastcbow.network import Network

_MOST_PRIVATE_FLOATS = 1 << 19
TOKENS_BETWEEN_MERGES = 2048  # of the most used rows
# A private row learns late what the other workers know. That does no harm if it is updated so often for each other
# worker, or if it is merged so often in the run.
_UPDATES_FOR_A_PRIVATE_ROW = 2000
_MERGES_FOR_A_PRIVATE_ROW = 100


def private_rows(network: Network, keep: np.ndarray, tokens: int, workers: int) -> int:
    """Return how many of the most frequent words each worker has its own rows for.

    `keep` is each word's chance of surviving subsampling.
    """
    if workers == 1:
        return 0
    options = network.options
    all_tokens = options.epochs * tokens
    updates = network.counts * keep * (all_tokens / network.counts.sum())
    often_updated = int(np.count_nonzero(updates >= _UPDATES_FOR_A_PRIVATE_ROW * (workers - 1)))
    # Row k is merged about once in k / ALWAYS_MERGED intervals.
    intervals = all_tokens // workers // TOKENS_BETWEEN_MERGES
    often_merged = intervals * ALWAYS_MERGED // _MERGES_FOR_A_PRIVATE_ROW
    most = _MOST_PRIVATE_FLOATS // max(128, options.vector_size)
    return min(max(often_updated, often_merged), most)
