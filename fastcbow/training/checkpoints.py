"""A checkpoint folder: its lock, its encoded corpus, and the saved state of one run."""

import contextlib
import dataclasses
import itertools
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from fastcbow.corpus import Corpus
from fastcbow.corpus.encoded import open_unchecked, reading_record
from fastcbow.corpus.folder import INDEX
from fastcbow.corpus.sources import Source
from fastcbow.corpus.sources.protocol import Fingerprint
from fastcbow.engine import Totals
from fastcbow.model.model import Model, from_stored, stored_parts
from fastcbow.network.stored import stored_options
from fastcbow.options import Options, Reading
from fastcbow.system import storage
from fastcbow.system.files import PathLike, check_writable
from fastcbow.system.products import CHECKPOINT_FILE

from .job import Job
from .position import Position

STATE = CHECKPOINT_FILE


@contextlib.contextmanager
def locked(directory: PathLike) -> Iterator[Path]:
    """The system drops the lock when the process ends, so a crash leaves none behind."""
    import filelock

    folder = Path(directory).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / "lock").acquire(blocking=False)
    except filelock.Timeout:
        raise BlockingIOError(
            f"{folder} is in use by another run; let that one end, or choose another folder"
        ) from None
    with lock:
        yield folder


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


class Checkpoints:
    """`starting` names what the run starts from, beside its corpus and options. `division` is the job's."""

    def __init__(
        self, folder: Path, resume: bool, starting: dict[str, object], division: dict[str, object] | None
    ) -> None:
        self.folder, self.corpus_folder, self._starting = folder, folder / "corpus", starting
        self._resume, self._division, self._stored = resume, division, None
        if (folder / STATE).exists():
            if not resume:
                raise FileExistsError(
                    f"{folder} has a checkpoint already; carry on from it with --resume (resume=True in Python), "
                    "or choose another folder"
                )
            self._stored = storage.Stored(folder / STATE, "checkpoint")
        check_writable(folder / STATE)  # which also clears what a killed save left

    def _refuse(self, differences: Iterator[str]) -> None:
        if named := list(itertools.islice(differences, 5)):
            raise ValueError(
                f"cannot resume from {self.folder}: {'; '.join(named)}. Undo the change, or choose another folder"
            )

    def check_options(self, options: Options, given: Collection[str]) -> None:
        """A run keeps what it did not choose itself: a preset's values, and options newer than its checkpoint."""
        if self._stored:
            header, old = self._stored.header, dataclasses.asdict(stored_options(self._stored))
            fixed = {*given, *(header["options"] if options.preset == "classic" else ())}
            new = {name: value for name, value in dataclasses.asdict(options).items() if name in fixed}
            changed = (
                f"{name} has changed"
                for name, now in self._starting.items()
                if header["starting"][name] != now
            )
            self._refuse(itertools.chain(_differences(old, new), changed))

    def check_division(self) -> None:
        if self._stored:
            old, new = self._stored.header.get("division"), self._division
            self._refuse(_differences({"deterministic": bool(old)}, {"deterministic": bool(new)}))
            self._refuse(_differences(old or {}, new or {}))

    def kept_corpus(self, source: Source, how: Reading) -> Corpus | None:
        """The corpus of an earlier run, if it is this source's."""
        if not self._resume or not (self._stored or (self.corpus_folder / INDEX).exists()):
            return None
        if self._stored and not (self.corpus_folder / INDEX).exists():
            self._refuse(iter(["its encoded corpus is not there; if the run was given one, give it again"]))
        corpus = open_unchecked(self.corpus_folder)
        old, new = corpus.sources, source.fingerprints()
        differences = _differences(corpus.reading, reading_record(how))
        if old and new:
            differences = itertools.chain(differences, _file_differences(old, new))
        if self._stored:
            self._refuse(differences)
            return corpus
        return None if any(differences) or not (old and new) else corpus

    def restore(self, corpus: Corpus) -> tuple[Model, Position] | None:
        """The saved run, if there is one. Later checkpoints belong to this corpus."""
        self._corpus = {"length": len(corpus.tokens), "counts": storage.checksum(corpus.lexicon.counts)}
        stored, self._stored = self._stored, None  # Windows cannot replace a file that is open
        if stored is None:
            return None
        if stored.header["corpus"] != self._corpus:
            self._refuse(iter(["the encoded corpus is another one"]))
        model, saved = from_stored(stored), stored.header["position"]
        chunks = -(-len(corpus.tokens) // saved["chunk_size"])
        done = np.unpackbits(stored.tensor("chunks_done"), count=chunks).astype(bool)
        return model, Position(
            model.options,
            saved["chunk_size"],
            done,
            saved["epoch"],
            Totals(**saved["totals"]),
            saved["seconds"],
            saved.get("stopped", False),
        )

    def save(self, model: Model, position: Position) -> None:
        header, tensors = stored_parts(model)
        header["position"] = {
            "epoch": position.epoch,
            "chunk_size": position.chunk_size,
            "totals": dataclasses.asdict(position.totals),
            "seconds": position.seconds,
            "stopped": position.stopped,
        }
        header |= {"corpus": self._corpus, "starting": self._starting, "division": self._division}
        storage.write(
            self.folder / STATE, "checkpoint", header, {**tensors, "chunks_done": np.packbits(position.done)}
        )


@contextlib.contextmanager
def checkpoints_of(job: Job) -> Iterator[Checkpoints | None]:
    """The job's checkpoint folder, locked and found to fit it, if it has one."""
    if job.settings.checkpoint is None:
        yield None
        return
    with locked(job.settings.checkpoint) as folder:
        checkpoints = Checkpoints(folder, job.settings.resume, job.start.fingerprint(), job.division())
        checkpoints.check_options(job.options, job.given)
        checkpoints.check_division()
        yield checkpoints
