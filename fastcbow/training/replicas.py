"""Training that repeats: replicas learn in rounds on this machine's threads, and none sees another at work."""

import functools
import threading
import time
from collections.abc import Iterator

import numpy as np

from fastcbow.corpus.vocabulary import Indexed
from fastcbow.engine import Engine, Totals, check_memory
from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.training.meeting import meet
from fastcbow.network import Network
from fastcbow.system.machine import usable_cores
from fastcbow.system.signals import uninterrupted
from fastcbow.system.threads import ThreadPool

from .position import Position
from .rounds import Lesson, complete, growing_rounds

_CHUNKS_FOR_A_REPLICA = 64  # in an epoch; with fewer, meeting would take longer than learning
_PARTS_FOR_A_THREAD = 4  # of a merge, so that a slow core holds nobody up


def useful_replicas(workers: int, position: Position) -> int:
    return max(1, min(workers, len(position.done) // _CHUNKS_FOR_A_REPLICA))


def _in_kernel_layout(values: np.ndarray) -> Matrix:
    matrix = Matrix(*values.shape)
    matrix.values[:] = values
    return matrix


class ReplicaTrainer:
    """Each replica is an engine of one thread. The cores decide only how many of them run at once."""

    def __init__(
        self, network: Network, text: Indexed, frozen: np.ndarray, chunk_size: int, replicas: int
    ) -> None:
        check_memory(len(network.counts), network.options, replicas)
        self.threads, self._cores = replicas, min(replicas, usable_cores())
        self.details: dict[str, object] = {}
        self._merged = list(map(_in_kernel_layout, network.matrices))
        network.matrices = self.matrices()
        with ThreadPool(self._cores) as pool:
            self._engines = list(
                pool.map(lambda _: Engine(network, 1, len(text.tokens), frozen, chunk_size), range(replicas))
            )
        self._text = self._engines[0].text(text)
        self._addresses = [
            np.array([matrix.ctypes.data for matrix in copies], np.uint64)
            for copies in zip(*(engine.matrices for engine in self._engines), strict=True)
        ]
        size = network.options.vector_size
        self._rooms = [Matrix(replicas, size) for _ in range(_PARTS_FOR_A_THREAD * self._cores)]

    def compile(self) -> None:
        meet.compile(self._merged[0], self._addresses[0], self._rooms[0], 0, 0)
        self._engines[0].compile(self._text)

    def steps(self, position: Position) -> Iterator[None]:
        """A Ctrl-C drops the round that it comes in, which has not touched the merged weights yet."""
        stop = threading.Event()
        learn = functools.partial(self._learn, stop)
        with ThreadPool(self._cores) as pool:
            try:
                started = time.perf_counter()
                list(pool.map(self._refresh, self._engines))
                for lessons in growing_rounds(position, self.threads, len(self._merged[0].values)):
                    totals = list(pool.map(learn, self._engines, lessons))
                    with uninterrupted():
                        list(pool.map(self._merge, range(len(self._rooms))))
                        complete(position, lessons, totals, time.perf_counter() - started)
                    yield
                    started = time.perf_counter()
            finally:
                stop.set()

    def _refresh(self, engine: Engine) -> None:
        """A callback may have changed the weights."""
        for own, merged in zip(engine.matrices, self._merged, strict=True):
            own[:] = merged.values

    def _learn(self, stop: threading.Event, engine: Engine, lesson: Lesson) -> Totals:
        totals, alphas = Totals(), np.linspace(*lesson.alphas, len(lesson.chunks) + 1)
        for chunks in engine.slices(lesson.chunks):
            if stop.is_set():
                break
            engine.launch(self._text, chunks, alphas[: len(chunks) + 1], lesson.key, totals)
            alphas = alphas[len(chunks) :]
        return totals

    def _merge(self, part: int) -> None:
        """Rows are merged one by one, so where the parts are cut does not change the result."""
        for matrix, addresses in zip(self._merged, self._addresses, strict=True):
            start, stop = (len(matrix.values) * cut // len(self._rooms) for cut in (part, part + 1))
            meet(matrix, addresses, self._rooms[part], start, stop)

    def matrices(self) -> list[np.ndarray]:
        return [matrix.values for matrix in self._merged]

    def mean_loss(self, text: Indexed) -> float:
        """On one thread, since `patience` must see the same bits each time."""
        return self._engines[0].mean_loss(self._engines[0].text(text))
