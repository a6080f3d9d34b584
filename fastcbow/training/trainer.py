"""What the epoch loop needs of whoever does the arithmetic, and the trainer that does it on this machine."""

import time
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from ..engine import Engine
from ..model import Model
from ..options import Reading
from ..progress import announcing_compiles
from .position import Position
from .signals import uninterrupted


class Trainer(Protocol):
    threads: int

    def steps(self, position: Position) -> Iterator[None]:
        """Train the rest of the epoch. At each pause, and after a Ctrl-C, `position` agrees with the weights."""

    def update_model(self) -> None:
        """Make the model's weights the current ones."""

    def mean_loss(self, tokens: np.ndarray, word_of: np.ndarray) -> float:
        """The loss on held-out text, after `update_model`."""


class LocalTrainer:
    def __init__(
        self, model: Model, tokens: np.ndarray, word_of: np.ndarray, frozen: np.ndarray, how: Reading
    ) -> None:
        self._model, self._engine = model, Engine(model, how.threads, len(tokens), frozen)
        model._matrices = self._engine.matrices
        self._text, self.threads = self._engine.text(tokens, word_of), self._engine.threads
        with announcing_compiles("the training kernel", how.progress):
            self._engine.compile(self._text)

    def steps(self, position: Position) -> Iterator[None]:
        for chunks in self._engine.slices(position.remaining()):
            with uninterrupted():
                started = time.perf_counter()
                self._engine.launch(
                    self._text, chunks, position.alphas(len(chunks)), position.key, position.totals
                )
                position.advance(chunks, time.perf_counter() - started)
            yield

    def update_model(self) -> None:
        self._model._matrices = self._engine.matrices

    def mean_loss(self, tokens: np.ndarray, word_of: np.ndarray) -> float:
        return self._engine.mean_loss(self._engine.text(tokens, word_of))
