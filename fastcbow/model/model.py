"""A trained model: its words, its network, how it splits text, and its history."""

import copy
import dataclasses
import math
import numbers
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from fastcbow.corpus import Corpus, Vocabulary
from fastcbow.corpus.diagnosis import check_examples
from fastcbow.corpus.encoded import as_source, check_tokens, encode_temporarily, fitted, indexed
from fastcbow.corpus.sources import Source, SourceLike
from fastcbow.corpus.sources.iterables import IterableSource
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.corpus.vocabulary import Indexed
from fastcbow.network import Network
from fastcbow.network.export import exported, is_input
from fastcbow.network.prediction import Predictor
from fastcbow.network.stored import stored_network, tensors_of
from fastcbow.options import Options, Reading, TokenizerFunction, checked
from fastcbow.system import storage
from fastcbow.system.files import PathLike
from fastcbow.vectors import Vectors
from fastcbow.vectors.geometry import highest
from fastcbow.vectors.words import Keys, known_words

from .blanks import around_blank, context_of
from .texts import checked_texts, tokens_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclasses.dataclass(frozen=True)
class Epoch:
    """The record of one pass over the corpus."""

    epoch: int  # from 1
    loss: float  # the mean for one example
    words: int  # in the vocabulary, before subsampling
    seconds: float  # of training alone
    validation_loss: float | None = None


