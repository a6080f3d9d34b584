"""A job from start to end: read its corpus, prepare a model for that, and go through the epochs."""

import contextlib
import dataclasses
import time
import warnings
from collections.abc import Callable

import numpy as np

from fastcbow.corpus import Corpus
from fastcbow.corpus.diagnosis import check_examples
from fastcbow.corpus.encoded import indexed
from fastcbow.engine import chunk_size
from fastcbow.model.model import Epoch, Model, held_out
from fastcbow.system.progress import Progress, announcing_compiles, log
from fastcbow.system.threads import uninterrupted

from .backend import Backend, PreparedRun, Trainer
from .checkpoints import Checkpoints
from .diagnosis import guessing_loss, warn_of_collapse, warn_of_slow_softmax
from .job import Job
from .position import RunPosition

WordCheck = Callable[[list[str]], None]

# A run has diverged at these multiples of the loss of guessing: on its way, and in its last epoch.
_HOPELESS_LOSS, _USELESS_LOSS = 1000, 2
_USELESS_CONTINUED_LOSS = 10  # a trained model may be surprised by its new text
_TRAINING_PER_SAVE = 4  # at least this many times as long as a save took, however often saves are asked for


@dataclasses.dataclass
class Result:
    """A model, and what a report says of its run."""

    model: Model
    tokens: int
    threads: int
    seconds: dict[str, float]
    details: dict[str, object]


def run_job(
    job: Job, backend: Backend, checkpoints: Checkpoints | None, check_words: WordCheck | None
) -> Result:
    """`check_words` sees the vocabulary before any training, and may refuse it."""
    times = [time.perf_counter()]
    if isinstance(job.source, Corpus):
        corpus = job.source
    elif checkpoints:
        corpus = checkpoints.corpus(job.source, backend)
    else:
        corpus = backend.encode(job.source, job.read_options)
    times.append(time.perf_counter())

    run = prepare(job, corpus, checkpoints)
    model, network = run.model, run.model.network
    if check_words:
        check_words(model.vocabulary.words)
    with announcing_compiles("the training kernel", job.read_options.progress):
        trainer = backend.trainer(run)
    threads, details = trainer.threads, trainer.details
    warn_of_slow_softmax(network, len(corpus), threads)
    times.append(time.perf_counter())

    EpochLoop(job, run, trainer, checkpoints).finish()
    del trainer
    # One at a time, so that each of the trainer's matrices is freed before the next is copied.
    network.w_in = network.w_in.copy()
    network.w_out = network.w_out.copy()
    network.w_positions = network.w_positions.copy()
    job.start.restore_signs(model)
    warn_of_collapse(network)
    seconds = np.diff([*times, time.perf_counter()]).tolist()
    phases = dict(zip(("reading", "preparing", "training"), seconds, strict=True))
    return Result(model, len(corpus), threads, phases, details)


