"""Where a run stands. The order of chunks, the random numbers and the learning rate all follow from it."""

import dataclasses

import numpy as np

from fastcbow.engine import Totals
from fastcbow.kernels.randomness import stream_key
from fastcbow.options import Options


@dataclasses.dataclass
class RunPosition:
    options: Options
    chunk_size: int  # in tokens
    done: np.ndarray  # bool: the chunks that this epoch has trained on
    epoch: int = 0  # how many of this run's are complete
    totals: Totals = dataclasses.field(default_factory=Totals)
    seconds: float = 0.0
    stopped: bool = False  # by a callback, which ends the run for good

    def __post_init__(self) -> None:
        self._chunks_done = int(np.count_nonzero(self.done))

    @property
    def key(self) -> np.uint64:
        return stream_key(self.options.seed, self.epoch)

    @property
    def progress(self) -> float:
        """From 0 to 1 over the whole run."""
        return (self.epoch + self._chunks_done / len(self.done)) / self.options.epochs

    def remaining(self) -> np.ndarray:
        """The epoch's other chunks, in an order that is new each epoch."""
        order = np.random.default_rng([self.options.seed, self.epoch]).permutation(len(self.done))
        return order[~self.done[order]]

    def alphas(self, chunks: int) -> np.ndarray:
        """The learning rate at the start of each of the next chunks, and after the last."""
        steps = self.epoch * len(self.done) + self._chunks_done + np.arange(chunks + 1)
        share = steps / (self.options.epochs * len(self.done))
        return self.options.alpha + (self.options.min_alpha - self.options.alpha) * share

    def advance(self, chunks: np.ndarray, seconds: float) -> None:
        self.done[chunks] = True
        self._chunks_done += len(chunks)
        self.seconds += seconds

    def next_epoch(self) -> None:
        self.done[:] = False
        self.epoch, self._chunks_done, self.totals, self.seconds = self.epoch + 1, 0, Totals(), 0.0


Position = RunPosition  # until its importers have the new name
