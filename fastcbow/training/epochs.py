"""The loop over the epochs, and the loop over an epoch's chunks. `train` and gensim's `Word2Vec` share them."""

import abc
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastcbow.engine import Engine
from fastcbow.system.threads import uninterrupted

from .position import RunPosition

# A run has diverged when its loss is this many times the loss of guessing.
HOPELESS_LOSS = 1000  # at any time
USELESS_LOSS = 2  # in its last epoch
USELESS_CONTINUED_LOSS = 10  # in the last epoch of a trained model, which its new text may surprise

_MIN_TURNS = 32
_CHUNKS_PER_TURN = 512


class EpochLoop(abc.ABC):
    """The order of a run's steps. A subclass says what happens at each."""

    def run(self) -> None:
        """Train epoch after epoch, until `is_over`."""
        while not self.is_over():
            self.begin_epoch()
            for _ in self.train_epoch():
                self.report_progress()
            self.end_epoch()

    @abc.abstractmethod
    def is_over(self) -> bool:
        """Return whether the run has had its last epoch."""

    @abc.abstractmethod
    def begin_epoch(self) -> None:
        """Prepare for the next epoch."""

    @abc.abstractmethod
    def train_epoch(self) -> Iterator[None]:
        """Train the rest of the epoch, and pause several times a second."""

    @abc.abstractmethod
    def report_progress(self) -> None:
        """Do what is due at a pause."""

    @abc.abstractmethod
    def end_epoch(self) -> None:
        """Record the epoch, call the callbacks, and move on to the next."""


class EngineWithText(NamedTuple):
    engine: Engine
    text: Any  # what `engine.text` made of the corpus


def train_chunks(engines: Sequence[EngineWithText], position: RunPosition) -> Iterator[None]:
    """Train on the chunks that the epoch has left, and pause after each launch.

    Several engines take turns on the same chunks. At each pause, and after a Ctrl-C, `position` agrees with
    the weights.
    """
    for chunks in _portions(engines, position.remaining()):
        with uninterrupted():
            started = time.perf_counter()
            alphas = position.alphas(len(chunks))
            for engine, text in engines:
                engine.launch(text, chunks, alphas, position.key, position.totals)
            position.advance(chunks, time.perf_counter() - started)
        yield


def _portions(engines: Sequence[EngineWithText], chunks: np.ndarray) -> Iterable[np.ndarray]:
    """Cut the chunks into the portions of single launches."""
    if len(engines) == 1:
        return engines[0].engine.slices(chunks)
    # An engine's slices follow the clock. Where engines take turns, that would change the result.
    turns = max(_MIN_TURNS, len(chunks) // _CHUNKS_PER_TURN)
    return filter(len, np.array_split(chunks, turns))
