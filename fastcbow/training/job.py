"""A whole training job, from a source and options to a model."""

import contextlib
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..corpus import Corpus, Vocabulary
from ..corpus.diagnosis import check_examples
from ..corpus.encoded import as_source, encode_temporarily, encode_to
from ..corpus.vocabulary import keep_probabilities
from ..engine.engine import chunk_size
from ..model import Model
from ..options import Options, Reading, Settings, checked
from ..progress import log
from .checkpoints import Checkpoints, locked
from .position import Position
from .run import Run
from .starting import Start
from .trainer import LocalTrainer, Trainer

_SOFTMAX_WEIGHTS_A_SECOND = 1e10  # roughly, for one core, when W' does not fit its cache


class Job:
    """Checks the options at once. After `run`, it also knows where the time went."""

    def __init__(self, source: Any, options: dict[str, Any]) -> None:
        model_options, reading, settings = checked(options, Options, Reading, Settings)
        self._settings = Settings(**settings)
        if self._settings.resume and self._settings.checkpoint is None:
            raise ValueError("resume needs checkpoint, the folder to resume from")
        if self._settings.patience and self._settings.validation is None:
            raise ValueError("patience needs validation, the held-out text whose loss it watches")
        self._source, self._validation = as_source(source), self._settings.validation
        if self._validation is not None:
            self._validation = as_source(self._validation)
        self._start = Start(self._settings)
        self._options, self._how = self._start.options(model_options), self._start.reading(reading)
        asked = reading.get("tokenizer")
        if isinstance(self._source, Corpus) and isinstance(asked, str) and asked != self._source._tokenizer:
            raise ValueError(
                f"tokenizer is {asked!r}, but the corpus was encoded with {self._source._tokenizer!r}"
            )
        self.seconds: dict[str, float] = {}
        self.details: dict[str, Any] = {}  # more for the report
        self._lap_started = time.perf_counter()

    def _lap(self, phase: str) -> None:
        now = time.perf_counter()
        self.seconds[phase], self._lap_started = now - self._lap_started, now

    def run(self, check_words: Callable[[list[str]], None] | None = None) -> Model:
        """`check_words` sees the vocabulary before any training, and may refuse it."""
        model = self._train(check_words)
        # One at a time, so that each padded matrix is freed before the next is copied.
        model._w_in = model._w_in.copy()
        model._w_out = model._w_out.copy()
        model._w_positions, model._vectors = model._w_positions.copy(), None
        self._lap("training")
        return model

    def _train(self, check_words: Callable[[list[str]], None] | None) -> Model:
        settings, checkpoints = self._settings, None
        with contextlib.ExitStack() as stack:
            if settings.checkpoint is not None:
                folder = stack.enter_context(locked(settings.checkpoint))
                checkpoints = Checkpoints(folder, settings.resume, self._start.fingerprint())
                checkpoints.check_options(self._options)
            corpus = self._corpus(checkpoints)
            self._check(corpus)
            self.tokens = len(corpus)
            self._lap("reading")

            model, word_of, position = self._model(corpus, checkpoints)
            if check_words:
                check_words(model.vocabulary.words)
            held_out = None
            if self._validation is not None:
                held_out = model._held_out(self._validation, self._how, settings.scratch)
            frozen = self._start.frozen_ids(model.vocabulary)
            trainer = self._trainer(model, corpus, word_of, frozen)
            self.threads = trainer.threads
            _warn_of_slow_softmax(model.options, model.vocabulary, self.tokens, self.threads)
            self._lap("preparing")

            Run(model, trainer, position, settings, checkpoints, held_out, self._how.progress).finish()
        return model

    def _corpus(self, checkpoints: Checkpoints | None) -> Corpus:
        if isinstance(self._source, Corpus):
            return self._source
        if checkpoints is None:
            return self._encode(None)
        kept = checkpoints.kept_corpus(self._source, self._how)
        return self._encode(checkpoints.corpus_folder) if kept is None else kept

    # A job on a cluster does the next three things on its workers.

    def _encode(self, folder: Path | None) -> Corpus:
        if folder is None:
            return encode_temporarily(self._settings.scratch, self._source, self._how)
        return encode_to(folder, self._source, self._how)

    def _check(self, corpus: Corpus) -> None:
        corpus._check()

    def _trainer(self, model: Model, corpus: Corpus, word_of: np.ndarray, frozen: np.ndarray) -> Trainer:
        return LocalTrainer(model, corpus._tokens, word_of, frozen, self._how)

    def _model(self, corpus: Corpus, checkpoints: Checkpoints | None) -> tuple[Model, np.ndarray, Position]:
        if restored := checkpoints and checkpoints.restore(corpus):
            model, position = restored
            word_of = corpus._words_in(model.vocabulary)
            log.info("Resuming at %.0f%%.", 100 * position.progress)
        else:
            model, word_of = self._start.model(corpus, self._options)
            check_examples(corpus._tokens, word_of < len(model.vocabulary), "the corpus")
            chunks = -(-len(corpus._tokens) // chunk_size(model.options, len(model.vocabulary)))
            position = Position(model.options, np.zeros(chunks, bool))
        if callable(self._how.tokenizer) and model._tokenizer_name == "function":
            model._tokenizer_function = self._how.tokenizer
        return model, word_of, position


def _warn_of_slow_softmax(options: Options, vocabulary: Vocabulary, tokens: int, threads: int) -> None:
    if options.loss != "softmax":
        return
    kept = np.average(keep_probabilities(vocabulary.counts, options.sample), weights=vocabulary.counts)
    weights = options.epochs * tokens * kept * len(vocabulary) * options.vector_size
    if (hours := weights / _SOFTMAX_WEIGHTS_A_SECOND / threads / 3600) >= 1:
        duration = f"{hours:.0f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
        warnings.warn(
            f"the exact softmax updates all {len(vocabulary):,} words for every example, and will take roughly "
            f"{duration}; loss='negative' takes a tiny part of that, and max_final_vocab shortens it too",
            stacklevel=2,
        )
