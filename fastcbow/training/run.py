"""The epoch loop."""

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
        self._saved_at, self._saved_progress = time.monotonic(), self.position.progress
        self._saved_epoch = self.position.epoch
        try:
            with Progress("Training", 1, self.shows_progress, self.position.progress) as progress:
                while self.position.epoch < self.model.options.epochs and not self._out_of_patience():
                    self._train_epoch(progress)
                    record = self._close_epoch()
                    answers = [callback(self.model, record) for callback in self.settings.callbacks]
                    if any(isinstance(answer, bool | np.bool_) and answer for answer in answers):
                        break
            self._update_model()
            self._save()
        except KeyboardInterrupt as interrupt:
            self._update_model()
            interrupt.model = self.model  # type: ignore[attr-defined]
            interrupt.add_note(f"Training stopped at {self.position.progress:.0%}.")
            if self.checkpoints and self._save():
                interrupt.add_note(
                    f"The checkpoint is in {self.checkpoints.folder}. To carry on, run the same again with "
                    "--resume (resume=True in Python)."
                )
            interrupt.add_note("The partly trained model is this exception's .model: sys.last_value.model")
            raise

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
            if time.monotonic() - self._saved_at >= self.settings.checkpoint_every and self.checkpoints:
                self._update_model()
                self._save()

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

    def _save(self) -> bool:
        """Whether the folder now has this position. A full disk is no reason to end a run."""
        state = self.position.progress, self.position.epoch
        if self.checkpoints is None or state == (self._saved_progress, self._saved_epoch):
            return True
        try:
            self.checkpoints.save(self.model, self.position)
            self._saved_progress, self._saved_epoch = state
        except OSError as error:
            warnings.warn(f"{error.strerror}; any earlier checkpoint is still good", stacklevel=2)
        self._saved_at = time.monotonic()
        return state == (self._saved_progress, self._saved_epoch)