def prepare(job: Job, corpus: Corpus, checkpoints: Checkpoints | None) -> PreparedRun:
    if restored := checkpoints and checkpoints.restore(corpus):
        model, position = restored
        text = indexed(corpus, model.vocabulary)
        log.info("Resuming at %.0f%%.", 100 * position.progress)
    else:
        model, text = job.start.model(corpus, job.start.options(job.given, corpus))
        check_examples(text, len(model.vocabulary), "the corpus")
        size = chunk_size(model.network)
        position = RunPosition(model.options, size, np.zeros(-(-len(text.tokens) // size), bool))
    model.tokenization = model.tokenization.given(job.read_options.tokenizer)
    validation = None
    if job.validation is not None:
        validation = held_out(model, job.validation, job.read_options, job.settings.scratch)
    return PreparedRun(model, position, corpus, text, validation, job.start.frozen_ids(model.vocabulary))


class EpochLoop:
    def __init__(self, job: Job, run: PreparedRun, trainer: Trainer, checkpoints: Checkpoints | None) -> None:
        self.model, self.position, self.held_out = run.model, run.position, run.held_out
        self.settings, self.shows_progress = job.settings, job.read_options.progress
        self.trainer, self.checkpoints, self._in_callback = trainer, checkpoints, False
        self._saved, self._next_save = self._state(), time.monotonic() + self.settings.checkpoint_every

    def finish(self) -> None:
        """Train until the last epoch ends or something stops the run."""
        if self.position.stopped:
            log.info("A callback ended this run after epoch %d.", self.position.epoch)
        try:
            with Progress("Training", 1, self.shows_progress, self.position.progress) as progress:
                while not self._is_over():
                    self._train_epoch(progress)
                    self._call_back(self._close_epoch())
            history = self.model.history
            useless = _USELESS_LOSS if len(history) == self.position.epoch else _USELESS_CONTINUED_LOSS
            if history[-1].loss > useless * guessing_loss(self.model.network):
                raise self._diverged()
            self._update_model()
            self._save()
        except BaseException as error:
            # After any other error, the weights may be ahead of the position, or useless.
            if isinstance(error, KeyboardInterrupt) or self._in_callback:
                # A scheduler or an impatient user often sends a second signal.
                with contextlib.suppress(KeyboardInterrupt), uninterrupted():
                    self._save_for(error)
            raise

    def _save_for(self, error: BaseException) -> None:
        """Save the run, and let the exception that stops it carry the model."""
        self._update_model()
        vars(error)["model"] = self.model
        error.add_note(f"Training stopped at {self.position.progress:.0%}.")
        if self.checkpoints and self._save():
            error.add_note(
                f"The checkpoint is in {self.checkpoints.folder}. To resume, run the same again with "
                "--resume (resume=True in Python)."
            )
        error.add_note("The partly trained model is this exception's .model: sys.last_value.model")

    def _is_over(self) -> bool:
        position = self.position
        return position.stopped or position.epoch >= self.model.options.epochs or self._out_of_patience()

    def _call_back(self, record: Epoch) -> None:
        self._in_callback = True
        for callback in self.settings.callbacks:
            answer = callback(self.model, record)
            if isinstance(answer, bool | np.bool_) and answer:
                self.position.stopped = True
        self._in_callback = False

    def _train_epoch(self, progress: Progress) -> None:
        position, options = self.position, self.model.options
        words, highest_loss = position.totals.words, _HOPELESS_LOSS * guessing_loss(self.model.network)
        for _ in self.trainer.train_epoch(position):
            if not position.totals.mean_loss < highest_loss:
                raise self._diverged()
            detail = f"epoch {position.epoch + 1}/{options.epochs}, loss {position.totals.mean_loss:.3f}"
            progress.update(position.progress, position.totals.words - words, detail)
            words = position.totals.words
            if self.checkpoints and (started := time.monotonic()) >= self._next_save:
                self._update_model()
                self._save()
                spacing = _TRAINING_PER_SAVE * (time.monotonic() - started)
                self._next_save = time.monotonic() + max(self.settings.checkpoint_every, spacing)

    def _close_epoch(self) -> Epoch:
        position, history = self.position, self.model.history
        if self.held_out or self.settings.callbacks:
            self._update_model()
        validation_loss = self.trainer.mean_loss(self.held_out) if self.held_out else None
        totals = position.totals
        if not totals.examples and position.epoch == 0:
            warnings.warn(
                "subsampling left the first epoch no examples; on so small a corpus set sample=0",
                stacklevel=2,
            )
        record = Epoch(len(history) + 1, totals.mean_loss, totals.words, position.seconds, validation_loss)
        with uninterrupted():
            history.append(record)
            position.next_epoch()
        return record

    def _out_of_patience(self) -> bool:
        if not self.settings.patience:
            return False
        history = self.model.history[len(self.model.history) - self.position.epoch :]
        losses = [record.validation_loss for record in history if record.validation_loss is not None]
        if not losses or len(losses) - 1 - np.argmin(losses) < self.settings.patience:
            return False
        log.info("Stopped early: the validation loss has not fallen for %d epoch(s).", self.settings.patience)
        return True

    def _update_model(self) -> None:
        self.model.network.matrices = self.trainer.matrices()
        self.model.weights_changed()
        if not self.model.network.is_finite():
            raise self._diverged()

    def _diverged(self) -> FloatingPointError:
        return FloatingPointError(
            f"training diverged in epoch {min(self.position.epoch + 1, self.model.options.epochs)}: it predicts far "
            f"worse than guessing; lower alpha, which is {self.model.options.alpha:g}"
        )

    def _state(self) -> tuple[float, int, bool]:
        return self.position.progress, self.position.epoch, self.position.stopped

    def _save(self) -> bool:
        """Whether the folder now has this position. A full disk is no reason to end a run."""
        if self.checkpoints is None or self._state() == self._saved:
            return True
        try:
            self.checkpoints.save(self.model, self.position)
        except OSError as error:
            warnings.warn(f"{error.strerror}; any earlier checkpoint is still good", stacklevel=2)
            return False
        self._saved = self._state()
        return True
