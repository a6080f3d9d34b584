"""A trained model: its words, its network, how it splits text, and its history."""

import copy
import dataclasses
import math
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from fastcbow.corpus import Corpus, Vocabulary
from fastcbow.corpus.diagnosis import check_examples
from fastcbow.corpus.encoded import as_source, encode_temporarily, indexed, match_options
from fastcbow.corpus.sources import Source, SourceLike
from fastcbow.corpus.sources.cleaning import cleaned
from fastcbow.corpus.sources.iterables import IterableSource
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.corpus.vocabulary import Indexed
from fastcbow.documents.state import table_size
from fastcbow.network import Network
from fastcbow.network.export import exported, is_input
from fastcbow.network.prediction import Predictor
from fastcbow.network.stored import stored_network, tensors_of
from fastcbow.options import Options, Reading, TokenizerFunction, checked
from fastcbow.system import storage
from fastcbow.system.files import PathLike
from fastcbow.vectors import Vectors
from fastcbow.vectors.words import Keys

from .averaging import weighted_sums
from .blanks import fill_blank
from .embedding import Embedder
from .recommending import Recommender
from .texts import tokens_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FIRST_THAT_CLEANS = 3  # the `export_version` of the first release that cleaned texts


@dataclasses.dataclass(frozen=True)
class Epoch:
    """The record of one pass over the corpus.

    Attributes:
        epoch: Its number, from 1.
        loss: The mean loss of one example.
        words: The tokens that have a vector, counted before subsampling.
        seconds: The time of training alone.
        validation_loss: The mean loss on the text of `validation`, if there was one.
    """

    epoch: int
    loss: float
    words: int
    seconds: float
    validation_loss: float | None = None


