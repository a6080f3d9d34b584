"""The client's side of a run on a cluster. It sends chunk numbers, and gets back losses and times."""

import collections
import contextlib
import dataclasses
import functools
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from distributed import Future

from fastcbow.corpus import Corpus
from fastcbow.corpus.sources import Source
from fastcbow.corpus.vocabulary import Indexed
from fastcbow.engine import mean_loss
from fastcbow.options import Reading
from fastcbow.system.signals import uninterrupted
from fastcbow.training.backend import Backend, Prepared, Trainer
from fastcbow.training.job import Job
from fastcbow.training.position import Position
from fastcbow.training.rounds import RoundWork, complete_round, plan_rounds

from . import reading, replica
from .folder import working_folder, write_arrays
from .journal import Journal, Version
from .replica import Outcome, Plan, Shares
from .workers import Workers, connected

_MAX_ROUND_CHUNKS = 1 << 19  # for a replica, which bounds what a fault can cost
# A snapshot replaces the patches when there are this many, or when they hold the weights this many times.
_MAX_PATCHES, _MAX_MODELS = 32, 2


def _files_for_workers(source: Corpus | Source) -> list[str]:
    if isinstance(source, Corpus) and source.token_file is None:
        raise ValueError(
            "a cluster trains on an encoded corpus as it is; encode it with --phrases (phrases= in Python), "
            "or train on its text"
        )
    if (files := [str(source.token_file)] if isinstance(source, Corpus) else source.locations()) is None:
        raise ValueError(
            "a cluster's workers read the corpus themselves, and cannot read this machine's iterables, pipes or "
            "standard input; first encode it into a folder that they see, with fastcbow encode "
            "(Corpus.encode in Python), and train on that"
        )
    return files


@dataclasses.dataclass
class ClusterBackend(Backend):
    workers: Workers

    def encode(self, source: Source, read_options: Reading, folder: Path | None = None) -> Corpus:
        destination = folder or self.workers.folder / "corpus"
        return reading.encode(self.workers, destination, _files_for_workers(source), read_options)

    def check(self, corpus: Corpus) -> None:
        if not corpus.is_checked:
            reading.check_tokens(self.workers, corpus)

    def trainer(self, run: Prepared) -> Trainer:
        return ClusterTrainer(self.job, self.workers, run)


@contextlib.contextmanager
def cluster_backend(job: Job) -> Iterator[Backend]:
    cluster = job.cluster
    assert cluster.client is not None
    files, resumable = _files_for_workers(job.source), job.settings.checkpoint is not None
    with connected(cluster.client, resumable) as client, working_folder(job.settings) as folder:
        workers = Workers(client, folder, files, cluster.replicas)
        try:
            yield ClusterBackend(job, workers)
        finally:
            workers.release()


def _round_length(share: int, replicas: int, chunk_size: int, round_tokens: int | None) -> int:
    """In chunks. More replicas drift apart faster, so they must be merged more often for the same quality."""
    if round_tokens is not None:
        return min(-(-round_tokens // chunk_size), share)
    rounds_per_epoch = min(max(4, 10 * replicas - 16), 32)
    return min(-(-share // rounds_per_epoch), _MAX_ROUND_CHUNKS)


class ClusterTrainer:
    def __init__(self, job: Job, workers: Workers, run: Prepared) -> None:
        network, replicas, size = run.model.network, len(workers.homes), run.position.chunk_size
        self._job, self._workers, self._network = job, workers, network
        journal, shares = Journal(workers.folder, replicas), Shares(run.position, replicas)
        self._length = _round_length(shares.length, replicas, size, job.cluster.round_tokens)
        self._records: list[dict[str, float]] = []
        self.details: dict[str, object] = {
            "cluster": {"replicas": replicas, "round_tokens": self._length * size, "rounds": self._records}
        }

        self._version, self._patch_bytes = Version(0, 0), 0  # those since the snapshot
        self._merged = list(map(np.ascontiguousarray, network.matrices))
        self._merged_rounds: int | None = 0
        shapes = tuple(matrix.shape for matrix in network.matrices)
        threads = 1 if job.settings.deterministic else job.read_options.workers
        self._plan = Plan(
            journal, shares, network.options, shapes, reading.token_file(run.corpus), size, threads
        )
        write_arrays(workers.folder / "tables", [network.counts, network.tree, run.text.word_of, run.frozen])
        self._handles: dict[str, Future] = {}
        self._regroup()
        for part in range(replicas):
            journal.write_snapshot(0, part, self._merged)
        asked = [workers.submit(home, replica.threads_of, handle) for home, handle in self._handles.items()]
        self.threads = sum(workers.results(asked))

    def _regroup(self) -> None:
        self._workers.regroup()
        open_handle, old = functools.partial(replica.open_handle, self._plan), self._handles
        self._handles = {
            home: old[home] if home in old else self._workers.submit(home, open_handle)
            for home in dict.fromkeys(self._workers.homes)
        }

    def steps(self, position: Position) -> Iterator[None]:
        weight_bytes = sum(matrix.nbytes for matrix in self._merged)
        for works in plan_rounds(position, self._plan.shares.queues(position), lambda _: self._length):
            started, old = time.perf_counter(), self._version
            takes_snapshot = (
                old.rounds - old.snapshot >= _MAX_PATCHES or self._patch_bytes >= _MAX_MODELS * weight_bytes
            )
            outcomes, patch_bytes = self._run(works, takes_snapshot)
            seconds = time.perf_counter() - started
            with uninterrupted():
                self._version = Version(old.rounds + 1, old.rounds if takes_snapshot else old.snapshot)
                self._patch_bytes = patch_bytes + (0 if takes_snapshot else self._patch_bytes)
                complete_round(position, works, [outcome.totals for outcome in outcomes], seconds)
            self._records.append(_record(position.epoch + 1, seconds, outcomes, patch_bytes))
            if takes_snapshot:
                self._plan.journal.drop(old.snapshot, old.rounds)
            yield

    def _run(self, works: list[RoundWork], takes_snapshot: bool) -> tuple[list[Outcome], int]:
        self._regroup()
        workers, journal, rounds = self._workers, self._plan.journal, self._version.rounds
        # Each patch is read once, where it was written, and Dask takes it to the other workers.
        latest = (
            workers.each(functools.partial(journal.read_patch, rounds), range(len(works))) if rounds else []
        )
        trained = []
        for number, (home, work) in enumerate(zip(workers.homes, works, strict=True)):
            task = functools.partial(replica.train, number, work, self._version, takes_snapshot)
            trained.append(
                workers.items(home, workers.submit(home, task, self._handles[home], *latest), len(works) + 1)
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
        return results[: len(works)], sum(results[len(works) :])

    def matrices(self) -> list[np.ndarray]:
        rounds, self._merged_rounds = self._merged_rounds, None  # unknown if this is interrupted
        self._plan.journal.catch_up([self._merged], rounds, self._version)
        self._merged_rounds = self._version.rounds
        views = [matrix[:] for matrix in self._merged]
        for view in views:
            view.flags.writeable = False  # the workers would never hear of a callback's change
        return views

    def mean_loss(self, text: Indexed) -> float:
        return mean_loss(self._network, text, self._job.read_options.threads)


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
