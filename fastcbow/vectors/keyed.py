"""Words with their vectors, and the questions that can be asked of them."""

import functools
import operator
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcbow.system.files import PathLike, shown

from . import saving
from .alignment import rotation, word_pairs
from .formats.rows import Contents, ReadOptions
from .gensim_names import AdvisingType, missing_attribute
from .geometry import Candidates, Ranking, by_centrality, cosine, divisors, lengths, unit, weighted_mean
from .subwords import Subwords
from .words import Key, Keys, UnknownWord, as_list, as_word, is_vector, known_words, row_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .evaluation.scoring import Score
    from .inference import NgramIndex

Term = Key | np.ndarray
Terms = Term | Iterable[Term | tuple[Term, float]] | None

# A batch of queries is scored at once: about this many scores, but enough queries to keep BLAS busy.
_BATCH_SCORES, _MIN_BATCH = 1 << 23, 16


def _weighted(terms: Terms, sign: float) -> list[tuple[Term, float]]:
    pairs = (t if isinstance(t, tuple | list) and len(t) == 2 else (t, sign) for t in as_list(terms))
    return [(term, weight) for group, weight in pairs for term in as_list(group)]


def _at_least(minimum: int, name: str, value: int | None) -> None:
    if value is not None and operator.index(value) < minimum:
        raise ValueError(f"{name} must be {minimum} or more, not {value}")


