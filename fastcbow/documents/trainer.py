"""Trains the documents' table, a slice of an epoch at a time."""

import dataclasses
import time

import numpy as np

from fastcbow.kernels.documents.halves import Batch, Learner, train_batches
from fastcbow.kernels.randomness import stream_key
from fastcbow.options import Options
from fastcbow.system.threads import ThreadPool

from .passages import LONGEST_PASSAGE, Passages
from .state import TrainingState

BATCH_SIZE = 32
LEARNING_RATE = 0.3  # the length of a row's first step, before the word's weight

# The softmax's temperature falls between these, with the root of the passages past this many.
_HIGHEST_TEMPERATURE = 0.4
_LOWEST_TEMPERATURE = 0.08
_SMALL_COLLECTION = 7000

# A word's row is moved for at most this share of the passages, or this many of them.
_MOVED_SHARE = 0.002
_MOVED_PASSAGES = 100

_SLICE_SECONDS = 0.2  # between looks at Ctrl-C, the progress bar and checkpoints
_FIRST_SLICE = 32  # batches for each thread
_LEAST_BATCHES = 4  # of an epoch, for each thread
_STREAM = 1  # tells these random numbers from those of the word vectors


@dataclasses.dataclass
class Slice:
    """What a slice of training did."""

    tokens: int
    loss: float  # the mean for one half of a passage


def _temperature(passages: int) -> float:
    """Return a lower one for a larger collection, which has finer subjects to tell apart."""
    falling = _HIGHEST_TEMPERATURE * (_SMALL_COLLECTION / max(passages, _SMALL_COLLECTION)) ** 0.5
    return max(falling, _LOWEST_TEMPERATURE)


def _update_chances(passages: Passages) -> np.ndarray:
    """Return the share of each word's passages that move its row.

    Frequent words learn enough from some of theirs, and threads would wait for each other's rows.
    """
    enough = max(_MOVED_PASSAGES, _MOVED_SHARE * len(passages))
    return (enough / np.maximum(passages.frequencies, enough)).astype(np.float32)


class TableTrainer:
    """Moves a `TrainingState` on. With one thread, the result does not depend on where it pauses."""

    def __init__(self, passages: Passages, state: TrainingState, options: Options, threads: int) -> None:
        self._passages = passages
        self._state = state
        self._seed = options.seed
        self.epoch_batches = -(-len(passages) // BATCH_SIZE)
        # A passage alone has no others to be told from.
        self.total_batches = options.document_epochs * self.epoch_batches if len(passages) > 1 else 0
        self._batch_size = -(-len(passages) // max(self.epoch_batches, 1))
        self.threads = max(1, min(threads, self.epoch_batches // _LEAST_BATCHES))
        self._slice_batches = _FIRST_SLICE * self.threads
        self._learner = Learner(
            table=state.table,
            squares=state.squares,
            rates=LEARNING_RATE * passages.word_weights(),
            chances=_update_chances(passages),
            temperature=_temperature(len(passages)),
        )
        self._buffers = [
            Batch.empty(self._batch_size, LONGEST_PASSAGE, *state.table.shape) for _ in range(self.threads)
        ]

    def compile(self) -> None:
        no_spans = np.zeros((0, self._batch_size, 2), np.int64)
        train_batches.compile(self._passages.text, no_spans, np.uint64(0), self._learner, self._buffers[0])

    def train_slice(self, pool: ThreadPool) -> Slice:
        """Train for a moment, but not past the end of the epoch."""
        started = time.perf_counter()
        epoch, first = divmod(self._state.batches_done, self.epoch_batches)
        count = min(self._slice_batches, self.epoch_batches - first)
        spans = self._spans(epoch, np.arange(first, first + count))
        key = stream_key(self._seed, epoch, _STREAM)
        tasks = [
            pool.submit(train_batches, self._passages.text, share, key, self._learner, buffers)
            for share, buffers in zip(np.array_split(spans, self.threads), self._buffers, strict=True)
        ]
        loss = sum(task.result() for task in tasks)
        self._state.batches_done += count
        if count == self._slice_batches:
            fitting = int(count * _SLICE_SECONDS / (time.perf_counter() - started))
            self._slice_batches = self.threads * max(1, fitting // self.threads)
        return Slice(tokens=int(np.diff(spans).sum()), loss=loss / count)

    def _spans(self, epoch: int, batches: np.ndarray) -> np.ndarray:
        """Return the passages of these batches of an epoch, as (batches, passages, 2).

        The corpus is cut into as many parts as a batch has passages, and each batch takes the next one of each
        part, from a random start. So a batch is mixed even if the corpus is sorted, and nothing is shuffled.
        """
        edges = np.arange(self._batch_size + 1) * len(self._passages) // self._batch_size
        sizes = np.diff(edges)
        starts = np.random.default_rng([self._seed, epoch, _STREAM]).integers(sizes)
        chosen = edges[:-1] + (starts + batches[:, None]) % sizes
        return np.asarray(self._passages.spans).take(chosen, axis=0)
