"""Engines that train a copy of a model's weights, and write it back."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID
from fastcbow.corpus.vocabulary import Indexed, keep_probabilities
from fastcbow.engine import Adjustments, Engine
from fastcbow.network import Network
from fastcbow.network.network import NO_TREE
from fastcbow.options import Options, checked
from fastcbow.training.diagnosis import guessing_loss
from fastcbow.training.epochs import EngineWithText, train_chunks
from fastcbow.training.position import RunPosition

from .blocks import Block
from .presets import preset_of
from .selection import REUSE_IN_A_PART, Rows, select_all, select_for_text
from .tables import tree_of
from .unsaved import threads_of
from .vocabulary import CERTAIN
from .weights import output_names

_SCORE_LIMIT = 6  # gensim skips a score beyond this, which keeps even a huge learning rate finite
_WIDEST_WINDOW = 1_000_000  # programs pass a still wider one to mean the whole sentence


class _RowsOfMatrix(NamedTuple):
    """Rows of the matrix that is the attribute `name` of `owner`."""

    owner: Any
    name: str
    rows: Rows

    def read(self) -> np.ndarray:
        return getattr(self.owner, self.name)[self.rows]

    def write(self, values: np.ndarray) -> None:
        matrix = getattr(self.owner, self.name)
        if not matrix.flags.writeable:  # as after load(mmap="r")
            matrix = np.array(matrix)
            setattr(self.owner, self.name, matrix)
        matrix[self.rows] = values


class Trainer:
    """Trains a model on `block`, and on any other block for which `serves` is true.

    block: the first block to train on.
    passes: how often that block may be trained on.
    tokens: the length of the whole corpus, as far as it is known.
    """

    def __init__(self, model: Any, block: Block, passes: int, tokens: int) -> None:
        self._model = model
        self._preset = preset_of(model)
        self._options = _options_of(model)
        self._tokens = tokens
        self._block = block
        self._rows_of_keys = _rows_of_keys(model, block)
        _check_shapes(model)
        if self._preset:
            self._trained_before = len(self._preset.w_in)
            self._preset.add_new_words(model)
            self._selection = select_all(model)  # the export reads all rows anyway
        else:
            own_rows = self._rows_of_keys[self._rows_of_keys >= 0]
            self._selection = select_for_text(model, self._options, own_rows, tokens=block.words * passes)
        if not self._selection.is_whole:
            self._options = dataclasses.replace(self._options, negative_reuse=REUSE_IN_A_PART)
        self.guessing_loss = np.inf  # the mean loss of an untrained model
        self._engines: list[Engine] = []
        # Where each matrix that the engines train belongs.
        self._copies: list[tuple[_RowsOfMatrix, np.ndarray]] = []
        self._start_engines()

    def serves(self, block: Block) -> bool:
        """Return whether the engines have all the rows that this block needs."""
        return self._selection.is_whole or block is self._block

    def start(self, block: Block, first_alpha: float, last_alpha: float) -> RunPosition:
        """Make this the block to train on, and return the position at the start of a pass over it."""
        if block is not self._block:
            self._block = block
            self._rows_of_keys = _rows_of_keys(self._model, block)
        seed = int(self._model.random.randint(2**63, dtype=np.int64))
        options = dataclasses.replace(
            self._options, alpha=first_alpha, min_alpha=last_alpha, epochs=1, seed=seed
        )
        chunk_size = self._engines[0].chunk_size if self._engines else len(block.tokens)
        return RunPosition.at_start(options, chunk_size, len(block.tokens))

    def expected_words(self) -> int:
        """Return how many of the block's words are in the vocabulary and survive subsampling, on average."""
        is_known = self._rows_of_keys >= 0
        return round(self._block.counts[is_known] @ self._keep_chances(self._rows_of_keys[is_known]))

    def train(self, position: RunPosition) -> Iterator[None]:
        """Make one pass over the block, with a pause after each launch."""
        if not self._engines:
            return
        words = self._selection.places_of(self._rows_of_keys)
        unknown = len(self._engines[0].w_in)
        word_of = np.full(FIRST_ID + len(words), unknown, np.uint32)
        word_of[FIRST_ID:] = np.where(self._rows_of_keys >= 0, words, unknown)
        text = Indexed(self._block.tokens, word_of)
        yield from train_chunks([EngineWithText(each, each.text(text)) for each in self._engines], position)

    def write_back(self) -> None:
        """Give the model the trained weights. If they are not finite, raise an error and leave it as it was."""
        with np.errstate(all="ignore"):
            is_finite = all(np.isfinite(np.einsum("ij->i", copy)).all() for _, copy in self._copies)
        if not is_finite:
            raise FloatingPointError(
                f"training gave weights that are not finite; lower alpha, which is {self._model.alpha:g}, "
                "or check the weights that it started from"
            )
        for source, copy in self._copies:
            source.write(copy)
        if self._preset:
            self._preset.export(self._model, self._trained_before)
        self._model.wv.norms = None

    def _start_engines(self) -> None:
        """Start an engine for each loss that is on."""
        model = self._model
        index = self._selection.indexer
        words = len(self._selection.rows)
        if model.hs and len(model.wv) > 1:
            tree, nodes = tree_of(model.wv.expandos["point"][index], model.wv.expandos["code"][index])
            words = len(tree) + 1  # with the spare words of a partial tree
            self._start_engine(self._output_rows("syn1", nodes), tree, words)
        if model.negative:
            self._start_engine(self._output_rows("syn1neg", index), NO_TREE, words)

    def _start_engine(self, outputs: _RowsOfMatrix, tree: np.ndarray, words: int) -> None:
        """Start an engine over the selected words, padded to this number. A second shares W with the first."""
        inputs = self._input_rows()
        w_out = outputs.read()
        counts = _padded(self._model.wv.expandos["count"][self._selection.indexer], words)
        no_positions = np.zeros((0, self._options.vector_size), np.float32)
        network = Network(
            options=dataclasses.replace(self._options, loss="hierarchical" if len(tree) else "negative"),
            counts=np.maximum(counts, 1).astype(np.int64),
            tree=tree,
            w_in=_padded(inputs.read(), words),
            w_out=_padded(w_out, len(tree) or words),
            w_positions=self._preset.w_positions if self._preset else no_positions,
            rate_factors=self._preset.rate_factors(self._model) if self._preset else None,
        )
        first = self._engines[0] if self._engines else None
        engine = Engine(
            network,
            threads_of(self._model),
            tokens=self._tokens,
            chunk=first.chunk_size if first else None,
            adjustments=self._adjustments(words),
            shares_input_with=first,
        )
        self._engines.append(engine)
        self.guessing_loss = guessing_loss(network)

        self._copies.append((outputs, engine.w_out[: len(w_out)]))
        if first is None:
            self._copies.append((inputs, engine.w_in[: len(self._selection.rows)]))
        if self._preset:
            *_, w_positions = engine.matrices
            self._copies.append((_RowsOfMatrix(self._preset, "w_positions", slice(None)), w_positions))

    def _input_rows(self) -> _RowsOfMatrix:
        if self._preset:
            return _RowsOfMatrix(self._preset, "w_in", self._selection.indexer)
        return _RowsOfMatrix(self._model.wv, "vectors", self._selection.indexer)

    def _output_rows(self, name: str, rows: Rows) -> _RowsOfMatrix:
        if self._preset:
            return _RowsOfMatrix(self._preset, "w_out", rows)
        return _RowsOfMatrix(self._model, name, rows)

    def _adjustments(self, words: int) -> Adjustments:
        model = self._model
        rows = self._selection.rows
        noise_weights = self._selection.noise_weights
        locks = np.asarray(getattr(model.wv, "vectors_lockf", [1]), np.float32)
        return Adjustments(
            keep_chances=_padded(self._keep_chances(rows), words),
            input_rates=_padded(locks[rows % len(locks)], words),  # a short array repeats
            noise_weights=None if noise_weights is None else _padded(noise_weights, words),
            score_limit=np.inf if self._preset else _SCORE_LIMIT,
            sums_context=not model.sg and not model.cbow_mean,
        )

    def _keep_chances(self, rows: np.ndarray) -> np.ndarray:
        """Return the chance that subsampling keeps each of these words."""
        expandos = self._model.wv.expandos
        if self._preset:
            return keep_probabilities(np.maximum(expandos["count"], 1), self._options.sample)[rows]
        if not self._model.sample:
            return np.ones(len(rows))
        return expandos["sample_int"][rows] / CERTAIN


