"""What a user asks for, checked before anything is read."""

from collections.abc import Mapping

from fastcbow.corpus import Corpus
from fastcbow.corpus.encoded import as_source, fitted
from fastcbow.options import Cluster, Options, Reading, Settings, checked

from .starting import Start

OPTION_GROUPS = Options, Reading, Settings, Cluster
_DETERMINISTIC_WORKERS = 4  # by default; the number of cores would make the result depend on the machine


class Job:
    def __init__(self, source: object, options: Mapping[str, object]) -> None:
        self.given, reading, settings, cluster = checked(options, *OPTION_GROUPS)
        if cluster and "client" not in cluster:
            raise ValueError(
                f"{next(iter(cluster))} is for training on a cluster; name one with --scheduler (client= in Python), "
                "or leave it out"
            )
        self.settings, self.cluster = Settings(**settings), Cluster(**cluster)
        self._check_settings(reading.get("workers", 1))
        self.source = as_source(source)
        self.validation = as_source(settings["validation"]) if "validation" in settings else None
        self.start = Start(self.settings)
        self.options, self.read_options = self.start.options(self.given), self.start.reading(reading)
        self.workers = self.read_options.threads  # that train on this machine
        if self.settings.deterministic and "workers" not in reading:
            self.workers = 1 if cluster else _DETERMINISTIC_WORKERS
        if isinstance(self.source, Corpus):
            self.source = fitted(self.source, reading, self.read_options, self.settings.scratch)

    def _check_settings(self, workers: int) -> None:
        settings, cluster = self.settings, self.cluster
        if settings.resume and settings.checkpoint is None:
            raise ValueError("resume needs checkpoint, the folder to resume from")
        if settings.patience and settings.validation is None:
            raise ValueError("patience needs validation, the held-out text whose loss it watches")
        if settings.deterministic and cluster.client is not None:
            if cluster.replicas is None:
                raise ValueError(
                    "deterministic training on a cluster needs replicas, which decides the result; "
                    "give the number of the cluster's workers"
                )
            if workers != 1:
                raise ValueError(
                    "deterministic training on a cluster has one thread for each replica; leave out workers, "
                    "start a Dask worker for each core, and raise replicas"
                )

    def division(self) -> dict[str, object] | None:
        """How the work is divided, if the run is deterministic and so must keep to that."""
        if not self.settings.deterministic:
            return None
        cluster = self.cluster
        return {"workers": self.workers, "replicas": cluster.replicas, "round_tokens": cluster.round_tokens}
