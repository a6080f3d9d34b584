"""The words and vectors in gensim's objects, as `Vectors` holds them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastcbow.vectors.subwords import Subwords

from .gensim_reading import read_gensim
from .rows import Contents
from .streams import File, local_path


def read_gensim_vectors(file: File, limit: int | None) -> Contents:
    """Return the vectors of a saved `KeyedVectors`, or the word vectors of a saved model."""
    # When side files are mapped, only the rows that are needed are read.
    saved = read_gensim(file, mmap="r" if local_path(file) else None)
    return contents_of(saved.attributes.get("wv", saved).attributes, limit)


def contents_of(attributes: Mapping[str, Any], limit: int | None = None) -> Contents:
    """Return a copy of the words, vectors and counts in the attributes of a `KeyedVectors`."""
    keys = attributes["index_to_key"]
    # gensim leaves empty rows at the end, for the duplicates that it skipped in a file.
    words = [str(key) for key in keys[:limit] if key is not None]
    counts = attributes["expandos"].get("count")
    if counts is not None:
        counts = counts[: len(words)].copy()
        # For a file without counts, gensim makes them up: V, V - 1 and so on.
        is_made_up = np.array_equal(counts, len(keys) - np.arange(len(words)))
        if is_made_up or len(counts) < len(words):
            counts = None
    if attributes["vectors"] is None:
        matrix = fasttext_vectors(attributes, len(words))
    else:
        matrix = np.array(attributes["vectors"][: len(words)], np.float32)
    return Contents(words, matrix, counts, subwords_of(attributes))


def subwords_of(attributes: Mapping[str, Any]) -> Subwords | None:
    """Return the subwords in the attributes of a `FastTextKeyedVectors`, or None for other vectors."""
    if attributes.get("vectors_ngrams") is None:
        return None
    return Subwords(
        buckets=attributes["vectors_ngrams"],
        min_n=attributes["min_n"],
        max_n=attributes["max_n"],
        encoding=attributes.get("encoding", "utf-8"),
    )


def fasttext_vectors(attributes: Mapping[str, Any], count: int) -> np.ndarray:
    """Compute the first words' vectors of a `FastTextKeyedVectors`, which gensim does not save."""
    subwords = subwords_of(attributes)
    if subwords is None or attributes.get("vectors_vocab") is None:
        raise ValueError("the object was saved without its vectors")
    matrix = np.array(attributes["vectors_vocab"][:count], np.float32)
    subwords.blend_into(matrix, subwords.encoded(attributes["index_to_key"][:count]))
    return matrix
