"""A trained model: its vocabulary, both weight matrices and its history."""

import dataclasses
import math
import numbers
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import storage
from . import tree as trees
from .corpus import Corpus, Vocabulary, tokenizers
from .corpus.diagnosis import check_examples
from .corpus.encoded import as_source, encode_temporarily
from .export import exported
from .files import PathLike
from .options import Options, Reading, checked
from .prediction import Predictor, around_blank, context_of
from .vectors import Vectors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NO_TREE = np.zeros((0, 2), np.int64)


@dataclasses.dataclass(frozen=True)
class Epoch:
    """The record of one pass over the corpus."""

    epoch: int  # from 1
    loss: float  # the mean for one example
    words: int  # in the vocabulary, before subsampling
    seconds: float  # of training alone
    validation_loss: float | None = None


@dataclasses.dataclass(repr=False, eq=False)
class Model:
    """Made by `fastcbow.train` or `fastcbow.load`."""

    vocabulary: Vocabulary
    options: Options
    history: list[Epoch]
    _w_in: np.ndarray
    _w_out: np.ndarray  # a row for each column of W'
    _w_positions: np.ndarray  # a row for each place in the window, or none
    _tree: np.ndarray
    _tokenizer_name: str
    _tokenizer_function: Callable[[str], Any] | None = None
    _vectors: Vectors | None = None

    @property
    def input_weights(self) -> np.ndarray:
        """W, V x N."""
        return self._w_in

    @property
    def output_weights(self) -> np.ndarray:
        """W', N x V. Under hierarchical softmax it has a column for each of the V - 1 inner nodes."""
        return self._w_out.T

    @property
    def position_weights(self) -> np.ndarray | None:
        """P, with a row of N for each place in the window from left to right, if the model has it."""
        return self._w_positions if self.options.position_weights else None

    @property
    def vectors(self) -> Vectors:
        """The word vectors. Later training does not change them."""
        if self._vectors is None:
            matrix = exported(self._w_in, self._w_out, self.vocabulary, self.options)
            self._vectors = Vectors(self.vocabulary.words, matrix, self.vocabulary.counts)
        return self._vectors

    def fill(self, text: str | Sequence[str | int], topn: int | None = 10) -> list[tuple[str, float]]:
        """The likeliest words for the blank (two or more underscores), with their probabilities."""
        if topn is not None and not (isinstance(topn, numbers.Integral) and topn >= 0):
            raise ValueError(
                f"topn must be a whole number of at least 0, or None for all words, not {topn!r}"
            )
        before, after = around_blank(text, self._tokenize)
        predictor = Predictor(self)
        hidden = predictor.hidden(context_of(before, after, self.vocabulary, self.options.window))
        chances = np.exp(predictor.log_probabilities(hidden)[:, 0], dtype=np.float64)
        chances /= chances.sum()
        return [
            (self.vocabulary.words[k], float(chances[k])) for k in np.argsort(-chances, kind="stable")[:topn]
        ]

    def loss(self, source: Any, exact: bool = False, **options: Any) -> float:
        """The mean loss on some text, which may be any source that `train` takes.

        By default it is the loss of training, as in `history`. With `exact`, it is -log of the
        probability that `fill` gives each word, which compares across losses and takes longer.
        The options are `encoding`, `errors` and `workers`.
        """
        (given,) = checked({"progress": False, **options}, Reading)
        how = Reading(**given)
        tokens, word_of = self._held_out(source, how)
        if exact:
            return Predictor(self).mean_loss(tokens, word_of)
        from .engine import Engine  # loads Numba

        engine = Engine(self, how.threads, len(tokens))
        return engine.mean_loss(engine.text(tokens, word_of))

    def perplexity(self, source: Any, **options: Any) -> float:
        """The exact perplexity of the text's known words, each given its window."""
        return math.exp(self.loss(source, exact=True, **options))

    def plot_loss(self, path: PathLike | None = None) -> "Figure":
        """Draw the loss by epoch, and save the picture if there is a path."""
        from .vectors.plots import plot_loss

        return plot_loss(self.history, path)

    def save(self, path: PathLike) -> None:
        """Keep everything in one safetensors file, which `fastcbow.load` opens."""
        header, tensors = stored_parts(self)
        if self.options.export != "input" or self.options.spelling:
            tensors["vectors"] = self.vectors.vectors
        storage.write(path, "model", header, tensors)

    def __repr__(self) -> str:
        last = f", mean loss {self.history[-1].loss:.4g}" if self.history else ""
        return (
            f"<Model: {len(self.vocabulary):,} words of size {self.options.vector_size}, "
            f"loss={self.options.loss!r}, {len(self.history)} epoch(s){last}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        # A lambda would not pickle. As in a saved model, the function stays behind.
        return {**self.__dict__, "_tokenizer_function": None, "_vectors": None}

    @property
    def _matrices(self) -> list[np.ndarray]:
        """All that training changes."""
        return [self._w_in, self._w_out, self._w_positions]

    @_matrices.setter
    def _matrices(self, matrices: list[np.ndarray]) -> None:
        self._w_in, self._w_out, self._w_positions = matrices
        self._vectors = None

    def _tokenizer(self) -> Any:
        """As the `tokenizer` option takes it."""
        if self._tokenizer_function is not None or self._tokenizer_name != "function":
            return self._tokenizer_function or self._tokenizer_name

        def missing(_: str) -> None:
            raise ValueError(
                "this model was trained with a tokenizer function, which is not stored; give it again with "
                "fastcbow.load(path, tokenizer=...), or pass tokens in place of text"
            )

        return missing

    def _tokenize(self, line: str) -> Any:
        tokenizer = self._tokenizer()
        return (tokenizer if callable(tokenizer) else tokenizers.BUILT_IN[tokenizer])(line)

    def _held_out(
        self, source: Any, how: Reading, scratch: PathLike | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Some text's token ids, and each id's word in this model."""
        corpus = as_source(source)
        if not isinstance(corpus, Corpus):
            corpus = encode_temporarily(
                scratch, corpus, dataclasses.replace(how, tokenizer=self._tokenizer())
            )
        corpus._check()
        word_of = corpus._words_in(self.vocabulary)
        check_examples(corpus._tokens, word_of < len(self.vocabulary), "the held-out text")
        return corpus._tokens, word_of


def stored_parts(model: Model) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    header = {
        "options": dataclasses.asdict(model.options),
        "tokenizer": tokenizers.describe(model._tokenizer_name),
    }
    history = [
        [np.nan if value is None else value for value in dataclasses.astuple(e)] for e in model.history
    ]
    tensors = {
        **storage.word_tensors(model.vocabulary.words),
        "counts": model.vocabulary.counts,
        "input_weights": model._w_in,
        "output_weights": model._w_out,
        "history": np.array(history, np.float64).reshape(-1, 5),
    }
    if model.options.loss == "hierarchical":
        tensors["tree"] = model._tree
    if model.options.position_weights:
        tensors["position_weights"] = model._w_positions
    return header, tensors


def from_stored(stored: storage.Stored) -> Model:
    (given,) = checked(stored.header["options"], Options)
    options, vocabulary = Options(**given), Vocabulary(stored.words(), stored.tensor("counts"))
    history = [
        Epoch(int(epoch), loss, int(words), seconds, None if math.isnan(validation) else validation)
        for epoch, loss, words, seconds, validation in stored.tensor("history").tolist()
    ]
    w_in, w_out = stored.tensor("input_weights"), stored.tensor("output_weights")
    has_tree, words = options.loss == "hierarchical", len(vocabulary)
    tree = stored.tensor("tree") if has_tree else NO_TREE
    positions = stored.tensor("position_weights") if options.position_weights else w_in[:0].copy()
    if (
        (w_in.shape, w_out.shape) != ((words, options.vector_size), (words - has_tree, options.vector_size))
        or positions.shape != (sum(options.window) * options.position_weights, options.vector_size)
        or vocabulary.counts.shape != (words,)
        or (has_tree and not trees.is_tree(tree, words))
    ):
        raise ValueError(f"{stored.path} is damaged: its parts do not fit each other")
    tokenizer = tokenizers.stored_name(stored.header["tokenizer"], stored.path)
    vectors = (
        Vectors(vocabulary.words, stored.tensor("vectors"), vocabulary.counts)
        if "vectors" in stored
        else None
    )
    return Model(vocabulary, options, history, w_in, w_out, positions, tree, tokenizer, None, vectors)


def load(path: PathLike, tokenizer: Callable[[str], Any] | None = None) -> Model:
    """Open a saved model, or the model in a checkpoint file. Pass `tokenizer` if it was a function."""
    if tokenizer is not None and not callable(tokenizer):
        raise TypeError("tokenizer must be a function; a model stores which built-in one it uses")
    model = from_stored(storage.Stored(path, "model", "checkpoint"))
    model._tokenizer_function = tokenizer
    return model
