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
from fastcbow.system.threads import uninterrupted
from fastcbow.training.backend import Backend, PreparedRun, Trainer
from fastcbow.training.job import Job
from fastcbow.training.position import RunPosition
from fastcbow.training.rounds import RoundWork, complete_round, plan_rounds

from . import encoding, replica
from .folder import working_folder, write_arrays
from .journal import Journal
from .replica import JobPlan, RoundResult
from .shares import Shares
from .workers import Workers, connected

_MAX_ROUND_CHUNKS = 1 << 19  # for a replica, which bounds what a fault can cost


def _files_for_workers(source: Corpus | Source) -> list[str]:
    """Return the paths and URLs from which workers read the source, or refuse one that they cannot reach."""
    if isinstance(source, Corpus) and source.token_file is None:
        raise ValueError(
            "a cluster trains on an encoded corpus as it is; encode it with --phrases (phrases= in Python), "
            "or train on its text"
        )
    files = [str(source.token_file)] if isinstance(source, Corpus) else source.locations()
    if files is None:
        raise ValueError(
            "a cluster's workers read the corpus themselves, and cannot read this machine's iterables, pipes or "
            "standard input; first encode it into a folder that they see, with fastcbow encode "
            "(Corpus.encode in Python), and train on that"
        )
    return files


@dataclasses.dataclass
class ClusterBackend(Backend):
    """Reads and trains on a cluster's workers."""

    workers: Workers

    def encode(self, source: Source, read_options: Reading, folder: Path | None = None) -> Corpus:
        destination = folder or self.workers.folder / "corpus"
        files = _files_for_workers(source)
        return encoding.encode(
            self.workers, destination, files, read_options, files_are_documents=source.files_are_documents
        )

    def trainer(self, run: PreparedRun) -> Trainer:
        return ClusterTrainer(self.job, self.workers, run)


@contextlib.contextmanager
def cluster_backend(job: Job) -> Iterator[Backend]:
    """Connect to the job's cluster and check it. Afterwards, nothing of the job is left there."""
    cluster = job.cluster
    assert cluster.client is not None
    files = _files_for_workers(job.source)
    resumable = job.settings.checkpoint is not None
    with connected(cluster.client, resumable) as client, working_folder(job.settings) as folder:
        workers = Workers(client, folder, files, cluster.replicas)
        try:
            yield ClusterBackend(job, workers)
        finally:
            workers.release()