class Vectors(metaclass=AdvisingType):
    """A float32 vector for each word.

    words: strings or integer ids, each once.
    vectors: a row for each word. A C-contiguous float32 array is used as it is, not copied.
    counts: how often each word occurred, if that is known.
    """

    _subwords: Subwords | None = None  # those of the fastText model that the vectors came from

    def __init__(self, words: Sequence[Key], vectors: np.ndarray, counts: np.ndarray | None = None) -> None:
        self.index_to_key = [word if type(word) is str else as_word(word) for word in words]
        self.vectors = vectors
        self.counts = None if counts is None else np.asarray(counts, np.int64)
        if self.counts is not None and self.counts.shape != (len(self),):
            raise ValueError(
                f"{len(self):,} words need a count each, not an array of shape {self.counts.shape}"
            )
        if len(set(self.index_to_key)) < len(self):
            word, _ = Counter(self.index_to_key).most_common(1)[0]
            raise ValueError(f"the word {word!r} is given twice or more; keep one")

    @property
    def vectors(self) -> np.ndarray:
        """The V x N matrix itself."""
        self._cached_norms: np.ndarray | None = None  # the caller may be about to change it
        return self._matrix

    @vectors.setter
    def vectors(self, vectors: np.ndarray) -> None:
        matrix = np.ascontiguousarray(vectors, np.float32)
        if matrix.ndim != 2 or len(matrix) != len(self) or not matrix.shape[1]:
            raise ValueError(f"{len(self):,} words need a row each, not an array of shape {matrix.shape}")
        self._matrix, self._cached_norms = matrix, None

    @property
    def vector_size(self) -> int:
        return self._matrix.shape[1]

    @functools.cached_property
    def key_to_index(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.index_to_key)}

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, Key) and row_of(str(key), self.key_to_index) is not None

    def __getitem__(self, keys: Keys) -> np.ndarray:
        """A copy of a word's vector, or a matrix with those of several words."""
        if isinstance(keys, Iterable) and not isinstance(keys, str):
            return self._matrix[[self._row(key) for key in keys]]
        return self._matrix[self._row(keys)].copy()

    def __repr__(self) -> str:
        first = [f"{word!r:.30}" for word in self.index_to_key[:3]] + ["..."] * (len(self) > 3)
        return f"<Vectors: {len(self):,} words of size {self.vector_size} [{', '.join(first)}]>"

    if not TYPE_CHECKING:  # so that type checkers still find misspelt names

        def __getattr__(self, name: str) -> Any:
            raise missing_attribute(name)

    def __reduce__(self) -> tuple[Any, ...]:
        state = None if self._subwords is None else {"_subwords": self._subwords}
        return type(self), (self.index_to_key, self._matrix, self.counts), state

    def _row(self, key: object) -> int:
        row = row_of(as_word(key), self.key_to_index)
        if row is None:
            raise UnknownWord(str(key), self.index_to_key)
        return row

    def _norms(self) -> np.ndarray:
        norms = self._cached_norms
        if norms is None:
            norms = divisors(lengths(self._matrix))
            if not np.isfinite(norms).all():
                word = self.index_to_key[np.isfinite(norms).argmin()]
                raise ValueError(f"the vector of {word!r} is not finite; correct or remove it")
            self._cached_norms = norms
        return norms

    def _vector(self, term: Term, normalize: bool = True) -> np.ndarray:
        """A word's vector, of length 1 if so asked. An array stays as it is."""
        if not isinstance(term, np.ndarray):
            return unit(self._matrix[self._row(term)]) if normalize else self._matrix[self._row(term)]
        if not is_vector(term) or len(term) != self.vector_size or not np.isfinite(term).all():
            raise ValueError(
                f"a vector must be {self.vector_size} finite numbers, as floats (integers are ids); "
                f"this is {term.dtype} of the shape {term.shape}"
            )
        return term.astype(np.float32, copy=False)

    def _candidates(self, restrict_vocab: int | None, among: Keys | None) -> Candidates:
        _at_least(1, "restrict_vocab", restrict_vocab)
        searched = range(len(self))[:restrict_vocab]
        if among is None:
            return Candidates(self.index_to_key, self._matrix, self._norms(), searched)
        rows = np.unique(np.fromiter(map(self._row, known_words(among, self, stacklevel=4)), np.int64))
        return Candidates(self.index_to_key, self._matrix, self._norms(), rows[rows < len(searched)])

    def _rows_of(self, terms: Iterable[Term]) -> set[int]:
        """Return the rows of those terms that are words."""
        return {self._row(term) for term in terms if not isinstance(term, np.ndarray)}

    def infer(self, words: Keys) -> np.ndarray:
        """A vector for any word: its own if it has one, else one from its spelling. A list gives a matrix.

        A word that shares no part of its spelling with a known word gets zeros, and a warning.
        """
        asked = list(map(as_word, as_list(words)))
        is_known = np.array([word in self for word in asked], bool)
        matrix = np.empty((len(asked), self.vector_size), np.float32)
        matrix[is_known] = self[compress(asked, is_known)]
        if unknown := list(compress(asked, ~is_known)):
            guesses = self._guess(unknown)
            matrix[~is_known] = guesses
            if zeros := [unknown[k] for k in np.flatnonzero(~guesses.any(axis=1))]:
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
        """The weighted mean of words and vectors.

        weights: one for each of `keys`, or all 1.
        pre_normalize, post_normalize: scale each word's vector, and the mean, to length 1.
        ignore_missing: leave unknown words out, which gives zeros if all are. Else they raise KeyError.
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
        """The (word, cosine) pairs nearest to the positive terms minus the negative ones, best first.

        positive, negative: words, vectors, or (term, weight) pairs. These words are left out of the answer.
        topn: how many to give. None gives an array of every row's cosine, with -inf outside `among`.
        restrict_vocab: search only this many of the first words.
        among: search only these words. Unknown ones are left out, with a warning.
        """
        _at_least(0, "topn", topn)
        weighted = _weighted(positive, 1) + _weighted(negative, -1)
        terms, weights = [term for term, _ in weighted], [weight for _, weight in weighted]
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
        """Like `most_similar`, but by 3CosMul (Levy and Goldberg 2014), and without weights."""
        _at_least(0, "topn", topn)
        added, subtracted = as_list(positive), as_list(negative)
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
        """`most_similar` for each word or vector in `keys`: faster than a loop, and in bounded memory."""
        return list(self._rankings(as_list(keys), topn, self._candidates(restrict_vocab, among)))

    def _rankings(self, terms: Sequence[Term], topn: int, candidates: Candidates) -> Iterator[Ranking]:
        _at_least(0, "topn", topn)
        step = max(_MIN_BATCH, _BATCH_SCORES // max(len(candidates.rows), self.vector_size))
        for start in range(0, len(terms), step):
            batch = terms[start : start + step]
            queries = unit(np.array([self._vector(term, normalize=False) for term in batch]))
            for cosines, term in zip(candidates.cosines(queries), batch, strict=True):
                yield candidates.ranking(cosines, topn, self._rows_of([term]))

    def similarity(self, w1: Term, w2: Term) -> float:
        """The cosine of two words or vectors."""
        return float(cosine(self._vector(w1, normalize=False), self._vector(w2, normalize=False)))

    def doesnt_match(self, words: Iterable[Key]) -> str:
        """The word furthest from the mean of all. Unknown words are left out, with a warning."""
        known = known_words(words, self)
        if not known:
            raise ValueError("none of the words is in the vocabulary; give a list of known words")
        _, furthest = by_centrality(known, unit(self[known]))[-1]
        return furthest

    def aligned_to(
        self,
        other: "Vectors",
        pairs: Mapping[Any, Keys] | Iterable[Key | Sequence[Key]] | None = None,
        *,
        words: Keys | None = None,
    ) -> "Vectors":
        """New vectors, rotated onto `other` by orthogonal Procrustes. Their lengths and cosines stay.

        pairs: a mapping, or a list of pairs, from this side's words to the other's, such as translations.
        words: words that mean the same on both sides. With neither, all shared words are used.
        """
        if not isinstance(other, Vectors):
            raise TypeError(
                f"other must be Vectors, not {type(other).__name__}; pass model.vectors, Vectors.load(path) or "
                "Vectors.from_gensim(keyed)"
            )
        for side in self, other:
            Vectors._norms(side)  # refuses values that are not finite
        if pairs is None and words is None:
            words = [word for word in self if word in other]
        matrix = self._matrix @ rotation(self, other, word_pairs(pairs) + word_pairs(words))
        return Vectors(self.index_to_key, matrix, None if self.counts is None else self.counts.copy())

    def evaluate(
        self,
        path: PathLike,
        *,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        encoding: str = "utf-8",
        infer: bool = False,
    ) -> "Score":
        """The accuracy on a file of analogies, or Spearman's correlation on a file of rated word pairs.

        restrict_vocab: only this many of the first words count as known.
        case_insensitive: the first of a word's spellings stands for all.
        encoding: that of the file.
        infer: unknown words get vectors from their spelling, so that the whole set is scored.
        """
        from .evaluation.scoring import Evaluator
        from .evaluation.sets import read_set

        _at_least(1, "restrict_vocab", restrict_vocab)
        dataset, words = read_set(path, encoding), self.index_to_key[:restrict_vocab]
        evaluator = Evaluator(words, self._matrix, self._norms(), case_insensitive)
        return evaluator.score(Path(shown(path)).name, dataset, self.infer if infer else None)

    def plot(
        self, words: Keys, path: PathLike | None = None, *, topn: int = 8, font: PathLike | None = None
    ) -> "Figure":
        """A 2-D map of the words and `topn` neighbours of each, saved to `path`. `font` is a family or a file."""
        from fastcbow.plots import MAX_LABELS, plot_words

        groups = {word: group for group, word in enumerate(dict.fromkeys(map(as_word, as_list(words))))}
        if not groups:
            raise ValueError("give at least one word to draw")
        if min(len(groups) * (topn + 1), len(self)) > MAX_LABELS:
            raise ValueError(
                f"a map holds up to {MAX_LABELS:,} words; choose fewer, or a lower topn (--topn)"
            )
        rankings = enumerate(self.most_similar_batch(groups, topn))
        for _, group, word in sorted((-cos, k, word) for k, ranking in rankings for word, cos in ranking):
            groups.setdefault(word, group)  # a neighbour joins its nearest chosen word
        return plot_words(groups, unit(self[groups]), path, font)

    @classmethod
    def load(
        cls,
        path: PathLike,
        binary: bool | None = None,
        limit: int | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> "Vectors":
        """Read word2vec text or binary, fastText's .vec, GloVe text, or the vectors of a saved model.

        path: a file, a URL or "-". An ending like ".gz" means that it is compressed.
        binary: by default, whether the name ends in ".bin".
        limit: read only this many rows.
        encoding, errors: of the words, as in `open`.
        """
        from .loading import read_vectors

        options = ReadOptions(binary=binary, limit=limit, encoding=encoding, errors=errors)
        return cls._from_contents(read_vectors(path, options))

    @classmethod
    def _from_contents(cls, contents: Contents) -> "Vectors":
        vectors = cls(contents.words, contents.matrix, contents.counts)
        vectors._subwords = contents.subwords
        return vectors

    def save(self, path: PathLike, binary: bool | None = None, *, write_header: bool = True) -> None:
        """Write a word2vec file, compressed if `path` ends in ".gz" or the like.

        binary: by default, whether the name ends in ".bin".
        write_header: text without the header is GloVe's format.
        """
        saving.write_vectors(path, self.index_to_key, self._matrix, binary=binary, header=write_header)

    def save_table(self, path: PathLike) -> None:
        """Write a table with a row for each key: Parquet or TSV if the name says so, and otherwise CSV."""
        saving.write_table(path, self.index_to_key, self._matrix)

    def save_vocabulary(self, path: PathLike) -> None:
        """Write a line `word count` for each word, like the original tool's -save-vocab."""
        saving.write_vocabulary(path, self.index_to_key, self.counts)

    def save_projector(self, path: PathLike, metadata_path: PathLike) -> None:
        """Write the two TSV files of TensorBoard's projector: the numbers, and the words."""
        saving.write_projector(path, metadata_path, self.index_to_key, self._matrix)

    def save_neighbours(
        self, path: PathLike, topn: int = 10, *, restrict_vocab: int | None = None, among: Keys | None = None
    ) -> None:
        """Write `most_similar` of every word as a table of word, rank, neighbour and cosine, in bounded memory.

        It is CSV, or TSV if `path` ends in ".tsv".
        """
        rankings = self._rankings(self.index_to_key, topn, self._candidates(restrict_vocab, among))
        saving.write_neighbours(path, self.index_to_key, rankings)

    def to_gensim(self) -> Any:
        """A copy, as gensim's KeyedVectors."""
        try:
            from gensim.models import KeyedVectors
        except ImportError as error:
            raise ImportError("to_gensim needs gensim: pip install gensim") from error
        keyed = KeyedVectors(self.vector_size)
        keyed.index_to_key, keyed.key_to_index = list(self.index_to_key), dict(self.key_to_index)
        keyed.vectors, keyed.next_index = self._matrix.copy(), len(self)
        if self.counts is not None:
            keyed.expandos["count"] = self.counts.copy()
        return keyed

    @classmethod
    def from_gensim(cls, keyed: Any) -> "Vectors":
        """A copy of gensim's KeyedVectors, or of those in a gensim model."""
        from .formats.gensim_vectors import contents_of

        return cls._from_contents(contents_of(vars(getattr(keyed, "wv", keyed))))
