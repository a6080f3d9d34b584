"""A checkpoint folder: its lock, its encoded corpus, and the saved state of one run."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fastcbow.corpus import Corpus
from fastcbow.corpus.folder import INDEX
from fastcbow.corpus.index import reading_record
from fastcbow.corpus.sources import Source
from fastcbow.corpus.tokenization import ModelReading
from fastcbow.documents.state import TrainingState
from fastcbow.engine import Totals
from fastcbow.model.model import Model, from_stored, stored_parts
from fastcbow.system import storage
from fastcbow.system.files import check_writable, locked
from fastcbow.system.own_files import CHECKPOINT_FILE
from fastcbow.system.progress import log

from .backend import Backend
from .changes import (
    are_untouched,
    changed_files,
    changed_options,
    changed_values,
    corpus_checksums,
    is_same_corpus,
)
from .job import Job
from .position import RunPosition

_NAMED_CHANGES = 5  # in one message


class Checkpoints:
    """A run's checkpoint folder. Making one refuses a checkpoint that was saved under other options."""

    def __init__(self, folder: Path, job: Job) -> None:
        self.folder = folder
        self.document_state: TrainingState | None = None  # after `restore`, if the run had come so far
        self._file = folder / CHECKPOINT_FILE
        self._job = job
        self._starting = job.start.fingerprint()
        self._stored: storage.Stored | None = None
        if self._file.exists():
            if not job.settings.resume:
                raise FileExistsError(
                    f"{folder} has a checkpoint already; continue with --resume (resume=True in Python), "
                    "or choose another folder"
                )
            self._stored = storage.Stored(self._file, "checkpoint")
            self._refuse(changed_options(self._stored, job, self._starting))
        check_writable(self._file)  # which also clears what a killed save left

    def _refuse(self, changes: Iterable[str], cure: str = "Undo the change") -> None:
        """Raise if there are any changes."""
        if named := list(itertools.islice(changes, _NAMED_CHANGES)):
            raise ValueError(
                f"cannot resume from {self.folder}: {'; '.join(named)}. {cure}, or choose another folder"
            )

    def how_to_resume(self) -> str:
        """Return what to tell the user of a stopped run."""
        flag = "" if self._job.settings.resume else " with --resume (resume=True in Python)"
        return f"The checkpoint is in {self.folder}. To resume, run the same again{flag}."

    def corpus(self, source: Source, backend: Backend) -> Corpus:
        """Return the source, encoded in the folder. An earlier run's corpus serves if it is of the same text."""
        folder = self.folder / "corpus"
        if self._job.settings.resume and (folder / INDEX).exists():
            kept = Corpus.open(folder)
            files = source.fingerprints()
            changes = list(changed_values(kept.reading, reading_record(self._job.read_options)))
            if not changes and are_untouched(kept.sources, files):
                return kept
            if self._stored:
                self._refuse(changes)
                if kept.sources and files:
                    self._refuse(changed_files(kept.sources, files))
                self._compare_text(source, kept, backend)
                return kept
        elif self._stored:
            self._refuse(["its encoded corpus is not there"], "If the run was given one, give it again")
        return backend.encode(source, self._job.read_options, folder)

    def _compare_text(self, source: Source, kept: Corpus, backend: Backend) -> None:
        log.info("Reading the text again, to check that it has not changed.")
        options: dict[str, Any] = vars(self._job.read_options) | {"like": kept.tokenization}
        now = backend.encode(source, ModelReading(**options))
        if len(now) == 0:  # a used-up generator brings no other text
            return
        if not is_same_corpus(corpus_checksums(kept), corpus_checksums(now)):
            self._refuse(
                ["the text is not the one that the run began with"],
                f"To resume with that one, give {kept.directory} as the corpus",
            )

    def restore(self, corpus: Corpus) -> tuple[Model, RunPosition] | None:
        """Return the saved run, if there is one. Later checkpoints belong to this corpus."""
        self._corpus = corpus_checksums(corpus)
        stored = self._stored
        self._stored = None  # Windows cannot replace a file that is open
        if stored is None:
            return None
        if not is_same_corpus(stored.header["corpus"], self._corpus):
            self._refuse(["the encoded corpus is another one"])
        model = from_stored(stored)
        squares = stored.optional_tensor("document_squares", (len(model.vocabulary),))
        if squares is not None and model.document_table is not None:
            self.document_state = TrainingState(
                table=model.document_table, squares=squares, batches_done=stored.header["document_batches"]
            )
        return model, _stored_position(stored, model, len(corpus.tokens))

    def save(self, model: Model, position: RunPosition, document_state: TrainingState | None = None) -> None:
        """Replace the checkpoint. `document_state` is given once the word vectors are finished."""
        header, tensors = stored_parts(model)
        header["position"] = {
            "epoch": position.epoch,
            "chunk_size": position.chunk_size,
            "seconds": position.seconds,
            "stopped": position.stopped,
            "totals": dataclasses.asdict(position.totals),
        }
        tensors["chunks_done"] = np.packbits(position.done)
        header["corpus"] = self._corpus
        header["starting"] = self._starting
        header["division"] = self._job.division()
        if document_state is not None:
            header["document_batches"] = document_state.batches_done
            tensors["document_squares"] = document_state.squares
        storage.write(self._file, "checkpoint", header, tensors)


def _stored_position(stored: storage.Stored, model: Model, tokens: int) -> RunPosition:
    fields = dict(stored.header["position"])
    totals = Totals(**fields.pop("totals"))
    chunks = -(-tokens // fields["chunk_size"])
    done = np.unpackbits(stored.tensor("chunks_done"), count=chunks).astype(bool)
    return RunPosition(model.options, done=done, totals=totals, **fields)


@contextlib.contextmanager
def checkpoints_of(job: Job) -> Iterator[Checkpoints | None]:
    """Lock the job's checkpoint folder for the block, and give it. A job without one gives None."""
    if job.settings.checkpoint is None:
        yield None
        return
    folder = Path(job.settings.checkpoint).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / "lock"):
        yield Checkpoints(folder, job)
