"""Engines that train a copy of a model's weights, and write it back.

Copying all weights would make a short text slow to train on a large vocabulary. So a short text gets engines over
only the rows that it can touch: those of its own words, and of negative samples that are drawn beforehand.
"""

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
from .tables import custom_noise_weights, draw_negatives, tree_of
from .unsaved import threads_of
from .vocabulary import CERTAIN
from .weights import output_names

_SCORE_LIMIT = 6  # gensim skips a score beyond this, which keeps even a huge learning rate finite
_DIVERGED_LOSS = 10  # times the loss of guessing. A trained model may be that surprised by a new text.
_FEWEST_NEGATIVES = 500  # that are drawn beforehand
_LARGEST_PART = 0.25  # of the vocabulary. Picking more rows takes longer than copying all.


class _Place(NamedTuple):
    """The rows of one of the model's matrices that an engine has a copy of."""

    owner: Any
    name: str
    rows: np.ndarray | slice
    copy: np.ndarray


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
        self._block = block
        self._rows_of_keys = _rows_of_keys(model, block)
        if self._preset:
            self._trained_before = len(self._preset.w_in)
            self._preset.add_new_words(model)
        _check_shapes(model)
        self._part, self._noise_weights = self._choose_part(passes)
        self._places: list[_Place] = []
        self._engines: list[Engine] = []
        self._guessing_loss = np.inf
        self._start_engines(tokens)

    def serves(self, block: Block) -> bool:
        """Return whether the engines have all the rows that this block needs."""
        return self._part is None or block is self._block

    def start(self, block: Block, first_alpha: float, last_alpha: float) -> RunPosition:
        """Make this the block to train on, and return the position at the start of a pass over it."""
        if block is not self._block:
            self._block = block
            self._rows_of_keys = _rows_of_keys(self._model, block)
        seed = int.from_bytes(self._model.random.bytes(7))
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
        words = self._rows_of_keys
        if self._part is not None:
            words = np.searchsorted(self._part, words)
        unknown = len(self._engines[0].w_in)
        word_of = np.full(FIRST_ID + len(words), unknown, np.uint32)
        word_of[FIRST_ID:] = np.where(self._rows_of_keys >= 0, words, unknown)
        text = Indexed(self._block.tokens, word_of)
        yield from train_chunks([EngineWithText(each, each.text(text)) for each in self._engines], position)

    def has_diverged(self, position: RunPosition) -> bool:
        """Return whether this pass has made the weights useless. Only a preset, which skips no score, can."""
        return (
            self._preset is not None and not position.totals.mean_loss < _DIVERGED_LOSS * self._guessing_loss
        )

    def write_back(self) -> None:
        """Give the model the trained weights. If they are not finite, raise an error and leave it as it was."""
        with np.errstate(all="ignore"):
            is_finite = all(np.isfinite(np.einsum("ij->i", place.copy)).all() for place in self._places)
        if not is_finite:
            raise FloatingPointError(
                f"training gave weights that are not finite; lower alpha, which is {self._model.alpha:g}, "
                "or check the weights that it started from"
            )
        for place in self._places:
            matrix = getattr(place.owner, place.name)
            if not matrix.flags.writeable:  # as after load(mmap="r")
                matrix = np.array(matrix)
                setattr(place.owner, place.name, matrix)
            matrix[place.rows] = place.copy
        if self._preset:
            self._preset.export(self._model, self._trained_before)
        self._model.wv.norms = None

    def _choose_part(self, passes: int) -> tuple[np.ndarray | None, np.ndarray | None]:
        """Return the rows of the words to copy, or None for all, and those words' weights as negatives."""
        model = self._model
        options = self._options
        own_rows = self._rows_of_keys[self._rows_of_keys >= 0]
        examples = self._block.words * passes * (sum(options.window) if model.sg else 1)
        draws = 0
        if model.negative:
            draws = max(examples * options.negative // options.negative_reuse, _FEWEST_NEGATIVES)
        # A preset's export reads all rows anyway.
        if self._preset or not 0 < len(own_rows) <= _LARGEST_PART * len(model.wv) - draws:
            return None, custom_noise_weights(model) if model.negative else None
        if not model.negative:
            return np.sort(own_rows), None
        negatives = draw_negatives(model, draws)
        part = np.union1d(own_rows, negatives)
        return part, np.bincount(np.searchsorted(part, negatives), minlength=len(part))

    def _keep_chances(self, rows: np.ndarray | slice) -> np.ndarray:
        expandos = self._model.wv.expandos
        if self._preset:
            return keep_probabilities(np.maximum(expandos["count"], 1), self._options.sample)[rows]
        if not self._model.sample:
            return np.ones(len(expandos["count"][rows]))
        return expandos["sample_int"][rows] / CERTAIN

    def _start_engines(self, tokens: int) -> None:
        """Start an engine for each loss. With both losses on, the two share W."""
        model = self._model
        wv = model.wv
        rows = slice(len(wv)) if self._part is None else self._part
        counts = np.maximum(wv.expandos["count"][rows], 1).astype(np.int64)
        words = len(counts)

        outputs: dict[str, tuple[np.ndarray, np.ndarray | slice]] = {}  # each loss's tree, and its rows
        if model.hs and len(wv) > 1:
            outputs["syn1"] = tree_of(wv.expandos["point"][rows], wv.expandos["code"][rows])
        if model.negative:
            outputs["syn1neg"] = NO_TREE, rows
        # The spare words of a partial tree need rows too, which nothing trains.
        size = len(outputs["syn1"][0]) + 1 if "syn1" in outputs else words

        input_owner, input_name = (self._preset, "w_in") if self._preset else (wv, "vectors")
        w_in = _padded(getattr(input_owner, input_name)[rows], size)
        adjustments = self._adjustments(rows, size)
        for name, (tree, output_rows) in outputs.items():
            output_owner, output_name = (self._preset, "w_out") if self._preset else (model, name)
            w_out = getattr(output_owner, output_name)[output_rows]
            network = Network(
                options=dataclasses.replace(self._options, loss="hierarchical" if len(tree) else "negative"),
                counts=np.maximum(_padded(counts, size), 1),
                tree=tree,
                w_in=w_in,
                w_out=_padded(w_out, len(tree) or size),
                w_positions=self._preset.w_positions if self._preset else w_in[:0],
                rate_factors=self._preset.rate_factors(model) if self._preset else None,
            )
            engine = self._add_engine(network, tokens, adjustments)
            self._places.append(_Place(output_owner, output_name, output_rows, engine.w_out[: len(w_out)]))

        for first in self._engines[:1]:
            self._places.append(_Place(input_owner, input_name, rows, first.w_in[:words]))
            if self._preset:
                self._places.append(_Place(self._preset, "w_positions", slice(None), first.matrices[2]))

    def _add_engine(self, network: Network, tokens: int, adjustments: Adjustments) -> Engine:
        first = self._engines[0] if self._engines else None
        engine = Engine(
            network,
            threads_of(self._model),
            tokens=tokens,
            chunk=first.chunk_size if first else None,
            adjustments=adjustments,
            shares_input_with=first,
        )
        self._engines.append(engine)
        self._guessing_loss = guessing_loss(network)
        return engine

    def _adjustments(self, rows: np.ndarray | slice, size: int) -> Adjustments:
        model = self._model
        locks = np.asarray(getattr(model.wv, "vectors_lockf", [1]), np.float32)
        row_numbers = np.arange(len(model.wv)) if self._part is None else self._part
        noise_weights = self._noise_weights
        return Adjustments(
            keep_chances=_padded(self._keep_chances(rows), size),
            input_rates=_padded(locks[row_numbers % len(locks)], size),  # a short array repeats
            noise_weights=None if noise_weights is None else _padded(noise_weights, size),
            score_limit=np.inf if self._preset else _SCORE_LIMIT,
            sums_context=not model.sg and not model.cbow_mean,
        )


def _options_of(model: Any) -> Options:
    """Return the options that the model's attributes stand for just now."""
    names = ("window", "shrink_windows", "negative", "epochs")
    given = checked({name: getattr(model, name) for name in names}, Options)[0]
    preset = preset_of(model)
    return dataclasses.replace(
        preset.options if preset else Options(),
        architecture="skipgram" if model.sg else "cbow",
        vector_size=model.wv.vector_size,
        sample=min(model.sample or 0, 1),
        ns_exponent=float(model.ns_exponent),
        alpha=max(model.alpha, model.min_alpha),
        **given,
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
    for name, array in (matrices | columns).items():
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
