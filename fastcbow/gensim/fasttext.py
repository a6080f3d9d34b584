"""The vectors of fastText models, which give a vector to any word."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fastcbow.vectors.formats.gensim_reading import FASTTEXT_VECTORS
from fastcbow.vectors.formats.gensim_vectors import fasttext_vectors, subwords_of
from fastcbow.vectors.formats.rows import ReadOptions
from fastcbow.vectors.formats.streams import File, name_of
from fastcbow.vectors.geometry import unit
from fastcbow.vectors.loading import read_vectors

from .keyedvectors import KeyedVectors


class FastTextKeyedVectors(KeyedVectors, gensim_class=FASTTEXT_VECTORS):
    """`KeyedVectors` in which an unknown word gets the mean vector of its character n-grams.

    These come from `load_facebook_vectors`, or as the `wv` of a saved `FastText`.

    vector_size, count, dtype: as for `KeyedVectors`.
    min_n, max_n: the shortest and the longest n-grams.
    bucket: the number of rows of `vectors_ngrams`, which the n-grams share by their hashes.

    `vectors` holds the known words' vectors, and `vectors_vocab` their own rows without the n-grams.
    """

    def __init__(
        self,
        vector_size: int,
        min_n: int,
        max_n: int,
        bucket: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.min_n = min_n
        self.max_n = max_n
        self.bucket = bucket
        self.compatible_hash = True  # gensim asks a saved object for this
        self.encoding = "utf-8"  # in which n-grams are hashed
        self.vectors_vocab: np.ndarray | None = np.zeros((count, vector_size), dtype)
        self.vectors_ngrams: np.ndarray | None = None

    def __contains__(self, word: Hashable) -> bool:
        """Return whether the word has a vector, which any text has if there are n-grams. See `has_index_for`."""
        return self.has_index_for(word) or (isinstance(word, str) and self.bucket > 0)

    def get_vector(self, word: Hashable, norm: bool = False) -> np.ndarray:
        """Return the vector of any word, scaled to length 1 if `norm`.

        An unknown word that has no n-gram gets zeros. In a model without n-grams it raises KeyError.
        """
        subwords = subwords_of(vars(self))
        if self.has_index_for(word) or word not in self or subwords is None:
            return super().get_vector(word, norm)
        (vector,) = subwords.vectors_for([str(word)])
        return unit(vector) if norm else vector

    def get_sentence_vector(self, sentence: list[str]) -> np.ndarray:
        """Return the mean of the words' vectors, each scaled to length 1."""
        return self.get_mean_vector(sentence)

    def adjust_vectors(self) -> None:
        """Compute `vectors` anew from `vectors_vocab` and `vectors_ngrams`."""
        self.vectors = fasttext_vectors(vars(self), len(self))
        self.norms = None

    def _saved_attributes(self) -> dict[str, Any]:
        attributes = super()._saved_attributes()
        if self.vectors_vocab is not None and len(self.vectors_vocab) < len(self):
            raise ValueError(
                "vectors that were added to a fastText model cannot be saved with it; "
                "save vectors_for_all(index_to_key) instead"
            )
        return attributes | {"buckets_word": None}  # gensim works these out when it loads

    def _restore(self, attributes: dict[str, Any]) -> None:
        super()._restore(attributes)
        if attributes.get("vectors") is None:
            self.adjust_vectors()


def load_facebook_vectors(path: File, encoding: str = "utf-8") -> FastTextKeyedVectors:
    """Open fastText's own model file, the .bin, with fastText's vectors for known and unknown words.

    path: a path or a URL. The file is mapped, so it must not change while the vectors are in use. One that is
        compressed or remote is first copied to a temporary file.
    encoding: that of the text on which the model was trained.

    Raises ValueError for a quantised model, a damaged one, or a file of another kind.
    """
    options = ReadOptions(encoding=encoding, errors="backslashreplace", wants_unblended=True)
    contents = read_vectors(path, options)
    if contents.subwords is None or contents.unblended is None:
        raise ValueError(
            f"{name_of(path)} is not a fastText model; open it with KeyedVectors.load_word2vec_format or load"
        )
    loaded = FastTextKeyedVectors(
        vector_size=contents.matrix.shape[1],
        min_n=contents.subwords.min_n,
        max_n=contents.subwords.max_n,
        bucket=len(contents.subwords.buckets),
    )
    loaded._adopt(contents)
    loaded.encoding = encoding
    loaded.vectors_vocab = contents.unblended
    loaded.vectors_ngrams = contents.subwords.buckets
    return loaded
