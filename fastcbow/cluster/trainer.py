"""Training in rounds, as the client directs it. It sends chunk numbers, and gets back losses and times."""

import collections
import functools
import time
from collections.abc import Iterator

import numpy as np
from distributed import Future

from fastcbow.corpus.vocabulary import Indexed
from fastcbow.engine import mean_loss
from fastcbow.options import Reading
from fastcbow.system.signals import uninterrupted
from fastcbow.training.backend import Prepared
from fastcbow.training.position import Position

from . import replica
from .journal import Follower, Journal, Version, size_of
from .reading import token_file
from .replica import Lesson, Outcome, Plan
from .workers import Workers

_MOST_CHUNKS = 1 << 19  # for a replica in a round, which bounds what a fault can cost
# A snapshot replaces the patches when there are this many, or when they hold the weights this many times.
_MOST_PATCHES, _MOST_MODELS = 32, 4


def rounds_in_an_epoch(replicas: int) -> int:
    """More replicas drift apart faster, so they must meet more often for the same quality."""
    return min(max(4, 10 * replicas - 16), 32)


class ClusterTrainer:
    def __init__(self, workers: Workers, run: Prepared, how: Reading, round_tokens: int | None) -> None:
        network, replicas, size = run.model.network, len(workers.homes), run.position.chunk_size
        self._workers, self._network, self._how = workers, network, how
        self._share = -(-len(run.text.tokens) // (size * replicas))  # in chunks, like the round
        self._round = min(-(-self._share // rounds_in_an_epoch(replicas)), _MOST_CHUNKS)
        if round_tokens is not None:
            self._round = min(-(-round_tokens // size), self._share)
        self._rounds: list[dict[str, float]] = []
        self.details: dict[str, object] = {
            "cluster": {"replicas": replicas, "round_tokens": self._round * size, "rounds": self._rounds}
        }

        self._journal, self._version = Journal(workers.folder, replicas), Version(0, 0)
        self._merged = Follower(self._journal, list(map(np.ascontiguousarray, network.matrices)), 0)
        self._patch_bytes = 0  # since the snapshot
        shapes = tuple(matrix.shape for matrix in network.matrices)
        self._plan = Plan(self._journal, network.options, shapes, token_file(run.corpus), size, how.workers)
        self._plan.write_tables(network, run.text.word_of, run.frozen)
        self._seats: dict[str, Future] = {}
        self._regroup()
        for part in range(replicas):
            self._journal.write_snapshot(0, part, self._merged.matrices)
        asked = [workers.submit(home, replica.threads_at, seat) for home, seat in self._seats.items()]
        self.threads = sum(map(workers.result, asked))

    def _regroup(self) -> None:
        self._workers.regroup()
        take_seat, old = functools.partial(replica.take_seat, self._plan), self._seats
        self._seats = {
            home: old[home] if home in old else self._workers.submit(home, take_seat)
            for home in dict.fromkeys(self._workers.homes)
        }

    def steps(self, position: Position) -> Iterator[None]:
        # A replica keeps to one stretch of the corpus, so its worker reads and caches no other.
        remaining = position.remaining()
        owners = remaining // self._share
        stops = np.cumsum(np.bincount(owners, minlength=self._journal.ranges))
        queues = np.split(remaining[np.argsort(owners, kind="stable")], stops[:-1])
        for start in range(0, max(map(len, queues)), self._round):
            self._train_round(position, [queue[start : start + self._round] for queue in queues])
            yield

    def _train_round(self, position: Position, portions: list[np.ndarray]) -> None:
        started, chunks, old = time.perf_counter(), np.concatenate(portions), self._version
        takes_snapshot = (
            old.rounds - old.snapshot >= _MOST_PATCHES
            or self._patch_bytes >= _MOST_MODELS * size_of(self._merged.matrices)
        )
        first, last = position.alphas(len(chunks))[[0, -1]]
        outcomes, patch_bytes = self._run(
            [
                Lesson(k, old, takes_snapshot, own, (first, last), position.key)
                for k, own in enumerate(portions)
            ]
        )
        seconds = time.perf_counter() - started
        with uninterrupted():
            self._version = Version(old.rounds + 1, old.rounds if takes_snapshot else old.snapshot)
            self._patch_bytes = patch_bytes + (0 if takes_snapshot else self._patch_bytes)
            for outcome in outcomes:
                position.totals.loss += outcome.totals.loss
                position.totals.examples += outcome.totals.examples
                position.totals.words += outcome.totals.words
            position.advance(chunks, seconds)
        self._rounds.append(_record(position.epoch + 1, seconds, outcomes, patch_bytes))
        if takes_snapshot:
            self._journal.drop(old.snapshot, old.rounds)

    def _run(self, lessons: list[Lesson]) -> tuple[list[Outcome], int]:
        self._regroup()
        workers, journal, rounds = self._workers, self._journal, self._version.rounds
        # Each patch is read once, where it was written, and Dask takes it to the other workers.
        latest = (
            workers.each(functools.partial(journal.read_patch, rounds), range(len(lessons))) if rounds else []
        )
        trained = [
            workers.items(
                home,
                workers.submit(home, functools.partial(replica.train, lesson), self._seats[home], *latest),
                len(lessons) + 1,
            )
            for home, lesson in zip(workers.homes, lessons, strict=True)
        ]
        merged = [
            workers.submit(
                home,
                functools.partial(replica.merge, journal, rounds + 1, part),
                *(own[part] for own in trained),
            )
            for part, home in enumerate(workers.homes)
        ]
        outcomes = [own[-1] for own in trained]
        del latest, trained  # Dask can now free each as soon as it has been used
        return list(map(workers.result, outcomes)), sum(map(workers.result, merged))

    def matrices(self) -> list[np.ndarray]:
        self._merged.catch_up(self._version)
        views = [matrix[:] for matrix in self._merged.matrices]
        for view in views:
            view.flags.writeable = False  # the workers would never hear of a callback's change
        return views

    def mean_loss(self, text: Indexed) -> float:
        return mean_loss(self._network, text, self._how.threads)


def _record(epoch: int, seconds: float, outcomes: list[Outcome], patch_bytes: int) -> dict[str, float]:
    """Merging is all the time in which the busiest worker did not train. Bytes are for a worker a replica."""
    busy: dict[str, float] = collections.defaultdict(float)
    for outcome in outcomes:
        busy[outcome.worker] += outcome.seconds
    return {
        "epoch": epoch,
        "seconds": seconds,
        "merging_share": max(0, 1 - max(busy.values()) / seconds),
        "bytes_moved": sum(outcome.bytes_sent for outcome in outcomes) + patch_bytes * (len(outcomes) - 1),
        "bytes_merged": patch_bytes,
    }
