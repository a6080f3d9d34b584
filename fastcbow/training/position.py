"""How far a run has come. The order of chunks, the random numbers and the learning rate all follow from that."""

import dataclasses
import math

import numpy as np

from fastcbow.engine import Totals
from fastcbow.kernels.randomness import stream_key
from fastcbow.options import Options


@dataclasses.dataclass
class RunPosition:
    """The epoch that a run is in, and the chunks of the corpus that this epoch has trained on."""

    options: Options
    chunk_size: int  # in tokens
    done: np.ndarray  # a bool for each chunk
    epoch: int = 0  # how many of this run's are complete
    totals: Totals = dataclasses.field(default_factory=Totals)  # of this epoch
    seconds: float = 0.0  # that this epoch has trained
    stopped: bool = False  # by a callback, which ends the run for good

    def __post_init__(self) -> None:
        self._chunks_done = int(np.count_nonzero(self.done))

    @classmethod
    def at_start(cls, options: Options, chunk_size: int, tokens: int) -> "RunPosition":
        """Return the position before the first epoch over so many tokens."""
        chunks = math.ceil(tokens / chunk_size)
        return cls(options, chunk_size, done=np.zeros(chunks, bool))

    @property
    def key(self) -> np.uint64:
        """The key of this epoch's random numbers."""
        return stream_key(self.options.seed, self.epoch)

    @property
    def progress(self) -> float:
        """The share of the whole run that is done, from 0 to 1."""
        return (self.epoch + self._chunks_done / len(self.done)) / self.options.epochs

    def remaining(self) -> np.ndarray:
        """Return the chunks that this epoch has left, in an order that is new each epoch."""
        order = np.random.default_rng([self.options.seed, self.epoch]).permutation(len(self.done))
        return order[~self.done[order]]

    def alphas(self, chunks: int) -> np.ndarray:
        """Return the learning rate at the start of each of the next chunks, and after the last."""
        steps = self.epoch * len(self.done) + self._chunks_done + np.arange(chunks + 1)
        share = steps / (self.options.epochs * len(self.done))
        return self.options.alpha + (self.options.min_alpha - self.options.alpha) * share

    def advance(self, chunks: np.ndarray, seconds: float) -> None:
        """Record that these chunks have been trained on."""
        self.done[chunks] = True
        self._chunks_done += len(chunks)
        self.seconds += seconds

    def next_epoch(self) -> None:
        """Move to the start of the next epoch."""
        self.epoch += 1
        self.done[:] = False
        self._chunks_done = 0
        self.totals = Totals()
        self.seconds = 0.0
