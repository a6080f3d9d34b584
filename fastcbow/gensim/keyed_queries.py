"""The queries of gensim's `KeyedVectors`, answered by the code that also serves `Vectors`."""

import logging
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from fastcbow.vectors.geometry import Candidates, by_centrality, cosine, lengths, unit, weighted_mean
from fastcbow.vectors.transport import movers_distance

from .keyed_rows import KeyedRows

logger = logging.getLogger("gensim.models.keyedvectors")


class KeyedQueries(KeyedRows):
    """Similarities and rankings of keys. A *term* is a key, or a vector as a NumPy array.

    An unknown key raises KeyError, unless a method says that it is left out.
    """

    def _as_list(self, terms: Any) -> list[Any]:
        """Return None, one term or a collection of terms as a list."""
        if terms is None:
            return []
        is_one = terms.ndim == 1 and terms.dtype.kind in "fiu" if isinstance(terms, np.ndarray) else False
        return [terms] if is_one or self._is_one_key(terms) else list(terms)

    def _is_term(self, given: Any) -> bool:
        return isinstance(given, np.ndarray) or self._is_one_key(given)

    def _vector_of(self, term: Any, norm: bool = False) -> np.ndarray:
        """Return a key's vector, scaled to length 1 if `norm`. An array is returned as it is."""
        if isinstance(term, np.ndarray):
            return term
        if term not in self:
            raise KeyError(f"Key '{term}' not present in vocabulary")
        return self.get_vector(term, norm=norm)

    def _rows_of(self, terms: Iterable[Any]) -> set[int]:
        return {self.get_index(term, -1) for term in terms if not isinstance(term, np.ndarray)}

    def _candidates(self, start: int = 0, stop: int | None = None) -> Candidates:
        rows = range(len(self.vectors))[start : stop or None]
        return Candidates(self.index_to_key, self.vectors, self._filled_norms(), rows)

    def get_mean_vector(
        self,
        keys: Iterable[Any],
        weights: Iterable[float] | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """Return the weighted mean of several terms.

        weights: one for each term. By default all are 1.
        pre_normalize: scale each key's vector to length 1 first.
        post_normalize: scale the mean to length 1.
        ignore_missing: leave unknown keys out. If all are unknown, the mean is zeros.

        Raises ValueError if there is no term, or if the weights are too few or too many.
        """
        terms = list(keys)
        if not terms:
            raise ValueError("give at least one key or vector")
        factors = [1.0] * len(terms) if weights is None else list(weights)
        if len(factors) != len(terms):
            raise ValueError(f"{len(terms)} keys need as many weights, not {len(factors)}")
        vectors = []
        used_factors = []
        for term, factor in zip(terms, factors, strict=True):
            if not ignore_missing or isinstance(term, np.ndarray) or term in self:
                vectors.append(self._vector_of(term, pre_normalize))
                used_factors.append(factor)
        mean = weighted_mean(vectors, used_factors, self.vector_size)
        return unit(mean) if post_normalize else mean

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Any:
        """Return the (key, cosine) pairs nearest to the positive terms minus the negative ones, best first.

        positive, negative: a term, or a list of terms or of (term, weight) pairs. The weights are otherwise
            1 and -1. These keys are left out of the answer.
        topn: how many pairs to return. None returns an array with the cosine of every searched row.
        clip_start, clip_end: search only the rows from the one up to the other.
        restrict_vocab: search only this many of the first rows. It overrides the two above.
        indexer: an approximate index, whose `most_similar(vector, topn)` answers instead.
        """
        if topn is not None and topn < 1:
            return []
        terms = []
        weights = []
        for given, sign in (positive, 1.0), (negative, -1.0):
            for entry in self._as_list(given):
                term, weight = (entry, sign) if self._is_term(entry) else entry
                terms.append(term)
                weights.append(weight)
        query = self.get_mean_vector(terms, weights, post_normalize=True, ignore_missing=False)
        if indexer is not None and topn is not None:
            return indexer.most_similar(query, topn)
        if restrict_vocab:
            clip_start = 0
            clip_end = restrict_vocab
        candidates = self._candidates(clip_start, clip_end)
        cosines = candidates.cosines(query)
        return cosines if topn is None else candidates.ranking(cosines, int(topn), self._rows_of(terms))

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """Rank keys as `most_similar` does, but by 3CosMul (Levy and Goldberg 2014) and without weights.

        Raises ValueError if there is no positive term.
        """
        if topn is not None and topn < 1:
            return []
        added = self._as_list(positive)
        subtracted = self._as_list(negative)
        if not added:
            raise ValueError("give at least one positive key or vector")
        candidates = self._candidates(stop=restrict_vocab)
        scores = candidates.cosmul_scores(
            positive=[self._vector_of(term, norm=True) for term in added],
            negative=[self._vector_of(term, norm=True) for term in subtracted],
        )
        if topn is None:
            return scores
        return candidates.ranking(scores, int(topn), self._rows_of(added + subtracted))

    def similar_by_key(self, key: Hashable, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        """Return `most_similar` for one key."""
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Hashable, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """The older name of `similar_by_key`."""
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(self, vector: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        """Return `most_similar` for one vector."""
        return self.most_similar([np.asarray(vector)], topn=topn, restrict_vocab=restrict_vocab)

    def most_similar_to_given(self, key1: Hashable, keys_list: Sequence[Any]) -> Any:
        """Return the key of `keys_list` that is most similar to `key1`."""
        return max(keys_list, key=lambda key: float(self.similarity(key1, key)))

    def similarity(self, w1: Hashable, w2: Hashable) -> np.floating:
        """Return the cosine of two keys."""
        return cosine(self.get_vector(w1), self.get_vector(w2))

    def n_similarity(self, ws1: Sequence[Any], ws2: Sequence[Any]) -> np.floating:
        """Return the cosine of the mean vectors of two lists of keys. Unknown keys are left out.

        Raises ZeroDivisionError, as gensim does, if a list is empty.
        """
        if 0 in (len(ws1), len(ws2)):
            raise ZeroDivisionError("each of the two lists needs at least one key")
        first = self.get_mean_vector(ws1, pre_normalize=False)
        second = self.get_mean_vector(ws2, pre_normalize=False)
        return cosine(first, second)

    def relative_cosine_similarity(self, wa: Hashable, wb: Hashable, topn: int = 10) -> float:
        """Return the cosine of two keys over the sum of the cosines of `wa` with its `topn` nearest keys.

        Above 0.1, with `topn=10`, the two are likely to be synonyms (Leeuwenberg et al. 2016).
        Raises ValueError if `wa` has no neighbour.
        """
        neighbours = self.similar_by_key(wa, topn)
        if not neighbours:
            raise ValueError(f"{wa!r} has no neighbours to compare with")
        return float(self.similarity(wa, wb)) / sum(score for _, score in neighbours)

    def similarity_unseen_docs(self, *arguments: Any, **options: Any) -> None:
        """Raise NotImplementedError, as gensim does: vectors alone cannot embed a document."""
        raise NotImplementedError('to compare new documents, train with preset="documents" and call embed')

    @staticmethod
    def cosine_similarities(vector_1: np.ndarray, vectors_all: np.ndarray) -> np.ndarray:
        """Return the cosine of one vector with each row of a matrix."""
        matrix = np.asarray(vectors_all)
        candidates = Candidates((), matrix, lengths(matrix), range(len(matrix)))
        return candidates.cosines(unit(np.asarray(vector_1)))

    def distance(self, w1: Hashable, w2: Hashable) -> np.floating:
        """Return 1 minus the cosine of two keys."""
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Any, other_words: Iterable[Any] | None = ()) -> np.ndarray:
        """Return 1 minus the cosine of a term with each of `other_words`, or by default with every key."""
        is_key = self._is_one_key(word_or_vector)
        vector = self.get_vector(word_or_vector) if is_key else np.asarray(word_or_vector)
        rows = [] if other_words is None else [self.get_index(key) for key in other_words]
        if rows:
            return 1 - self.cosine_similarities(vector, self.vectors[rows])
        return 1 - self._candidates().cosines(unit(vector))

    def closer_than(self, key1: Hashable, key2: Hashable) -> list[Any]:
        """Return the keys that are nearer to `key1` than `key2` is, in the order of their rows."""
        own_row = self.get_index(key1)
        distances = self.distances(key1)
        nearer = np.flatnonzero(distances < distances[self.get_index(key2)])
        return [self.index_to_key[row] for row in nearer if row != own_row]

    def words_closer_than(self, word1: Hashable, word2: Hashable) -> list[Any]:
        """The older name of `closer_than`."""
        return self.closer_than(word1, word2)

    def rank(self, key1: Hashable, key2: Hashable) -> int:
        """Return the place of `key2` among the neighbours of `key1`. The nearest has place 1."""
        return len(self.closer_than(key1, key2)) + 1

    def rank_by_centrality(self, words: Iterable[Any], use_norm: bool = True) -> list[tuple[Any, Any]]:
        """Return (similarity, key) pairs, starting with the key that is nearest to the mean of all.

        use_norm: scale the vectors to length 1 first.

        Unknown keys are left out. Raises ValueError if none is left.
        """
        asked = list(words)
        known = [key for key in asked if key in self]
        if len(known) < len(asked):
            logger.warning("left out the keys that have no vector: %s", set(asked).difference(known))
        if not known:
            raise ValueError("none of these keys has a vector")
        return by_centrality(known, np.array([self.get_vector(key, norm=use_norm) for key in known]))

    def doesnt_match(self, words: Iterable[Any]) -> Any:
        """Return the key that is furthest from the mean of all. See `rank_by_centrality`."""
        _, furthest = self.rank_by_centrality(words)[-1]
        return furthest

    def wmdistance(self, document1: Iterable[Any], document2: Iterable[Any], norm: bool = True) -> float:
        """Return the Word Mover's Distance (Kusner et al. 2015) between two lists of words.

        norm: scale the vectors to length 1 first.

        Unknown words are left out. If a document has no known word, the distance is infinite.
        """
        first = Counter(word for word in document1 if word in self)
        second = Counter(word for word in document2 if word in self)
        if not first or not second:
            logger.warning("a document has no word of the vocabulary, so the distance is infinite")
            return math.inf
        return movers_distance(
            sources=np.array([self.get_vector(word, norm=norm) for word in first]),
            source_counts=np.array(list(first.values())),
            targets=np.array([self.get_vector(word, norm=norm) for word in second]),
            target_counts=np.array(list(second.values())),
        )
