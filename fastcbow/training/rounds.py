"""Training in rounds: each replica of the weights trains on its own chunks, and then they are merged.

`ReplicaTrainer` does that on this machine's threads, for deterministic runs. A cluster uses the same plan and merge.
"""

import functools
import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fastcbow.corpus.vocabulary import Indexed
from fastcbow.engine import Engine, Totals, check_memory
from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.training.merging import merge_replicas
from fastcbow.kernels.training.subsampling import ExampleSource
from fastcbow.network import Network
from fastcbow.system.machine import usable_cores
from fastcbow.system.threads import ThreadPool, uninterrupted

from .position import RunPosition

_MIN_CHUNKS_PER_REPLICA = 64  # in an epoch; with fewer, merging would take longer than training
# The first and the last round are this many times as long as the usual one.
_FIRST_LENGTH = 0.1
_LAST_LENGTH = 3
# With this many tokens for each replica, a merge takes a few hundredths of a round's time.
_AMPLE_TOKENS_PER_WORD = 8
_AMPLE_TOKENS = 1 << 17
_PARTS_PER_THREAD = 4  # of a merge, so that a slow core holds nobody up


class RoundWork(NamedTuple):
    """One replica's work in one round."""

    chunks: np.ndarray
    alphas: np.ndarray  # the learning rate at the start of each chunk, and after the last
    key: np.uint64


def plan_rounds(
    position: RunPosition, queues: list[np.ndarray], round_length: Callable[[RunPosition], int]
) -> Iterator[list[RoundWork]]:
    """Yield the epoch's other rounds, from a queue of chunks for each replica.

    The caller advances `position` after each round.
    `round_length` gives the chunks for each replica from the position alone, so a resumed run gets the same rounds.
    """
    while any(map(len, queues)):
        length = round_length(position)
        portions = [queue[:length] for queue in queues]
        queues = [queue[length:] for queue in queues]
        alphas = position.alphas(sum(map(len, portions)))
        yield [
            RoundWork(chunks, np.linspace(alphas[0], alphas[-1], len(chunks) + 1), position.key)
            for chunks in portions
        ]


def launches(engine: Engine, text: ExampleSource, work: RoundWork, totals: Totals) -> Iterator[None]:
    """Train on the work and add to `totals`, with a pause after each launch."""
    alphas = work.alphas
    for chunks in engine.slices(work.chunks):
        engine.launch(text, chunks, alphas[: len(chunks) + 1], work.key, totals)
        alphas = alphas[len(chunks) :]
        yield


def complete_round(
    position: RunPosition, works: list[RoundWork], totals: list[Totals], seconds: float
) -> None:
    """Add the replicas' totals to the position, and advance it past the round."""
    for more in totals:
        position.totals.loss += more.loss
        position.totals.examples += more.examples
        position.totals.words += more.words
    position.advance(np.concatenate([work.chunks for work in works]), seconds)


def useful_replicas(workers: int, position: RunPosition) -> int:
    """Return for how many of these workers the corpus has enough chunks."""
    return max(1, min(workers, len(position.done) // _MIN_CHUNKS_PER_REPLICA))


class ReplicaTrainer:
    """Trains deterministically. Each replica is an engine of one thread, and the cores only run them."""

    def __init__(
        self, network: Network, text: Indexed, frozen: np.ndarray, chunk_size: int, replicas: int
    ) -> None:
        check_memory(len(network.counts), network.options, replicas)
        self.threads = replicas
        self._cores = min(replicas, usable_cores())
        self.details: dict[str, object] = {}
        self._merged = [Matrix(*values.shape) for values in network.matrices]
        for merged, values in zip(self._merged, network.matrices, strict=True):
            merged.values[:] = values
        network.matrices = self.matrices()

        def new_replica(_: int) -> Engine:
            return Engine(network, threads=1, tokens=len(text.tokens), frozen=frozen, chunk=chunk_size)

        with ThreadPool(self._cores) as pool:
            self._engines = list(pool.map(new_replica, range(replicas)))
        self._text = self._engines[0].text(text)
        self._engines[0].compile(self._text)
        merge_replicas(Matrix(0, network.options.vector_size), [])  # compiles

    def train_epoch(self, position: RunPosition) -> Iterator[None]:
        """Train round after round. A Ctrl-C drops its round, which has not touched the merged weights yet."""
        stop = threading.Event()
        train = functools.partial(self._train, stop)
        parts = _PARTS_PER_THREAD * self._cores
        remaining = position.remaining()
        queues = [remaining[k :: self.threads] for k in range(self.threads)]
        with ThreadPool(self._cores) as pool:
            try:
                started = time.perf_counter()
                list(pool.map(self._refresh, self._engines))
                for works in plan_rounds(position, queues, self._round_length):
                    totals = list(pool.map(train, self._engines, works))
                    with uninterrupted():
                        list(pool.map(self._merge, range(parts), [parts] * parts))
                        complete_round(position, works, totals, time.perf_counter() - started)
                    yield
                    started = time.perf_counter()
            finally:
                stop.set()

    def _round_length(self, position: RunPosition) -> int:
        """Return the chunks for each replica in the next round.

        Rounds are shortest at first, when the learning rate is high and replicas drift apart fastest.
        """
        epochs = position.options.epochs
        words = len(self._merged[0].values)
        rounds = round(25 * self.threads ** (1 / 3) * epochs**0.5)  # in the run; found by measurement
        usual = epochs * len(position.done) / (self.threads * rounds)
        length = usual * (_FIRST_LENGTH + (_LAST_LENGTH - _FIRST_LENGTH) * position.progress)
        ample = max(_AMPLE_TOKENS_PER_WORD * words, _AMPLE_TOKENS) / position.chunk_size
        return math.ceil(min(length, ample))

    def _refresh(self, engine: Engine) -> None:
        """Copy the merged weights to a replica, since a callback may have changed them."""
        for own, merged in zip(engine.matrices, self._merged, strict=True):
            own[:] = merged.values

    def _train(self, stop: threading.Event, engine: Engine, work: RoundWork) -> Totals:
        totals = Totals()
        for _ in launches(engine, self._text, work, totals):
            if stop.is_set():
                break
        return totals

    def _merge(self, part: int, parts: int) -> None:
        for number, merged in enumerate(self._merged):
            merge_replicas(merged, [engine.matrices[number] for engine in self._engines], part, parts)

    def matrices(self) -> list[np.ndarray]:
        return [matrix.values for matrix in self._merged]

    def mean_loss(self, text: Indexed) -> float:
        """Return the loss on held-out text. It uses one thread, so that `patience` always sees the same bits."""
        return self._engines[0].mean_loss(self._engines[0].text(text))
