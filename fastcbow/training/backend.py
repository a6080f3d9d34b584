"""The reading and the arithmetic of a run, done on this machine. `cluster` has another backend."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from fastcbow.corpus import Corpus
from fastcbow.corpus.encoded import encode_temporarily, encode_to
from fastcbow.corpus.sources import Source
from fastcbow.corpus.vocabulary import Indexed
from fastcbow.engine import Engine
from fastcbow.model import Model
from fastcbow.options import Reading

from .epochs import EngineWithText, train_chunks
from .job import Job
from .position import RunPosition
from .rounds import ReplicaTrainer, useful_replicas


@dataclasses.dataclass
class PreparedRun:
    """A run that is ready to train, from its start or from a checkpoint."""

    model: Model
    position: RunPosition
    corpus: Corpus
    text: Indexed
    held_out: Indexed | None
    frozen: np.ndarray  # the ids of the words whose rows of W stay


class Trainer(Protocol):
    """Holds the weights during a run, and updates them."""

    threads: int
    details: dict[str, object]  # more for the report

    def train_epoch(self, position: RunPosition) -> Iterator[None]:
        """Train the rest of the epoch. At each pause, and after a Ctrl-C, `position` agrees with the weights."""

    def matrices(self) -> list[np.ndarray]:
        """Return the current weights, as a `Network` holds them. They may be views."""

    def mean_loss(self, text: Indexed) -> float:
        """Return the loss on held-out text. Call `matrices` first."""


class HogwildTrainer:
    """All threads update one copy of the weights, without locks."""

    def __init__(self, run: PreparedRun, threads: int) -> None:
        network = run.model.network
        self._engine = Engine(
            network, threads, tokens=len(run.text.tokens), frozen=run.frozen, chunk=run.position.chunk_size
        )
        network.matrices = self._engine.matrices  # frees the network's own copy
        self.threads = self._engine.threads
        self.details: dict[str, object] = {}
        self._text = self._engine.text(run.text)
        self._engine.compile(self._text)

    def train_epoch(self, position: RunPosition) -> Iterator[None]:
        return train_chunks([EngineWithText(self._engine, self._text)], position)

    def matrices(self) -> list[np.ndarray]:
        return self._engine.matrices

    def mean_loss(self, text: Indexed) -> float:
        return self._engine.mean_loss(self._engine.text(text))


@dataclasses.dataclass
class Backend:
    """Reads and trains on this machine."""

    job: Job

    def encode(self, source: Source, read_options: Reading, folder: Path | None = None) -> Corpus:
        """Encode the source into this folder, or into a temporary file if there is none."""
        if folder is None:
            return encode_temporarily(self.job.settings.scratch, source, read_options)
        return encode_to(folder, source, read_options)

    def trainer(self, run: PreparedRun) -> Trainer:
        """Choose and make the run's trainer."""
        network = run.model.network
        workers = self.job.workers
        # The exact softmax's threads share each example, and so are deterministic as they are.
        if not self.job.settings.deterministic or network.options.loss == "softmax":
            return HogwildTrainer(run, workers)
        replicas = useful_replicas(workers, run.position)
        if replicas == 1:
            return HogwildTrainer(run, 1)
        return ReplicaTrainer(network, run.text, run.frozen, run.position.chunk_size, replicas)