class Model:
    """A trained model, as `fastcbow.train` and `fastcbow.load` return it.

    `vectors` has its word vectors. It also embeds documents (`embed`), recommends items (`recommend`), guesses
    missing words (`fill`), and can be saved and trained further.

    Attributes:
        vocabulary: Its words and their counts, the most frequent first.
        network: The weights that the word vectors are made from.
        tokenization: How its text was split into tokens.
        history: An `Epoch` for each pass that trained the word vectors.
        document_table: A row for each word, which `embed` adds up; None unless `document_epochs` trained one.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        network: Network,
        tokenization: Tokenization,
        history: list[Epoch],
        vectors: np.ndarray | None = None,
        document_table: np.ndarray | None = None,
    ) -> None:
        self.vocabulary = vocabulary
        self.network = network
        self.tokenization = tokenization
        self.history = history
        self.document_table = document_table
        self._set_vectors(vectors)

    def _set_vectors(self, matrix: np.ndarray | None) -> None:
        """Make this matrix `vectors`. The checksum shows later whether the user has written to it."""
        self._recommender: Recommender | None = None
        self._vectors: Vectors | None = None
        self._checksum: int | None = None
        if matrix is not None:
            self._vectors = Vectors(self.vocabulary.words, matrix, self.vocabulary.counts.copy())
            if not is_input(self.options):
                self._checksum = storage.checksum(matrix)

    def weights_changed(self) -> None:
        """Forget `vectors`, so that they are made from the new weights. Training calls this."""
        self._set_vectors(None)

    @property
    def options(self) -> Options:
        """The options that it was trained with, including those that the preset chose."""
        return self.network.options

    @property
    def input_weights(self) -> np.ndarray:
        """The input weights W: a row for each word of the vocabulary."""
        return self.network.w_in

    @property
    def output_weights(self) -> np.ndarray:
        """The output weights W': a column for each word, or for each inner node of hierarchical softmax's tree."""
        return self.network.w_out.T

    @property
    def position_weights(self) -> np.ndarray | None:
        """A row of weights for each place in the window, from left to right; None if the model has none."""
        return self.network.w_positions if self.options.position_weights else None

    @property
    def vectors(self) -> Vectors:
        """The word vectors. Later training does not change them, and changing them leaves the model as it is."""
        if self._vectors is None:
            self._set_vectors(exported(self.network, self.vocabulary.words))
        return cast(Vectors, self._vectors)

    def tokenize(self, text: str) -> list[str]:
        """Split a text as training did.

        Args:
            text: Any string.

        Returns:
            Its tokens with the model's phrases joined, including those that the model does not know.

        Raises:
            ValueError: If the model was split by a function, and `load` was not given that function again.
        """
        if not isinstance(text, str):
            raise TypeError(f"text must be a string, not {type(text).__name__}")
        return tokens_of(cleaned(text) if self._cleans_text else text, self.tokenization)

    def embed(self, texts: str | SourceLike, **options: Any) -> np.ndarray:
        """Return a vector for each document.

        A model of `preset="documents"` adds up the rows that it has trained for this. Any other model averages
        its word vectors, of which frequent ones count for less. Unknown words are left out, and a document with
        no known word gets zeros and a warning.

        Args:
            texts: One string, which is a text and never a path; or anything else that `train` takes: a `Path`,
                `Files`, a `Corpus`, a table, or an iterable of strings, token lists or dicts. A document is a
                string, a token list or a record; in a folder or an archive, a file; and in a single text file, a
                line or a paragraph.
            **options: Those of `train` that concern reading, such as `field`, `separator` and `workers`.

        Returns:
            A float32 matrix with a row of length 1 for each document, in their order. One string gives one vector.

        Raises:
            ValueError: If a text is missing, or if strings name files. `format="text"` embeds such names.
            TypeError: If a row is neither a string nor a list of tokens.
        """
        (given,) = checked(options, Reading)
        return self.embedder().embed(texts, given)

    def embedder(self) -> Embedder:
        """Return what does the work of `embed`, whose steps the command line takes one by one."""
        table = self.document_table
        return Embedder(
            tokenization=self.tokenization,
            vocabulary=self.vocabulary,
            vector_size=self.options.vector_size if table is None else table.shape[1],
            sums=self._document_sums,
            cleans_text=self._cleans_text,
        )

    @property
    def _cleans_text(self) -> bool:
        """Whether training took HTML and written escapes out of strings. Earlier releases' models keep them."""
        return self.tokenization.name == "words" and self.network.export_version >= _FIRST_THAT_CLEANS

    def _document_sums(self, text: Indexed, edges: np.ndarray, threads: int) -> np.ndarray:
        if self.document_table is None:
            return weighted_sums(self.vocabulary, self.vectors, text, edges)
        from fastcbow.documents.summing import table_sums  # loads Numba

        return table_sums(self.document_table, text, edges, threads)

    def fill(
        self, text: str | Sequence[str | int], topn: int | None = 10, *, among: Keys | None = None
    ) -> list[tuple[str, float]]:
        """Return the likeliest words for a blank, with their probabilities.

        For better guesses, train with `sample=0`: subsampling hides the frequent words that fill most blanks. On
        Austen's novels that takes the first guess from 21% right to 26%.

        Args:
            text: A string or a list of tokens, with one blank of two or more underscores. Unknown words are
                skipped, with a warning.
            topn: How many words to return, or None for all.
            among: Rank only these words. Their probabilities stay those of the whole vocabulary.

        Returns:
            `[(word, probability), ...]`, the likeliest first.

        Raises:
            ValueError: If there is not exactly one blank, or no known word is near it.
        """
        return fill_blank(
            text,
            vocabulary=self.vocabulary,
            network=self.network,
            tokenization=self.tokenization,
            topn=topn,
            among=among,
        )

    def recommend(
        self, items: Keys, topn: int | None = 10, among: Keys | None = None
    ) -> list[tuple[str, float]]:
        """Return the items that go best with all of these, and never one of them.

        Args:
            items: A basket or a history, in any order, or a single item. Unknown items are skipped, and a
                warning names them.
            topn: How many items to return, or None for all.
            among: Rank only these items, such as those in stock.

        Returns:
            `[(item, score), ...]`, the best first. A score is the item's mean probability beside one of `items`.

        Raises:
            ValueError: If the model knows none of the items.
        """
        if self._recommender is None:
            self._recommender = Recommender(self.vocabulary, self.network, self.exported_matrix)
        return self._recommender.recommend(items, topn, among)

    def loss(self, source: SourceLike, exact: bool = False, **options: Any) -> float:
        """Measure how well the model predicts a text. Lower is better.

        Args:
            source: Anything that `train` takes.
            exact: By default the loss is that of training, as in `history`. With True it is -log of the
                probability that `fill` gives each word, which is slower and compares across kinds of loss.
            **options: Those of `train` that concern reading. `tokenizer` and `phrases` must fit the model's.

        Returns:
            The mean loss of one example.

        Raises:
            ValueError: If no line of the text has two words that the model knows.
        """
        (given,) = checked({"progress": False, **options}, Reading)
        read_options = self.tokenization.reading(given)
        text = _as_words(self, as_source(source), read_options, None)
        if exact:
            return Predictor(self.network).mean_loss(text)
        from fastcbow.engine import mean_loss  # loads Numba

        return mean_loss(self.network, text, read_options.threads)

    def perplexity(self, source: SourceLike, **options: Any) -> float:
        """Return the perplexity of a text's known words, each given its window: e to the exact `loss`.

        The parameters and errors are those of `loss`.
        """
        return math.exp(self.loss(source, exact=True, **options))

    def plot_loss(self, path: PathLike | None = None) -> "Figure":
        """Draw the loss of each epoch. This needs Matplotlib.

        Args:
            path: A file to save the picture in. Its extension chooses the format.

        Returns:
            Matplotlib's figure.

        Raises:
            ValueError: If the model has finished no epoch.
        """
        from fastcbow.plots import plot_losses

        if not self.history:
            raise ValueError("the model has finished no epoch, so it has no loss to draw")
        training = [(e.epoch, e.loss) for e in self.history]
        validation = [(e.epoch, e.validation_loss) for e in self.history if e.validation_loss is not None]
        return plot_losses({"training": training, "validation": validation}, path)

    def save(self, path: PathLike) -> None:
        """Save the whole model in one safetensors file, which `fastcbow.load` opens.

        Args:
            path: The file. An existing one is replaced only when the new one is complete.

        Raises:
            OSError: If the file cannot be written.
        """
        header, tensors = stored_parts(self)
        failure = None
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
        """Return the matrix of `vectors`, without what the user has written to it."""
        if is_input(self.options):
            return self.network.w_in
        if storage.checksum(self.vectors.vectors) == self._checksum:
            return self.vectors.vectors
        return exported(self.network, self.vocabulary.words)

    def __repr__(self) -> str:
        last = f", mean loss {self.history[-1].loss:.4g}" if self.history else ""
        return (
            f"<Model: {len(self.vocabulary):,} words of size {self.options.vector_size}, "
            f"loss={self.options.loss!r}, {len(self.history)} epoch(s){last}>"
        )

    def __copy__(self) -> "Model":
        """Return a model that shares the weights, and has `vectors` of its own."""
        return Model(**self._parts())

    def __deepcopy__(self, memo: dict[int, Any]) -> "Model":
        return Model(**copy.deepcopy(self._parts(), memo))

    def _parts(self) -> dict[str, Any]:
        names = ("vocabulary", "network", "tokenization", "history", "document_table")
        return {name: getattr(self, name) for name in names}

    def __getstate__(self) -> dict[str, object]:
        """Return the stored format, so that a pickle names no class but this one."""
        header, tensors = stored_parts(self)
        if not is_input(self.options):
            tensors["vectors"] = self.exported_matrix()
        return {"stored": ("model", storage.VERSIONS["model"], header, tensors)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "stored" in state:
            vars(self).update(vars(from_stored(storage.Pickled(*state["stored"]))))
            return
        if "network" not in state:  # of the first release
            state["network"] = Network(
                options=state["options"],
                counts=state["vocabulary"].counts,
                tree=state["_tree"],
                w_in=state["_w_in"],
                w_out=state["_w_out"],
                w_positions=state["_w_positions"],
                export_version=1,
            )
            state["tokenization"] = Tokenization(state["_tokenizer_name"], version=1)
        Model.__init__(self, state["vocabulary"], state["network"], state["tokenization"], state["history"])


def held_out(
    model: Model, source: Corpus | Source, run_options: Reading, scratch: PathLike | None
) -> Indexed:
    """Return a run's validation text, split as the model's was."""
    given = {name: value for name, value in vars(run_options).items() if name not in ("tokenizer", "phrases")}
    if callable(run_options.tokenizer) or run_options.tokenizer == model.tokenization.name:
        given["tokenizer"] = run_options.tokenizer
    if isinstance(source, IterableSource) and not source.is_a_file:
        given["format"] = None  # that of the run's files says nothing about a list in Python
    return _as_words(model, source, model.tokenization.reading(given | {"is_held_out": True}), scratch)


def _as_words(
    model: Model, source: Corpus | Source, read_options: Reading, scratch: PathLike | None
) -> Indexed:
    if isinstance(source, Corpus):
        source = match_options(source, {}, read_options, scratch)
    else:
        source = encode_temporarily(scratch, source, read_options)
    text = indexed(source, model.vocabulary)
    check_examples(text, len(model.vocabulary), "the held-out text")
    return text


def stored_parts(model: Model) -> tuple[dict[str, object], dict[str, np.ndarray]]:
    """Return the header and the tensors that store a model, without its exported vectors."""
    tokenizer, phrases = model.tokenization.stored()
    header: dict[str, object] = {"options": dataclasses.asdict(model.options), "tokenizer": tokenizer}
    words = storage.word_tensors(model.vocabulary.words)
    records = [dataclasses.astuple(record) for record in model.history]
    history = np.array(records, float).reshape(-1, len(dataclasses.fields(Epoch)))  # None becomes NaN
    tensors = {**words, **phrases, **tensors_of(model.network), "history": history}
    if model.document_table is not None:
        tensors["document_table"] = model.document_table
    return header, tensors


def from_stored(stored: storage.Stored) -> Model:
    """Return the model that a file or a pickle holds."""
    network = stored_network(stored)
    table_shape = (len(network.counts), table_size(network.options))
    history = [
        Epoch(int(epoch), loss, int(words), seconds, None if math.isnan(validation) else validation)
        for epoch, loss, words, seconds, validation in stored.tensor("history").tolist()
    ]
    return Model(
        vocabulary=Vocabulary(stored.words(), network.counts),
        network=network,
        tokenization=Tokenization.from_stored(stored),
        history=history,
        vectors=stored.optional_tensor("vectors", network.w_in.shape),
        document_table=stored.optional_tensor("document_table", table_shape),
    )


def load(path: PathLike, tokenizer: TokenizerFunction | None = None) -> Model:
    """Open a saved model.

    Args:
        path: What `Model.save` wrote, in this release or an earlier one, or a checkpoint's file.
        tokenizer: The function that split the model's text, if one did. A file cannot store it.

    Returns:
        The model.

    Raises:
        ValueError: If the file is not a model, is damaged, or comes from a newer fastcbow.
        OSError: If the file cannot be read.
    """
    if tokenizer is not None and not callable(tokenizer):
        raise TypeError("tokenizer must be a function; a model stores which built-in one it uses")
    from fastcbow.vectors.loading import refuse_other_than_model

    refuse_other_than_model(path)
    model = from_stored(storage.Stored(path, "model", "checkpoint"))
    model.tokenization = dataclasses.replace(model.tokenization, function=tokenizer)
    return model
