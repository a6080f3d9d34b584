"""The epochs of a run of `train`: its progress bar, validation, callbacks, checkpoints and guards."""

import contextlib
import time
import warnings
from collections.abc import Iterator

import numpy as np

from fastcbow.model.model import Epoch
from fastcbow.system.progress import Progress, log
from fastcbow.system.threads import uninterrupted

from .backend import PreparedRun, Trainer
from .checkpoints import Checkpoints
from .diagnosis import guessing_loss
from .epochs import HOPELESS_LOSS, USELESS_CONTINUED_LOSS, USELESS_LOSS, EpochLoop
from .job import Job

_TRAINING_PER_SAVE = 4  # at least this many times as long as a save took, however often saves are asked for


class SupervisedLoop(EpochLoop):
    """Trains a prepared run to its end. The run's model then has the weights."""

    def __init__(self, job: Job, run: PreparedRun, trainer: Trainer, checkpoints: Checkpoints | None) -> None:
        self._model = run.model
        self._position = run.position
        self._held_out = run.held_out
        self._settings = job.settings
        self._trainer = trainer
        self._checkpoints = checkpoints
        self._progress = Progress("Training", 1, job.read_options.progress, run.position.progress)
        self._guessing_loss = guessing_loss(run.model.network)
        self._words_shown = 0
        self._is_in_callback = False
        self._saved_state = self._state()
        self._next_save = time.monotonic() + job.settings.checkpoint_every

    def finish(self) -> None:
        """Train until the last epoch ends or something stops the run, and save the last checkpoint."""
        if self._position.stopped:
            log.info("A callback ended this run after epoch %d.", self._position.epoch)
        try:
            with self._progress:
                self.run()
            self._check_last_loss()
            self._update_model()
            self._save()
        except BaseException as error:
            # After any other error, the weights may be ahead of the position, or useless.
            if isinstance(error, KeyboardInterrupt) or self._is_in_callback:
                # A scheduler or an impatient user often sends a second signal.
                with contextlib.suppress(KeyboardInterrupt), uninterrupted():
                    self._save_for(error)
            raise

    def is_over(self) -> bool:
        if self._position.stopped or self._position.epoch >= self._model.options.epochs:
            return True
        return self._is_out_of_patience()

    def begin_epoch(self) -> None:
        self._words_shown = self._position.totals.words  # a resumed epoch has some already

    def train_epoch(self) -> Iterator[None]:
        return self._trainer.train_epoch(self._position)

    def report_progress(self) -> None:
        totals = self._position.totals
        if not totals.mean_loss < HOPELESS_LOSS * self._guessing_loss:  # or it is NaN
            raise self._divergence_error()
        detail = f"epoch {self._position.epoch + 1}/{self._model.options.epochs}, loss {totals.mean_loss:.3f}"
        self._progress.update(self._position.progress, totals.words - self._words_shown, detail)
        self._words_shown = totals.words
        self._save_if_due()

    def end_epoch(self) -> None:
        if self._held_out or self._settings.callbacks:
            self._update_model()
        record = self._record_of_epoch()
        with uninterrupted():
            self._model.history.append(record)
            self._position.next_epoch()
        self._call_back(record)

    def _record_of_epoch(self) -> Epoch:
        validation_loss = self._trainer.mean_loss(self._held_out) if self._held_out else None
        totals = self._position.totals
        if not totals.examples and self._position.epoch == 0:
            warnings.warn(
                "subsampling left the first epoch no examples; on so small a corpus set sample=0",
                stacklevel=2,
            )
        return Epoch(
            epoch=len(self._model.history) + 1,
            loss=totals.mean_loss,
            words=totals.words,
            seconds=self._position.seconds,
            validation_loss=validation_loss,
        )

    def _call_back(self, record: Epoch) -> None:
        self._is_in_callback = (
            True  # it stays so after an error, which tells `finish` that the weights are good
        )
        for callback in self._settings.callbacks:
            answer = callback(self._model, record)
            if isinstance(answer, bool | np.bool_) and answer:
                self._position.stopped = True
        self._is_in_callback = False

    def _is_out_of_patience(self) -> bool:
        patience = self._settings.patience
        if not patience:
            return False
        history = self._model.history
        this_run = history[len(history) - self._position.epoch :]
        losses = [record.validation_loss for record in this_run if record.validation_loss is not None]
        if not losses:
            return False
        epochs_since_best = len(losses) - 1 - np.argmin(losses)
        if epochs_since_best < patience:
            return False
        log.info("Stopped early: the validation loss has not fallen for %d epoch(s).", patience)
        return True

    def _update_model(self) -> None:
        """Give the model the trainer's current weights."""
        self._model.network.matrices = self._trainer.matrices()
        self._model.weights_changed()
        if not self._model.network.is_finite():
            raise self._divergence_error()

    def _check_last_loss(self) -> None:
        history = self._model.history
        is_continued = len(history) != self._position.epoch
        factor = USELESS_CONTINUED_LOSS if is_continued else USELESS_LOSS
        if history[-1].loss > factor * self._guessing_loss:
            raise self._divergence_error()

    def _divergence_error(self) -> FloatingPointError:
        options = self._model.options
        epoch = min(self._position.epoch + 1, options.epochs)
        return FloatingPointError(
            f"training diverged in epoch {epoch}: it predicts far worse than guessing; "
            f"lower alpha, which is {options.alpha:g}"
        )

    def _state(self) -> tuple[float, int, bool]:
        """Return what tells one checkpoint of this run from another."""
        return self._position.progress, self._position.epoch, self._position.stopped

    def _save_if_due(self) -> None:
        started = time.monotonic()
        if self._checkpoints is None or started < self._next_save:
            return
        self._update_model()
        self._save()
        ended = time.monotonic()
        self._next_save = ended + max(self._settings.checkpoint_every, _TRAINING_PER_SAVE * (ended - started))

    def _save(self) -> bool:
        """Save a checkpoint, and return whether the folder now has this position."""
        if self._checkpoints is None or self._state() == self._saved_state:
            return True
        try:
            self._checkpoints.save(self._model, self._position)
        except OSError as error:  # a full disk is no reason to end a run
            warnings.warn(f"{error.strerror}; any earlier checkpoint is still good", stacklevel=2)
            return False
        self._saved_state = self._state()
        return True

    def _save_for(self, error: BaseException) -> None:
        """Save the run, and let the exception that stops it carry the model."""
        self._update_model()
        vars(error)["model"] = self._model
        error.add_note(f"Training stopped at {self._position.progress:.0%}.")
        if self._checkpoints and self._save():
            error.add_note(self._checkpoints.how_to_resume())
        error.add_note("The partly trained model is this exception's .model: sys.last_value.model")
