"""The epoch loop."""

import contextlib
import dataclasses
import time
import warnings

import numpy as np

from fastcbow.corpus.vocabulary import Indexed
from fastcbow.model import Epoch, Model
from fastcbow.options import Settings
from fastcbow.system.progress import Progress, log
from fastcbow.system.signals import uninterrupted

from .backend import Trainer
from .checkpoints import Checkpoints
from .position import Position

_HIGHEST_SANE_LOSS = 1000  # for one decision; guessing costs 0.7, or log V under softmax
_TRAINING_PER_SAVE = 4  # at least this many times as long as a save took, however often saves are asked for


@dataclasses.dataclass
class Run:
    model: Model
    trainer: Trainer
    position: Position
    settings: Settings
    checkpoints: Checkpoints | None
    held_out: Indexed | None
    shows_progress: bool | None

    def finish(self) -> None:
        """Train until the last epoch ends or something stops the run."""
        self._saved, self._next_save = self._state(), time.monotonic() + self.settings.checkpoint_every
        self._in_callback = False
        if self.position.stopped:
            log.info("A callback ended this run after epoch %d.", self.position.epoch)
        try:
            with Progress("Training", 1, self.shows_progress, self.position.progress) as progress:
                while not self._is_over():
                    self._train_epoch(progress)
                    self._call_back(self._close_epoch())
            self._update_model()
            self._save()
        except BaseException as error:
            # After any other error, the weights may be ahead of the position, or useless.
            if isinstance(error, KeyboardInterrupt) or self._in_callback:
                # A scheduler or an impatient user often sends a second signal.
                with contextlib.suppress(KeyboardInterrupt), uninterrupted():
                    self._hand_over(error)
            raise

    def _hand_over(self, error: BaseException) -> None:
        """Save the run, and let the exception that stops it carry the model."""
        self._update_model()
        vars(error)["model"] = self.model
        error.add_note(f"Training stopped at {self.position.progress:.0%}.")
        if self.checkpoints and self._save():
            error.add_note(
                f"The checkpoint is in {self.checkpoints.folder}. To carry on, run the same again with "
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
        words = position.totals.words
        for _ in self.trainer.steps(position):
            decisions = self.model.network.loss.decisions(options)
            if not position.totals.mean_loss < _HIGHEST_SANE_LOSS * decisions:
                raise self._diverged()
            detail = f"epoch {position.epoch + 1}/{options.epochs}, loss {position.totals.mean_loss:.3f}"
            progress.update(position.progress, position.totals.words - words, detail)
            words = position.totals.words
            if self.checkpoints and (started := time.monotonic()) >= self._next_save:
                self._update_model()
                self._save()
                now = time.monotonic()
                self._next_save = now + max(
                    self.settings.checkpoint_every, _TRAINING_PER_SAVE * (now - started)
                )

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
        history = (
            self.model.history[len(self.model.history) - self.position.epoch :]
            if self.settings.patience
            else []
        )
        losses = [record.validation_loss for record in history if record.validation_loss is not None]
        if not losses or len(losses) - 1 - np.argmin(losses) < (self.settings.patience or 0):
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
            f"training diverged in epoch {min(self.position.epoch + 1, self.model.options.epochs)}: the weights grew "
            f"without bound or became NaN; lower alpha, which is {self.model.options.alpha:g}"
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
