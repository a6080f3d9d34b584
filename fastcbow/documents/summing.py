"""Documents' vectors from a trained table."""

import itertools

import numpy as np

from fastcbow.corpus.vocabulary import Indexed
from fastcbow.kernels.documents.bags import sum_bags
from fastcbow.system.threads import ThreadPool

from .bags import kernel_text, read_only

_THREAD_TOKENS = 1 << 15  # fewer are not worth a thread


def table_sums(table: np.ndarray, text: Indexed, edges: np.ndarray, threads: int) -> np.ndarray:
    """Return the sum of the table's rows for each document. Document k is tokens[edges[k] : edges[k + 1]].

    A word that occurs c times in a document counts 1 + ln c times.
    """
    sums = np.zeros((len(edges) - 1, table.shape[1]), np.float32)

    def fill(documents: tuple[int, int]) -> None:
        first, last = documents
        slots = np.zeros(len(table), np.int32)
        words = np.empty(len(table), np.int32)
        counts = np.empty(len(table), np.int64)
        own_edges = read_only(edges[first : last + 1])
        sum_bags(kernel_text(text), own_edges, read_only(table), slots, words, counts, sums[first:last])

    threads = min(threads, int(edges[-1] - edges[0]) // _THREAD_TOKENS)
    if threads <= 1:
        fill((0, len(sums)))
        return sums
    cuts = np.searchsorted(edges, np.linspace(edges[0], edges[-1], threads + 1)[1:-1])
    with ThreadPool(threads) as pool:
        list(pool.map(fill, itertools.pairwise([0, *cuts.tolist(), len(sums)])))
    return sums
