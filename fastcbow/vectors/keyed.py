"""Words with their vectors."""

import functools

import numpy as np

from ..files import PathLike
from . import writing


class Vectors:
    """A float32 vector for each word. A C-contiguous float32 array is used as it is, not copied."""

    def __init__(self, words: list[str], vectors: np.ndarray, counts: np.ndarray | None = None) -> None:
        self.index_to_key = list(words)
        self.vectors = np.ascontiguousarray(vectors, np.float32)
        self.counts = counts
        if self.vectors.ndim != 2 or len(self.vectors) != len(words) or not self.vectors.shape[1]:
            raise ValueError(
                f"{len(words):,} words need a row each, not an array of shape {self.vectors.shape}"
            )

    @functools.cached_property
    def key_to_index(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.index_to_key)}

    def __len__(self) -> int:
        return len(self.index_to_key)

    def save(self, path: PathLike, binary: bool | None = None) -> None:
        """Write a word2vec file: binary if the name ends in ".bin", compressed if in ".gz" or the like."""
        writing.write_word2vec(path, self.index_to_key, self.vectors, binary)
