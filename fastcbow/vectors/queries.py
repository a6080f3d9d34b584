"""Looking up words' vectors, and the questions that can be asked of them. `Vectors` adds the files."""

import functools
import operator
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from .geometry import Candidates, Ranking, by_centrality, cosine, divisors, lengths, unit, weighted_mean
from .subwords import Subwords
from .words import Key, Keys, UnknownWord, as_list, as_word, is_vector, known_words, repeated_rows, row_of

if TYPE_CHECKING:
    from .inference import NgramIndex

Term = Key | np.ndarray
Terms = Term | Iterable[Term | tuple[Term, float]] | None

# A batch of queries is scored at once: about this many scores, but enough queries to keep BLAS busy.
_BATCH_SCORES = 1 << 23
_MIN_BATCH = 16


def _weighted(terms: Terms, sign: float) -> list[tuple[Term, float]]:
    """Return each term with its weight, which is `sign` unless it comes as a (term, weight) pair."""
    weighted = []
    for entry in as_list(terms):
        is_pair = isinstance(entry, tuple | list) and len(entry) == 2
        group, weight = entry if is_pair else (entry, sign)
        weighted += [(term, weight) for term in as_list(group)]
    return weighted


def check_at_least(minimum: int, name: str, value: int | None) -> None:
    if value is not None and operator.index(value) < minimum:
        raise ValueError(f"{name} must be {minimum} or more, not {value}")


