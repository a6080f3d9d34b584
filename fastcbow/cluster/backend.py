"""The backend whose reading and arithmetic happen on a cluster's workers."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path

from fastcbow.corpus import Corpus
from fastcbow.corpus.sources import Source
from fastcbow.training.backend import Backend, Prepared, Trainer
from fastcbow.training.job import Job

from . import reading
from .folder import working_folder
from .trainer import ClusterTrainer
from .workers import Workers, connected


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
class ClusterBackend:
    job: Job
    workers: Workers

    def encode(self, source: Source, folder: Path | None) -> Corpus:
        destination = folder or self.workers.folder / "corpus"
        return reading.encode(self.workers, destination, _files_for_workers(source), self.job.how)

    def check(self, corpus: Corpus) -> None:
        if not corpus.is_checked:
            reading.check_tokens(self.workers, corpus)

    def trainer(self, run: Prepared) -> Trainer:
        job = self.job
        how = dataclasses.replace(job.how, workers=1) if job.settings.deterministic else job.how
        return ClusterTrainer(self.workers, run, how, job.cluster.round_tokens)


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
