"""What a user asks for, checked before anything is read."""

from typing import Any

from fastcbow.corpus import Corpus
from fastcbow.corpus.encoded import as_source, fitted
from fastcbow.options import Cluster, Settings

from .starting import Start

_DETERMINISTIC_WORKERS = 4  # by default; the number of cores would make the result depend on the machine


def _check_repeatable(cluster: Cluster, reading: dict[str, Any]) -> None:
    if cluster.replicas is None:
        raise ValueError(
            "deterministic training on a cluster needs replicas, which decides the result; "
            "give the number of the cluster's workers"
        )
    if reading.get("workers", 1) != 1:
        raise ValueError(
            "deterministic training on a cluster has one thread for each replica; leave out workers, "
            "start a Dask worker for each core, and raise replicas"
        )


class Job:
    """`given`, `reading` and `settings` are the checked options of those three groups."""

    def __init__(
        self,
        source: object,
        given: dict[str, Any],
        reading: dict[str, Any],
        settings: Settings,
        cluster: Cluster,
    ) -> None:
        if settings.resume and settings.checkpoint is None:
            raise ValueError("resume needs checkpoint, the folder to resume from")
        if settings.patience and settings.validation is None:
            raise ValueError("patience needs validation, the held-out text whose loss it watches")
        if settings.deterministic and cluster.client is not None:
            _check_repeatable(cluster, reading)
        self.cluster = cluster
        self.settings, self.given, self.source = settings, given, as_source(source)
        self.validation = None if settings.validation is None else as_source(settings.validation)
        self.start = Start(settings)
        self.options, self.how = self.start.options(given), self.start.reading(reading)
        self.workers = self.how.threads  # that train on this machine
        if settings.deterministic and "workers" not in reading:
            self.workers = _DETERMINISTIC_WORKERS if cluster.client is None else 1
        if isinstance(self.source, Corpus):
            self.source = fitted(self.source, reading, self.how, settings.scratch)

    def division(self) -> dict[str, object] | None:
        """How the work is divided, if the run is deterministic and so must keep to that."""
        if not self.settings.deterministic:
            return None
        cluster = self.cluster
        return {"workers": self.workers, "replicas": cluster.replicas, "round_tokens": cluster.round_tokens}