class WordQueries:
    """Words with their vectors. A *term* is a word, or a vector as a NumPy array of floats."""

    _subwords: Subwords | None = None  # those of the fastText model that the vectors came from

    def __init__(self, words: Sequence[Key], vectors: np.ndarray, counts: np.ndarray | None = None) -> None:
        self.index_to_key = [word if type(word) is str else as_word(word) for word in words]
        self.vectors = vectors
        self.counts = None if counts is None else np.asarray(counts, np.int64)
        if self.counts is not None and self.counts.shape != (len(self),):
            raise ValueError(
                f"{len(self):,} words need a count each, not an array of shape {self.counts.shape}"
            )
        if repeats := repeated_rows(self.index_to_key):
            raise ValueError(f"the word {self.index_to_key[repeats[0]]!r} is given twice or more; keep one")

    @property
    def vectors(self) -> np.ndarray:
        """The matrix itself, with a row for each word. It may be changed in place, or replaced."""
        self._cached_norms: np.ndarray | None = None  # the caller may be about to change it
        return self._matrix

    @vectors.setter
    def vectors(self, vectors: np.ndarray) -> None:
        matrix = np.ascontiguousarray(vectors, np.float32)
        if matrix.ndim != 2 or len(matrix) != len(self) or not matrix.shape[1]:
            raise ValueError(f"{len(self):,} words need a row each, not an array of shape {matrix.shape}")
        self._matrix = matrix
        self._cached_norms = None

    @property
    def vector_size(self) -> int:
        """How many numbers a vector has."""
        return self._matrix.shape[1]

    @functools.cached_property
    def key_to_index(self) -> dict[str, int]:
        """The row of each word."""
        return {word: index for index, word in enumerate(self.index_to_key)}

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, Key) and row_of(str(key), self.key_to_index) is not None

    def __getitem__(self, keys: Keys) -> np.ndarray:
        """Return a copy of a word's vector, or a matrix for several words. An unknown one raises KeyError."""
        if isinstance(keys, Iterable) and not isinstance(keys, str):
            return self._matrix[[self._row(key) for key in keys]]
        return self._matrix[self._row(keys)].copy()

    def _row(self, key: object) -> int:
        row = row_of(as_word(key), self.key_to_index)
        if row is None:
            raise UnknownWord(str(key), self.index_to_key)
        return row

    def _norms(self) -> np.ndarray:
        """Return the rows' lengths, with 1 for a row of zeros. A value that is not finite raises ValueError."""
        norms = self._cached_norms
        if norms is None:
            norms = divisors(lengths(self._matrix))
            if not np.isfinite(norms).all():
                word = self.index_to_key[np.isfinite(norms).argmin()]
                raise ValueError(f"the vector of {word!r} is not finite; correct or remove it")
            self._cached_norms = norms
        return norms

    def _vector(self, term: Term, normalize: bool = True) -> np.ndarray:
        """Return a word's vector, scaled to length 1 if `normalize`. An array stays as it is."""
        if not isinstance(term, np.ndarray):
            vector = self._matrix[self._row(term)]
            return unit(vector) if normalize else vector
        if not is_vector(term) or len(term) != self.vector_size or not np.isfinite(term).all():
            raise ValueError(
                f"a vector must be {self.vector_size} finite numbers, as floats (integers are ids); "
                f"this is {term.dtype} of the shape {term.shape}"
            )
        return term.astype(np.float32, copy=False)

    def _candidates(self, restrict_vocab: int | None, among: Keys | None) -> Candidates:
        check_at_least(1, "restrict_vocab", restrict_vocab)
        searched = range(len(self))[:restrict_vocab]
        if among is None:
            return Candidates(self.index_to_key, self._matrix, self._norms(), searched)
        words = known_words(among, self, stacklevel=4)
        rows = np.unique(np.fromiter(map(self._row, words), np.int64))
        return Candidates(self.index_to_key, self._matrix, self._norms(), rows[rows < len(searched)])

    def _rows_of(self, terms: Iterable[Term]) -> set[int]:
        """Return the rows of those terms that are words."""
        return {self._row(term) for term in terms if not isinstance(term, np.ndarray)}

    def infer(self, words: Keys) -> np.ndarray:
        """Return a vector for any word: its own if it has one, and otherwise a guess from its spelling.

        words: one word, or a list of words, which gives a matrix.

        The guess comes from the known words that share the word's character n-grams. Vectors that were loaded
        from a fastText model use its subwords instead. A word with no such n-gram gets zeros, and a warning.
        """
        asked = list(map(as_word, as_list(words)))
        is_known = np.array([word in self for word in asked], bool)
        matrix = np.empty((len(asked), self.vector_size), np.float32)
        matrix[is_known] = self[compress(asked, is_known)]
        unknown = list(compress(asked, ~is_known))
        if unknown:
            guesses = self._guess(unknown)
            matrix[~is_known] = guesses
            zeros = [word for word, guess in zip(unknown, guesses, strict=True) if not guess.any()]
            if zeros:
                warnings.warn(
                    f"{len(zeros):,} word(s) share no part of their spelling with the vocabulary, "
                    f"and get zeros: {zeros[:5]!r:.200}",
                    stacklevel=2,
                )
        return matrix[0] if isinstance(words, Key) else matrix

    def _guess(self, words: Sequence[str]) -> np.ndarray:
        """Return a vector for each of these unknown words."""
        if self._subwords is not None:
            return self._subwords.vectors_for(words)
        return self._ngrams.infer(words, self._matrix, self._norms())

    @functools.cached_property
    def _ngrams(self) -> "NgramIndex":
        from .inference import NgramIndex

        return NgramIndex(self.index_to_key)

    def get_mean_vector(
        self,
        keys: Term | Iterable[Term],
        weights: Iterable[float] | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """Return the weighted mean of words and vectors.

        keys: the words and vectors.
        weights: one for each of them. By default all are 1.
        pre_normalize: scale each word's vector to length 1 first.
        post_normalize: scale the mean to length 1.
        ignore_missing: leave unknown words out, which gives zeros if all are unknown. Otherwise they raise KeyError.

        Raises ValueError if `keys` is empty, or if the weights do not match them.
        """
        terms = as_list(keys)
        if not terms:
            raise ValueError("give at least one word or vector")
        if ignore_missing and isinstance(keys, str) and keys not in self:
            warnings.warn(
                f"{keys!r:.60} is not a word of the vocabulary, so its mean is zeros; for the vector of a text, "
                "call model.embed(text), or give a list of words",
                stacklevel=2,
            )
        factors = np.ones(len(terms)) if weights is None else np.fromiter(weights, float)
        if len(factors) != len(terms) or not np.isfinite(factors).all():
            raise ValueError(f"{len(terms)} words or vectors need as many finite weights")
        is_used = [not ignore_missing or not isinstance(term, Key) or term in self for term in terms]
        vectors = [self._vector(term, pre_normalize) for term in compress(terms, is_used)]
        mean = weighted_mean(vectors, list(compress(factors, is_used)), self.vector_size)
        return unit(mean) if post_normalize else mean

    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        *,
        restrict_vocab: int | None = None,
        among: Keys | None = None,
    ) -> Any:
        """Return the (word, cosine) pairs nearest to the positive terms minus the negative ones, best first.

        positive, negative: a word or a vector, or a list of those or of (term, weight) pairs. The weights are
            otherwise 1 and -1. These words are left out of the answer.
        topn: how many pairs to return. None returns an array of every row's cosine, with -inf outside `among`.
        restrict_vocab: search only this many of the first words.
        among: search only these words. Unknown ones are left out, with a warning.

        Raises KeyError for an unknown word, and ValueError if there is no term.
        """
        check_at_least(0, "topn", topn)
        weighted = _weighted(positive, 1) + _weighted(negative, -1)
        terms = [term for term, _ in weighted]
        weights = [weight for _, weight in weighted]
        query = self.get_mean_vector(terms, weights, post_normalize=True, ignore_missing=False)
        candidates = self._candidates(restrict_vocab, among)
        cosines = candidates.cosines(query)
        if topn is None:
            by_row = np.full(len(self._matrix[:restrict_vocab]), -np.inf, np.float32)
            by_row[slice(None) if among is None else candidates.rows] = cosines
            return by_row
        return candidates.ranking(cosines, topn, self._rows_of(terms))

    def most_similar_cosmul(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        among: Keys | None = None,
    ) -> Ranking:
        """Return the (word, score) pairs that are best by 3CosMul (Levy and Goldberg 2014), often for analogies.

        The arguments and errors are those of `most_similar`, but terms have no weights, and one must be positive.
        """
        check_at_least(0, "topn", topn)
        added = as_list(positive)
        subtracted = as_list(negative)
        if not added:
            raise ValueError("give at least one positive word or vector")
        queries = [unit(self._vector(term)) for term in added + subtracted]
        candidates = self._candidates(restrict_vocab, among)
        scores = candidates.cosmul_scores(queries[: len(added)], queries[len(added) :])
        return candidates.ranking(scores, topn, self._rows_of(added + subtracted))

    def most_similar_batch(
        self,
        keys: Iterable[Term],
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        among: Keys | None = None,
    ) -> list[Ranking]:
        """Return what `most_similar` gives for each word or vector in `keys`. This is faster than a loop.

        The other arguments and the errors are those of `most_similar`.
        """
        return list(self._rankings(as_list(keys), topn, self._candidates(restrict_vocab, among)))

    def _rankings(self, terms: Sequence[Term], topn: int, candidates: Candidates) -> Iterator[Ranking]:
        check_at_least(0, "topn", topn)
        step = max(_MIN_BATCH, _BATCH_SCORES // max(len(candidates.rows), self.vector_size))
        for start in range(0, len(terms), step):
            batch = terms[start : start + step]
            queries = unit(np.array([self._vector(term, normalize=False) for term in batch]))
            for cosines, term in zip(candidates.cosines(queries), batch, strict=True):
                yield candidates.ranking(cosines, topn, self._rows_of([term]))

    def similarity(self, w1: Term, w2: Term) -> float:
        """Return the cosine of two words or vectors. An unknown word raises KeyError."""
        return float(cosine(self._vector(w1, normalize=False), self._vector(w2, normalize=False)))

    def doesnt_match(self, words: Iterable[Key]) -> str:
        """Return the word that is furthest from the mean of all.

        Unknown words are left out, with a warning. Raises ValueError if none is left.
        """
        known = known_words(words, self)
        if not known:
            raise ValueError("none of the words is in the vocabulary; give a list of known words")
        _, furthest = by_centrality(known, unit(self[known]))[-1]
        return furthest
