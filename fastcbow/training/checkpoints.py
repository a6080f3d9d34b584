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
from fastcbow.corpus.sources.protocol import Fingerprint
from fastcbow.corpus.tokenization import ModelReading
from fastcbow.documents.state import TrainingState
from fastcbow.engine import Totals
from fastcbow.model.model import Model, from_stored, stored_parts
from fastcbow.network.stored import stored_options
from fastcbow.system import storage
from fastcbow.system.files import check_writable, locked
from fastcbow.system.own_files import CHECKPOINT_FILE
from fastcbow.system.progress import log

from .backend import Backend
from .job import Job
from .position import RunPosition


def _file_differences(old: list[Fingerprint], new: list[Fingerprint]) -> Iterator[str]:
    for before, now in itertools.zip_longest(old, new):
        if before is None or now is None:
            yield f"{now['name']} was added" if before is None else f"{before['name']} is missing"
        elif before["name"] != now["name"]:
            yield f"{now['name']} stands in place of {before['name']}"
        elif before["size"] != now["size"]:
            yield f"{now['name']} had {before['size']} bytes and has {now['size']}"
        elif before["sample"] != now["sample"]:
            yield f"the text of {now['name']} has changed"


def _differences(old: dict[str, object], new: dict[str, object]) -> Iterator[str]:
    return (f"{name} was {old[name]!r} and is {value!r}" for name, value in new.items() if old[name] != value)


def _is_untouched(old: list[Fingerprint] | None, new: list[Fingerprint] | None) -> bool:
    """Whether the files' times show that nothing has written to them. Older corpora have no times to compare."""
    if not old or not new or any(_file_differences(old, new)):
        return False
    return all(
        "times" not in before or (now["times"] and now["times"] == before["times"])
        for before, now in zip(old, new, strict=True)
    )


def _checksums(corpus: Corpus) -> dict[str, int]:
    arrays = {"tokens": corpus.tokens, "words": corpus.lexicon.words, "counts": corpus.lexicon.counts}
    if corpus.document_ends is not None:
        arrays["document_ends"] = corpus.document_ends
    return {"length": len(corpus.tokens)} | {name: storage.checksum(array) for name, array in arrays.items()}


class Checkpoints:
    def __init__(self, folder: Path, job: Job) -> None:
        self.folder, self._file, self._job = folder, folder / CHECKPOINT_FILE, job
        self._starting, self._stored = job.start.fingerprint(), None
        self.document_state: TrainingState | None = None  # after `restore`, if the run had come so far
        if self._file.exists():
            if not job.settings.resume:
                raise FileExistsError(
                    f"{folder} has a checkpoint already; continue with --resume (resume=True in Python), "
                    "or choose another folder"
                )
            self._stored = storage.Stored(self._file, "checkpoint")
            self._refuse(self._changed_options(self._stored))
        check_writable(self._file)  # which also clears what a killed save left

    def _refuse(self, differences: Iterable[str], cure: str = "Undo the change") -> None:
        if named := list(itertools.islice(differences, 5)):
            raise ValueError(
                f"cannot resume from {self.folder}: {'; '.join(named)}. {cure}, or choose another folder"
            )

    def _changed_options(self, stored: storage.Stored) -> Iterator[str]:
        """A run keeps what it did not choose itself: a preset's values, and options newer than its checkpoint."""
        header, job = stored.header, self._job
        options = job.fixed_options()
        yield from _differences(dataclasses.asdict(stored_options(stored)), options)
        yield from (
            f"{name} has changed" for name, now in self._starting.items() if header["starting"][name] != now
        )
        old, new = header.get("division"), job.division()
        if old and new:
            yield from _differences(old, new)
        elif old or new:
            yield f"deterministic was {bool(old)} and is {bool(new)}"

    def corpus(self, source: Source, backend: Backend) -> Corpus:
        """The source, encoded in the folder. An earlier run's serves if it is of the same text."""
        folder = self.folder / "corpus"
        if self._job.settings.resume and (folder / INDEX).exists():
            kept, files = Corpus.open(folder), source.fingerprints()
            changes = list(_differences(kept.reading, reading_record(self._job.read_options)))
            if not changes and _is_untouched(kept.sources, files):
                return kept
            if self._stored:
                self._refuse(changes)
                self._refuse(_file_differences(kept.sources, files) if kept.sources and files else ())
                self._compare_text(source, kept, backend)
                return kept
        elif self._stored:
            self._refuse(["its encoded corpus is not there"], "If the run was given one, give it again")
        return backend.encode(source, self._job.read_options, folder)

    def _compare_text(self, source: Source, kept: Corpus, backend: Backend) -> None:
        log.info("Reading the text again, to check that it has not changed.")
        options: dict[str, Any] = vars(self._job.read_options) | {"like": kept.tokenization}
        now = backend.encode(source, ModelReading(**options))
        # A used-up generator brings no other text, and an older corpus has fewer checksums.
        if len(now) and not _checksums(kept).items() <= _checksums(now).items():
            self._refuse(
                ["the text is not the one that the run began with"],
                f"To resume with that one, give {kept.directory} as the corpus",
            )

    def restore(self, corpus: Corpus) -> tuple[Model, RunPosition] | None:
        """The saved run, if there is one. Later checkpoints belong to this corpus."""
        self._corpus = _checksums(corpus)
        stored, self._stored = self._stored, None  # Windows cannot replace a file that is open
        if stored is None:
            return None
        if not stored.header["corpus"].items() <= self._corpus.items():  # older ones have fewer checksums
            self._refuse(["the encoded corpus is another one"])
        model, saved = from_stored(stored), stored.header["position"]
        chunks = -(-len(corpus.tokens) // saved["chunk_size"])
        done = np.unpackbits(stored.tensor("chunks_done"), count=chunks).astype(bool)
        saved = saved | {"totals": Totals(**saved["totals"])}
        squares = stored.optional_tensor("document_squares", (len(model.vocabulary),))
        if squares is not None and model.document_table is not None:
            self.document_state = TrainingState(
                model.document_table, squares, stored.header["document_batches"]
            )
        return model, RunPosition(model.options, done=done, **saved)

    def save(self, model: Model, position: RunPosition, document_state: TrainingState | None = None) -> None:
        header, tensors = stored_parts(model)
        saved = {name: getattr(position, name) for name in ("epoch", "chunk_size", "seconds", "stopped")}
        header["position"] = saved | {"totals": dataclasses.asdict(position.totals)}
        header |= {"corpus": self._corpus, "starting": self._starting, "division": self._job.division()}
        if document_state is not None:
            header["document_batches"] = document_state.batches_done
            tensors["document_squares"] = document_state.squares
        storage.write(
            self._file, "checkpoint", header, {**tensors, "chunks_done": np.packbits(position.done)}
        )


@contextlib.contextmanager
def checkpoints_of(job: Job) -> Iterator[Checkpoints | None]:
    """The job's checkpoint folder, locked and found to fit it, if it has one."""
    if job.settings.checkpoint is None:
        yield None
        return
    folder = Path(job.settings.checkpoint).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / "lock"):
        yield Checkpoints(folder, job)
