"""`Vectors`, with its files, its evaluation, its alignment and its pictures. `queries` has its other methods."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastcbow.system.files import PathLike, shown

from . import saving
from .alignment import rotation, word_pairs
from .formats.rows import Contents, ReadOptions
from .gensim_names import AdvisingType, missing_attribute
from .geometry import unit
from .queries import WordQueries, check_at_least
from .words import Key, Keys, as_list, as_word

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .evaluation.scoring import Score


class Vectors(WordQueries, metaclass=AdvisingType):
    """A float32 vector for each word.

    words: strings or integer ids, each once. An id is the word that spells it, never a row number.
    vectors: a row for each word. A C-contiguous float32 array is used as it is, not copied.
    counts: how often each word occurred, if that is known.

    These are kept as `index_to_key`, `vectors` and `counts`. Raises ValueError if a word is given twice, or if
    the shapes do not match.
    """

    def __repr__(self) -> str:
        first = [f"{word!r:.30}" for word in self.index_to_key[:3]]
        if len(self) > len(first):
            first.append("...")
        return f"<Vectors: {len(self):,} words of size {self.vector_size} [{', '.join(first)}]>"

    if not TYPE_CHECKING:  # so that type checkers still find misspelt names

        def __getattr__(self, name: str) -> Any:
            raise missing_attribute(name)

    def __reduce__(self) -> tuple[Any, ...]:
        state = None if self._subwords is None else {"_subwords": self._subwords}
        return type(self), (self.index_to_key, self._matrix, self.counts), state

    def aligned_to(
        self,
        other: "Vectors",
        pairs: Mapping[Any, Keys] | Iterable[Key | Sequence[Key]] | None = None,
        *,
        words: Keys | None = None,
    ) -> "Vectors":
        """Return these vectors rotated onto `other` (orthogonal Procrustes). Their lengths and cosines stay.

        other: vectors of the same size, such as those of another training.
        pairs: a mapping, or a list of pairs, from this side's words to the other's, such as translations.
        words: words that mean the same on both sides. With neither, all shared words are used.

        Raises ValueError if the sizes differ, or if no word or pair is known on both sides.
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
        counts = None if self.counts is None else self.counts.copy()
        return Vectors(self.index_to_key, matrix, counts)

    def evaluate(
        self,
        path: PathLike,
        *,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        encoding: str = "utf-8",
        infer: bool = False,
    ) -> "Score":
        """Score the vectors on a file of analogies, or of rated word pairs.

        path: a file or URL. A line is four words (a is to b as c is to d), or two words and a rating.
        restrict_vocab: only this many of the first words count as known.
        case_insensitive: the first of a word's spellings stands for all.
        encoding: that of the file.
        infer: unknown words get vectors from their spelling, so that the whole set is scored.

        Returns a `Score`, whose `value` is the accuracy or Spearman's correlation on the questions whose words
        are all known. Raises ValueError for a line that does not fit.
        """
        from .evaluation.scoring import Evaluator
        from .evaluation.sets import read_set

        check_at_least(1, "restrict_vocab", restrict_vocab)
        dataset = read_set(path, encoding)
        words = self.index_to_key[:restrict_vocab]
        evaluator = Evaluator(words, self._matrix, self._norms(), case_insensitive)
        return evaluator.score(Path(shown(path)).name, dataset, self.infer if infer else None)

    def plot(
        self, words: Keys, path: PathLike | None = None, *, topn: int = 8, font: PathLike | None = None
    ) -> "Figure":
        """Draw a map of some words and their neighbours, and return matplotlib's figure.

        words: the words, each of which gets a colour.
        path: where to save the picture, as .png, .svg, .pdf, .jpg or .webp.
        topn: how many neighbours of each word to draw.
        font: a family or a file, for scripts that the usual font lacks.

        Raises KeyError for an unknown word, ValueError for over 1,000 words, and ImportError without matplotlib.
        """
        from fastcbow.plots import MAX_LABELS, plot_words

        chosen = dict.fromkeys(map(as_word, as_list(words)))
        groups = {word: group for group, word in enumerate(chosen)}
        if not groups:
            raise ValueError("give at least one word to draw")
        if min(len(groups) * (topn + 1), len(self)) > MAX_LABELS:
            raise ValueError(
                f"a map holds up to {MAX_LABELS:,} words; choose fewer, or a lower topn (--topn)"
            )
        neighbours = [
            (-cosine, group, word)
            for group, ranking in enumerate(self.most_similar_batch(chosen, topn))
            for word, cosine in ranking
        ]
        for _, group, word in sorted(neighbours):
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
        """Read vectors from a file. No code from the file is run.

        It may be word2vec's text or binary, GloVe's text, fastText's .vec or .bin, a .csv, .tsv or .parquet table,
        a file that gensim 4 saved, or a model that fastcbow saved.

        path: a file, a URL, or "-" for standard input. An extension like ".gz" means that it is compressed.
        binary: whether a word2vec file is binary. By default it is if its name ends in ".bin".
        limit: read only this many of the first words.
        encoding, errors: how to decode the words, as in `open`.

        Raises ValueError, with the place and the cure, for a file that is damaged or of another kind.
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
        """Write the vectors, whole or not at all, in the format that the file's extension names.

        path: ".csv", ".tsv" and ".parquet" give a table, which holds any key. ".bin" gives word2vec's binary, and
            most others its text. A further ".gz", ".bz2", ".xz" or ".zst" compresses.
        binary: whether to write word2vec's binary, under a name that does not say so.
        write_header: without the header, word2vec's text is GloVe's.

        Raises ValueError for a value that is not finite, or for a word with white space outside a table.
        """
        saving.write_vectors(path, self.index_to_key, self._matrix, binary=binary, header=write_header)

    def save_table(self, path: PathLike) -> None:
        """Write a table with a row for each key: Parquet or TSV if the name says so, and otherwise CSV."""
        saving.write_table(path, self.index_to_key, self._matrix)

    def save_vocabulary(self, path: PathLike) -> None:
        """Write a line `word count` for each word, like word2vec's -save-vocab. Raises ValueError without counts."""
        saving.write_vocabulary(path, self.index_to_key, self.counts)

    def save_projector(self, path: PathLike, metadata_path: PathLike) -> None:
        """Write the TSV files of TensorBoard's projector: the numbers to `path`, the words to `metadata_path`."""
        saving.write_projector(path, metadata_path, self.index_to_key, self._matrix)

    def save_neighbours(
        self, path: PathLike, topn: int = 10, *, restrict_vocab: int | None = None, among: Keys | None = None
    ) -> None:
        """Write every word's nearest words, in bounded memory, as a table of word, rank, neighbour and cosine.

        path: the table is CSV, or TSV if the name ends in ".tsv".
        topn, restrict_vocab, among: as in `most_similar`.
        """
        rankings = self._rankings(self.index_to_key, topn, self._candidates(restrict_vocab, among))
        saving.write_neighbours(path, self.index_to_key, rankings)

    def to_gensim(self) -> Any:
        """Return a copy as gensim's own `KeyedVectors`. Raises ImportError where gensim is not installed."""
        try:
            from gensim.models import KeyedVectors
        except ImportError as error:
            raise ImportError(
                "to_gensim needs gensim: pip install gensim. Without it, "
                "fastcbow.gensim.KeyedVectors.from_vectors(vectors) has the same methods"
            ) from error
        keyed = KeyedVectors(self.vector_size)
        keyed.index_to_key = list(self.index_to_key)
        keyed.key_to_index = dict(self.key_to_index)
        keyed.vectors = self._matrix.copy()
        keyed.next_index = len(self)
        if self.counts is not None:
            keyed.expandos["count"] = self.counts.copy()
        return keyed

    @classmethod
    def from_gensim(cls, keyed: Any) -> "Vectors":
        """Return a copy of a `KeyedVectors`, or of a model's `wv`, from gensim or from `fastcbow.gensim`."""
        from .formats.gensim_vectors import contents_of

        return cls._from_contents(contents_of(vars(getattr(keyed, "wv", keyed))))
