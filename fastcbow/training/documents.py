"""A run's second phase, after the word vectors: training the table that gives documents their vectors."""

import contextlib
import time
import warnings

import numpy as np

from fastcbow.documents.bags import kernel_text
from fastcbow.documents.passages import Passages, find_passages
from fastcbow.documents.start import starting_table
from fastcbow.documents.state import TrainingState
from fastcbow.documents.trainer import TableTrainer
from fastcbow.model.embedding import document_ends_of
from fastcbow.system.progress import Progress, announcing_compiles
from fastcbow.system.threads import ThreadPool, uninterrupted

from .backend import PreparedRun
from .checkpoints import Checkpoints
from .job import Job

_TRAINING_PER_SAVE = 4  # at least this many times as long as a save took, however often saves are asked for


class DocumentPhase:
    """Trains the table of a run whose word vectors are finished, with progress, Ctrl-C and checkpoints."""

    def __init__(self, job: Job, run: PreparedRun, checkpoints: Checkpoints | None) -> None:
        self._job = job
        self._run = run
        self._checkpoints = checkpoints
        self._state = checkpoints.document_state if checkpoints else None
        self._saved_batches = self._state.batches_done if self._state else None
        self._share_done = 0.0
        self._next_save = time.monotonic() + job.settings.checkpoint_every

    def finish(self) -> None:
        """Train to the end, and save the last checkpoint. The run's model then has the table."""
        try:
            self._train()
            self._save()
        except KeyboardInterrupt as interrupt:
            # A scheduler or an impatient user often sends a second signal.
            with contextlib.suppress(KeyboardInterrupt), uninterrupted():
                self._save_for(interrupt)
            raise

    def _train(self) -> None:
        job = self._job
        model = self._run.model
        shows_progress = job.read_options.progress
        text = kernel_text(self._run.text)
        ends = document_ends_of(self._run.corpus)
        with announcing_compiles("the kernels for documents", shows_progress):
            passages = find_passages(text, ends, len(model.vocabulary), job.settings.scratch)
            state = self._state = self._state or self._first_state(passages)
            model.document_table = state.table
            threads = 1 if job.settings.deterministic else job.read_options.threads
            trainer = TableTrainer(passages, state, model.options, threads)
            trainer.compile()
        progress = Progress("Documents", trainer.total_batches, shows_progress, state.batches_done)
        with progress, ThreadPool(trainer.threads) as pool:
            while state.batches_done < trainer.total_batches:
                epoch = 1 + state.batches_done // trainer.epoch_batches
                with uninterrupted():
                    done = trainer.train_slice(pool)
                    self._share_done = state.batches_done / trainer.total_batches
                detail = f"epoch {epoch}/{model.options.document_epochs}, loss {done.loss:.3f}"
                progress.update(state.batches_done, done.tokens, detail)
                self._save_if_due()

    def _first_state(self, passages: Passages) -> TrainingState:
        model = self._run.model
        table = starting_table(
            passages,
            model.vocabulary.words,
            model.exported_matrix(),
            options=model.options,
            has_earlier_knowledge=self._job.settings.initial_vectors is not None,
            threads=self._job.read_options.threads,
        )
        return TrainingState(table=table, squares=np.zeros(len(table), np.float32))

    def _save_if_due(self) -> None:
        started = time.monotonic()
        if started >= self._next_save:
            self._save()
            ended = time.monotonic()
            spacing = max(self._job.settings.checkpoint_every, _TRAINING_PER_SAVE * (ended - started))
            self._next_save = ended + spacing

    def _save(self) -> bool:
        """Save a checkpoint, and return whether the folder now has this state."""
        if (
            self._checkpoints is None
            or self._state is None
            or self._state.batches_done == self._saved_batches
        ):
            return True
        try:
            self._checkpoints.save(self._run.model, self._run.position, self._state)
        except OSError as error:  # a full disk is no reason to end a run
            warnings.warn(f"{error.strerror}; any earlier checkpoint is still good", stacklevel=2)
            return False
        self._saved_batches = self._state.batches_done
        return True

    def _save_for(self, interrupt: KeyboardInterrupt) -> None:
        """Save the run, and let the exception carry the model."""
        vars(interrupt)["model"] = self._run.model
        interrupt.add_note(
            f"Training stopped after the word vectors, at {self._share_done:.0%} of the documents."
        )
        if self._checkpoints and self._save():
            interrupt.add_note(self._checkpoints.how_to_resume())
        interrupt.add_note("The partly trained model is this exception's .model: sys.last_value.model")
