"""A training job whose reading and arithmetic happen on a cluster's workers."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..cluster_options import Cluster
from ..corpus import Corpus, Files
from ..corpus.sources import is_stream
from ..files import is_url
from ..model import Model
from ..training import Job
from ..training.checkpoints import Checkpoints
from ..training.trainer import Trainer
from . import reading
from .folder import working_folder
from .trainer import ClusterTrainer
from .workers import Workers, connected


def _files_for_workers(source: Any) -> list[str]:
    if isinstance(source, Corpus):
        return [str(reading.token_file(source))]
    if not isinstance(source, Files) or any(map(is_stream, source.paths)):
        raise ValueError(
            "a cluster's workers read the corpus themselves, and cannot read this machine's iterables, pipes or "
            "standard input; first encode it into a folder that they see, with fastcbow encode "
            "(Corpus.encode in Python), and train on that"
        )
    return [name if is_url(name) else str(Path(name).absolute()) for name in source.paths]


class ClusterJob(Job):
    def __init__(self, source: Any, options: dict[str, Any], cluster: Cluster) -> None:
        super().__init__(source, options)
        self._cluster, self._files = cluster, _files_for_workers(self._source)

    def run(self, check_words: Callable[[list[str]], None] | None = None) -> Model:
        with (
            connected(self._cluster.client, self._settings.checkpoint is not None) as self._client,
            contextlib.ExitStack() as self._cleanup,
        ):
            return super().run(check_words)

    def _corpus(self, checkpoints: Checkpoints | None) -> Corpus:
        folder = self._cleanup.enter_context(working_folder(self._settings))
        self._workers = Workers(self._client, folder, self._files, self._cluster.replicas)
        self._cleanup.callback(self._workers.release)
        return super()._corpus(checkpoints)

    def _encode(self, folder: Path | None) -> Corpus:
        return reading.encode(
            self._workers, folder or self._workers.folder / "corpus", self._files, self._how
        )

    def _check(self, corpus: Corpus) -> None:
        if not corpus._is_checked:
            reading.check_tokens(self._workers, corpus)

    def _trainer(self, model: Model, corpus: Corpus, word_of: np.ndarray, frozen: np.ndarray) -> Trainer:
        trainer = ClusterTrainer(
            self._workers, model, corpus, word_of, frozen, self._how, self._cluster.round_tokens
        )
        self.details["cluster"] = {
            "replicas": len(self._workers.homes),
            "round_tokens": trainer.round_tokens,
            "rounds": trainer.rounds,
        }
        return trainer