def _round_length(share: int, replicas: int, chunk_size: int, round_tokens: int | None) -> int:
    """Return the chunks that each replica trains between two merges.

    More replicas drift apart faster, so they must be merged more often for the same quality.
    """
    if round_tokens is not None:
        return min(-(-round_tokens // chunk_size), share)
    rounds_per_epoch = min(max(4, 10 * replicas - 16), 32)
    return min(-(-share // rounds_per_epoch), _MAX_ROUND_CHUNKS)


class ClusterTrainer:
    """Trains in rounds. Each replica trains on its share; then each merges one range of rows for all."""

    def __init__(self, job: Job, workers: Workers, run: PreparedRun) -> None:
        assert run.corpus.token_file is not None
        network = run.model.network
        replicas = len(workers.addresses)
        chunk_size = run.position.chunk_size
        self._job = job
        self._workers = workers
        self._network = network
        self._plan = JobPlan(
            journal=Journal(workers.folder, replicas),
            shares=Shares(run.position, replicas),
            options=network.options,
            shapes=tuple(matrix.shape for matrix in network.matrices),
            token_file=run.corpus.token_file,
            chunk_size=chunk_size,
            threads=1 if job.settings.deterministic else job.read_options.workers,
        )
        self._length = _round_length(self._plan.shares.length, replicas, chunk_size, job.cluster.round_tokens)
        self._records: list[dict[str, float]] = []
        self.details: dict[str, object] = {
            "cluster": {
                "replicas": replicas,
                "round_tokens": self._length * chunk_size,
                "rounds": self._records,
            }
        }

        self._rounds = 0  # that are complete
        self._merged = list(map(np.ascontiguousarray, network.matrices))
        self._merged_rounds: int | None = 0  # that `_merged` includes
        tables = [network.counts, network.tree, run.text.word_of, run.frozen]
        if network.rate_factors is not None:
            tables.append(network.rate_factors)
        write_arrays(workers.folder / "tables", tables)
        for part in range(replicas):
            self._plan.journal.write_snapshot(0, part, self._merged)

        self._handles: dict[str, Future] = {}
        self._refresh_handles()
        asked = [
            workers.submit(address, replica.threads_of, handle) for address, handle in self._handles.items()
        ]
        self.threads = sum(workers.results(asked))

    def _refresh_handles(self) -> None:
        """Keep a `WorkerHandle` on each worker that has a replica now, and on no other."""
        self._workers.refresh()
        new_handle = functools.partial(replica.WorkerHandle, self._plan)
        self._handles = {
            address: self._handles.get(address) or self._workers.submit(address, new_handle)
            for address in set(self._workers.addresses)
        }

    def train_epoch(self, position: RunPosition) -> Iterator[None]:
        for works in plan_rounds(position, self._plan.shares.queues(position), lambda _: self._length):
            started = time.perf_counter()
            outcomes, patch_bytes = self._run_round(works)
            seconds = time.perf_counter() - started
            with uninterrupted():
                self._rounds += 1
                complete_round(position, works, [outcome.totals for outcome in outcomes], seconds)
            self._records.append(_record(position.epoch + 1, seconds, outcomes, patch_bytes))
            self._plan.journal.prune(self._rounds)
            yield

    def _run_round(self, works: list[RoundWork]) -> tuple[list[RoundResult], int]:
        """Train and merge once. Returns each replica's result, and the bytes of the merged patches."""
        self._refresh_handles()
        trained = self._submit_training(works)
        merged = []
        for part, address in enumerate(self._workers.addresses):
            merge = functools.partial(replica.merge, self._plan.journal, self._rounds + 1, part)
            merged.append(self._workers.submit(address, merge, *(own[part] for own in trained)))
        outcomes = [own[-1] for own in trained]
        del trained  # Dask can now free each patch as soon as it has been used
        results = self._workers.results([*outcomes, *merged])
        return results[: len(works)], sum(results[len(works) :])

    def _submit_training(self, works: list[RoundWork]) -> list[list[Future]]:
        """Start each replica's work, and return the futures of what `replica.train` returns for it."""
        workers = self._workers
        # Each patch of the last round is read once, where it was written, and Dask takes it to the other workers.
        read_patch = functools.partial(self._plan.journal.read_patch, self._rounds)
        latest = workers.each(read_patch, range(len(works))) if self._rounds else []
        trained = []
        for number, (address, work) in enumerate(zip(workers.addresses, works, strict=True)):
            train = functools.partial(replica.train, number, work, self._rounds)
            results = workers.submit(address, train, self._handles[address], *latest)
            trained.append(workers.items(address, results, len(works) + 1))
        return trained

    def matrices(self) -> list[np.ndarray]:
        """Return the merged weights, which the client reads from the journal only when they are asked for."""
        has = self._merged_rounds
        self._merged_rounds = None  # unknown if this is interrupted
        self._plan.journal.catch_up(self._merged, has, self._rounds)
        self._merged_rounds = self._rounds
        views = [matrix[:] for matrix in self._merged]
        for view in views:
            view.flags.writeable = False  # the workers would never hear of a callback's change
        return views

    def mean_loss(self, text: Indexed) -> float:
        return mean_loss(self._network, text, self._job.read_options.threads)


def _record(epoch: int, seconds: float, outcomes: list[RoundResult], patch_bytes: int) -> dict[str, float]:
    """Describe a round for the report.

    All time in which the busiest worker did not train counts as merging. The bytes assume a worker for each replica.
    """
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
