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
from fastcbow.training.patches import size_of
from fastcbow.training.position import Position
from fastcbow.training.rounds import Lesson, Schedule, complete

from . import replica
from .journal import Follower, Journal, Version
from .reading import token_file
from .replica import Outcome, Plan
from .workers import Workers

# A snapshot replaces the patches when there are this many, or when they hold the weights this many times.
_MOST_PATCHES, _MOST_MODELS = 32, 2


class ClusterTrainer:
    def __init__(self, workers: Workers, run: Prepared, how: Reading, round_tokens: int | None) -> None:
        network, replicas, size = run.model.network, len(workers.homes), run.position.chunk_size
        self._workers, self._network, self._how = workers, network, how
        self._schedule = schedule = Schedule(run.position, replicas, round_tokens)
        self._rounds: list[dict[str, float]] = []
        self.details: dict[str, object] = {
            "cluster": {"replicas": replicas, "round_tokens": schedule.round_tokens, "rounds": self._rounds}
        }

        self._journal, self._version = Journal(workers.folder, replicas), Version(0, 0)
        self._merged = list(map(np.ascontiguousarray, network.matrices))
        self._follower = Follower(self._journal, self._merged, rounds=0)
        self._patch_bytes = 0  # since the snapshot
        shapes = tuple(matrix.shape for matrix in network.matrices)
        self._plan = Plan(
            self._journal, schedule, network.options, shapes, token_file(run.corpus), size, how.workers
        )
        self._plan.write_tables(network, run.text.word_of, run.frozen)
        self._seats: dict[str, Future] = {}
        self._regroup()
        for part in range(replicas):
            self._journal.write_snapshot(0, part, self._merged)
        asked = [workers.submit(home, replica.threads_at, seat) for home, seat in self._seats.items()]
        self.threads = sum(workers.results(asked))

    def _regroup(self) -> None:
        self._workers.regroup()
        take_seat, old = functools.partial(replica.take_seat, self._plan), self._seats
        self._seats = {
            home: old[home] if home in old else self._workers.submit(home, take_seat)
            for home in dict.fromkeys(self._workers.homes)
        }

    def steps(self, position: Position) -> Iterator[None]:
        for lessons in self._schedule.rounds(position):
            self._train_round(position, lessons)
            yield

    def _train_round(self, position: Position, lessons: list[Lesson]) -> None:
        started, old = time.perf_counter(), self._version
        takes_snapshot = (
            old.rounds - old.snapshot >= _MOST_PATCHES
            or self._patch_bytes >= _MOST_MODELS * size_of(self._merged)
        )
        outcomes, patch_bytes = self._run(lessons, takes_snapshot)
        seconds = time.perf_counter() - started
        with uninterrupted():
            self._version = Version(old.rounds + 1, old.rounds if takes_snapshot else old.snapshot)
            self._patch_bytes = patch_bytes + (0 if takes_snapshot else self._patch_bytes)
            complete(position, lessons, [outcome.totals for outcome in outcomes], seconds)
        self._rounds.append(_record(position.epoch + 1, seconds, outcomes, patch_bytes))
        if takes_snapshot:
            self._journal.drop(old.snapshot, old.rounds)

    def _run(self, lessons: list[Lesson], takes_snapshot: bool) -> tuple[list[Outcome], int]:
        self._regroup()
        workers, journal, rounds = self._workers, self._journal, self._version.rounds
        # Each patch is read once, where it was written, and Dask takes it to the other workers.
        latest = (
            workers.each(functools.partial(journal.read_patch, rounds), range(len(lessons))) if rounds else []
        )
        trained = []
        for number, (home, lesson) in enumerate(zip(workers.homes, lessons, strict=True)):
            task = functools.partial(replica.train, number, lesson, self._version, takes_snapshot)
            trained.append(
                workers.items(home, workers.submit(home, task, self._seats[home], *latest), len(lessons) + 1)
            )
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
        results = workers.results([*outcomes, *merged])
        return results[: len(lessons)], sum(results[len(lessons) :])

    def matrices(self) -> list[np.ndarray]:
        self._follower.catch_up(self._version)
        views = [matrix[:] for matrix in self._merged]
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
