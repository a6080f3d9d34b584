"""Stretches of a corpus as a sparse matrix of word counts."""

from typing import NamedTuple

import numpy as np

from fastcbow.corpus.vocabulary import Indexed
from fastcbow.kernels.documents.bags import Text, fill_bags


class Bags(NamedTuple):
    """Bag k has the distinct words words[edges[k] : edges[k + 1]], with their counts."""

    counts: np.ndarray
    words: np.ndarray
    edges: np.ndarray


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a view that cannot be written to. Kernels then compile once for mapped arrays and for others."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def kernel_text(text: Indexed) -> Text:
    return Text(read_only(text.tokens), read_only(text.word_of))


def bags_of(text: Text, spans: np.ndarray, vocabulary_size: int) -> Bags:
    """Count the words in each (start, end) of `spans`."""
    tokens = int(np.diff(spans).sum())
    slots = np.zeros(vocabulary_size, np.int32)
    words = np.empty(tokens, np.int32)
    counts = np.empty(tokens, np.int64)
    edges = np.zeros(len(spans) + 1, np.int64)
    fill_bags(text, np.array(spans), slots, words, counts, edges)
    return Bags(counts=counts[: edges[-1]], words=words[: edges[-1]], edges=edges)