class Model:
    """Made by `fastcbow.train` or `fastcbow.load`."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        network: Network,
        tokenization: Tokenization,
        history: list[Epoch],
        vectors: np.ndarray | None = None,
    ) -> None:
        self.vocabulary, self.network, self.tokenization, self.history = (
            vocabulary,
            network,
            tokenization,
            history,
        )
        self._hand_out(vectors)

    def _hand_out(self, matrix: np.ndarray | None) -> None:
        """Make this matrix `vectors`. The checksum shows later whether the user has written to it."""
        self._vectors = (
            None if matrix is None else Vectors(self.vocabulary.words, matrix, self.vocabulary.counts.copy())
        )
        self._checksum = None if matrix is None or is_input(self.options) else storage.checksum(matrix)

    def weights_changed(self) -> None:
        """For training to call, so that `vectors` is made anew."""
        self._hand_out(None)

    @property
    def options(self) -> Options:
        """The resolved options that decided the weights."""
        return self.network.options

    @property
    def input_weights(self) -> np.ndarray:
        """W, V x N."""
        return self.network.w_in

    @property
    def output_weights(self) -> np.ndarray:
        """W', N x V. Under hierarchical softmax it has a column for each of the V - 1 inner nodes."""
        return self.network.w_out.T

    @property
    def position_weights(self) -> np.ndarray | None:
        """P, with a row of N for each place in the window from left to right, if the model has it."""
        return self.network.w_positions if self.options.position_weights else None

    @property
    def vectors(self) -> Vectors:
        """The word vectors. Later training does not change them, and changing them leaves the model as it is."""
        if self._vectors is None:
            self._hand_out(exported(self.network, self.vocabulary.words))
        return cast(Vectors, self._vectors)

    def tokenize(self, text: str) -> list[str]:
        """The tokens that training would make of this text, with phrases joined."""
        if not isinstance(text, str):
            raise TypeError(f"text must be a string, not {type(text).__name__}")
        return tokens_of(text, self.tokenization)

    def embed(self, texts: str | Iterable[str | Iterable[str | int]]) -> np.ndarray:
        """A float32 row of length 1 for each text or list of tokens. One string gives one vector.

        It adds up the directions of the known words, of which frequent ones count for less. A text with
        no known word gets zeros, and a warning.
        """
        from .embedding import embedded  # loads Numba

        rows = checked_texts([texts] if isinstance(texts, str) else texts)
        matrix = embedded(rows, self.tokenization, self.vocabulary, self.vectors)
        return matrix[0] if isinstance(texts, str) else matrix

    def fill(
        self, text: str | Sequence[str | int], topn: int | None = 10, *, among: Keys | None = None
    ) -> list[tuple[str, float]]:
        """The likeliest words for a blank, with their probabilities.

        text: a string or a list of tokens, with one blank of two or more underscores.
        topn: how many words to give, or None for all.
        among: rank only these words. Their probabilities stay those of the whole vocabulary.
        """
        if topn is not None and not (isinstance(topn, numbers.Integral) and topn >= 0):
            raise ValueError(
                f"topn must be a whole number of at least 0, or None for all words, not {topn!r}"
            )
        context = context_of(*around_blank(text, self.tokenization), self.vocabulary, self.options.window)
        chances = np.exp(Predictor(self.network).log_probabilities(context)[:, 0], dtype=np.float64)
        chances /= chances.sum()
        rows = np.arange(len(chances))
        if among is not None:
            rows = np.unique(self.vocabulary.ids(known_words(among, self.vocabulary)))
        best = rows[highest(chances[rows], len(rows) if topn is None else topn)]
        return [(self.vocabulary.words[k], float(chances[k])) for k in best]

    def loss(self, source: SourceLike, exact: bool = False, **options: Any) -> float:
        """The mean loss on some text, which may be any source that `train` takes.

        By default it is the loss of training, as in `history`. With `exact`, it is -log of the
        probability that `fill` gives each word, which compares across losses and takes longer.
        The options are `format`, `field`, `unit`, `encoding`, `errors` and `workers`.
        """
        (given,) = checked({"progress": False, **options}, Reading)
        how = Reading(**given)
        text = _as_words(self, as_source(source), how, None)
        if exact:
            return Predictor(self.network).mean_loss(text)
        from fastcbow.engine import mean_loss  # loads Numba

        return mean_loss(self.network, text, how.threads)

    def perplexity(self, source: SourceLike, **options: Any) -> float:
        """The exact perplexity of the text's known words, each given its window."""
        return math.exp(self.loss(source, exact=True, **options))

    def plot_loss(self, path: PathLike | None = None) -> "Figure":
        """Draw the loss by epoch, and save the picture if there is a path."""
        from fastcbow.plots import plot_losses

        if not self.history:
            raise ValueError("the model has finished no epoch, so it has no loss to draw")
        training = [(e.epoch, e.loss) for e in self.history]
        validation = [(e.epoch, e.validation_loss) for e in self.history if e.validation_loss is not None]
        return plot_losses({"training": training, "validation": validation}, path)

    def save(self, path: PathLike) -> None:
        """Keep everything in one safetensors file, which `fastcbow.load` opens."""
        (header, tensors), failure = stored_parts(self), None
        if not is_input(self.options):
            try:
                tensors["vectors"] = self.exported_matrix()
            except Exception as error:  # whatever it was, the weights are worth more
                failure = f"{type(error).__name__}: {error}"
        storage.write(path, "model", header, tensors)
        if failure:  # only now, since a warning may be set to raise
            warnings.warn(
                f"saved the model without its exported vectors, which could not be made ({failure}); they are "
                "made from its weights when it is opened",
                stacklevel=2,
            )

    def exported_matrix(self) -> np.ndarray:
        """The matrix of `vectors`, without what the user has written to it."""
        if is_input(self.options):
            return self.network.w_in
        matrix = self.vectors.vectors
        return (
            matrix
            if storage.checksum(matrix) == self._checksum
            else exported(self.network, self.vocabulary.words)
        )

    def __repr__(self) -> str:
        last = f", mean loss {self.history[-1].loss:.4g}" if self.history else ""
        return (
            f"<Model: {len(self.vocabulary):,} words of size {self.options.vector_size}, "
            f"loss={self.options.loss!r}, {len(self.history)} epoch(s){last}>"
        )

    def __copy__(self) -> "Model":
        return Model(self.vocabulary, self.network, self.tokenization, self.history)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Model":
        return Model(*copy.deepcopy((self.vocabulary, self.network, self.tokenization, self.history), memo))

    def __getstate__(self) -> dict[str, object]:
        """The stored format, so that a pickle names no class but this one."""
        return {"stored": ("model", storage.VERSIONS["model"], *stored_parts(self))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_w_in" in state:  # pickled with version 1 of the format
            arrays = (state[name] for name in ("_tree", "_w_in", "_w_out", "_w_positions"))
            state["network"] = Network(state["options"], state["vocabulary"].counts, *arrays)
            state["tokenization"] = Tokenization(state["_tokenizer_name"], version=1)
        elif "stored" in state:
            state = vars(from_stored(storage.Pickled(*state["stored"])))
        Model.__init__(self, state["vocabulary"], state["network"], state["tokenization"], state["history"])


def held_out(model: Model, source: Corpus | Source, how: Reading, scratch: PathLike | None = None) -> Indexed:
    """A run's validation text. The `format` of the run's files says nothing about a list in Python."""
    if isinstance(source, IterableSource) and not source.is_a_file:
        how = dataclasses.replace(how, format=None)
    return _as_words(model, source, how, scratch, is_held_out=True)


def _as_words(
    model: Model, source: Corpus | Source, how: Reading, scratch: PathLike | None, is_held_out: bool = False
) -> Indexed:
    given = {name: value for name, value in vars(how).items() if name not in ("tokenizer", "phrases")}
    chosen = {"tokenizer": "words"} if how.tokenizer == model.tokenization.name == "words" else {}
    how = model.tokenization.reading(given | chosen | {"is_held_out": is_held_out})
    source = (
        fitted(source, {}, how, scratch)
        if isinstance(source, Corpus)
        else encode_temporarily(scratch, source, how)
    )
    check_tokens(source)
    text = indexed(source, model.vocabulary)
    check_examples(text, len(model.vocabulary), "the held-out text")
    return text


def stored_parts(model: Model) -> tuple[dict[str, object], dict[str, np.ndarray]]:
    tokenizer, phrases = model.tokenization.stored()
    header: dict[str, object] = {"options": dataclasses.asdict(model.options), "tokenizer": tokenizer}
    words = storage.word_tensors(model.vocabulary.words)
    history = np.array(list(map(dataclasses.astuple, model.history)), float).reshape(
        -1, 5
    )  # None becomes NaN
    return header, {**words, **phrases, **tensors_of(model.network), "history": history}


def from_stored(stored: storage.Stored) -> Model:
    network = stored_network(stored)
    history = [
        Epoch(int(epoch), loss, int(words), seconds, None if math.isnan(validation) else validation)
        for epoch, loss, words, seconds, validation in stored.tensor("history").tolist()
    ]
    return Model(
        Vocabulary(stored.words(), network.counts),
        network,
        Tokenization.from_stored(stored),
        history,
        stored.tensor("vectors") if "vectors" in stored else None,
    )


def load(path: PathLike, tokenizer: TokenizerFunction | None = None) -> Model:
    """Open a saved model, or the model in a checkpoint file. Pass `tokenizer` if it was a function."""
    if tokenizer is not None and not callable(tokenizer):
        raise TypeError("tokenizer must be a function; a model stores which built-in one it uses")
    from fastcbow.vectors.loading import refuse_other_than_model

    refuse_other_than_model(path)
    model = from_stored(storage.Stored(path, "model", "checkpoint"))
    model.tokenization = dataclasses.replace(model.tokenization, function=tokenizer)
    return model