def _options_of(model: Any) -> Options:
    """Return the options that the model's attributes stand for just now."""
    given = {
        "window": min(model.window, _WIDEST_WINDOW),
        "shrink_windows": model.shrink_windows,
        "negative": model.negative,
        "epochs": model.epochs,
    }
    preset = preset_of(model)
    return dataclasses.replace(
        preset.options if preset else Options(),
        architecture="skipgram" if model.sg else "cbow",
        vector_size=model.wv.vector_size,
        sample=min(model.sample or 0, 1),
        ns_exponent=float(model.ns_exponent),
        alpha=max(model.alpha, model.min_alpha),
        **checked(given, Options)[0],
    )


def _rows_of_keys(model: Any, block: Block) -> np.ndarray:
    """Return the row of each of the block's keys, or -1 for one outside the vocabulary."""
    rows = map(model.wv.key_to_index.get, block.keys, itertools.repeat(-1))
    return np.fromiter(rows, np.int64, len(block.keys))


def _check_shapes(model: Any) -> None:
    """Raise a ValueError unless each array that training reads has an entry for each word."""
    wv = model.wv
    words = len(wv)
    matrices = {"wv.vectors": wv.vectors} | {name: getattr(model, name, None) for name in output_names(model)}
    columns = {"the counts": wv.expandos.get("count")}
    if model.sample:
        columns["sample_int"] = wv.expandos.get("sample_int")
    if model.negative:
        columns["cum_table"] = model.cum_table
    if model.hs:
        columns["code"] = wv.expandos.get("code")
        columns["point"] = wv.expandos.get("point")
    arrays: dict[str, Any] = matrices | columns
    for name, array in arrays.items():
        shape = (words, wv.vector_size) if name in matrices else (words,)
        if np.shape(array) != shape:
            raise ValueError(
                f"{name} must have the shape {shape}, for the {words:,} words of wv; add words with "
                "build_vocab(update=True), and set hs and negative before build_vocab"
            )


def _padded(values: np.ndarray, length: int) -> np.ndarray:
    """Return the array with rows of zeros added, up to this length."""
    if len(values) == length:
        return values
    padded = np.zeros((length, *values.shape[1:]), values.dtype)
    padded[: len(values)] = values
    return padded
