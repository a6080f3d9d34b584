"""What a user asks for, checked before anything is read."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from fastcbow.corpus import Corpus
from fastcbow.corpus.encoded import as_source, match_options
from fastcbow.options import Cluster, Options, Reading, Settings, checked

from .starting import Start

OPTION_GROUPS = (Options, Reading, Settings, Cluster)
_DETERMINISTIC_WORKERS = 4  # by default; the number of cores would make the result depend on the machine


class Job:
    """The source and the options of one call of `train`.

    Attributes:
        given: Those of the model's options that the user gave.
        options: All of the model's options, as far as they are known before the corpus is read.
        workers: The threads that train on this machine.
    """

    def __init__(self, source: object, options: Mapping[str, object]) -> None:
        self.given, reading, settings, cluster = checked(options, *OPTION_GROUPS)
        self.settings = Settings(**settings)
        self.cluster = Cluster(**cluster)
        self._check_settings()
        self._check_cluster(cluster, workers=reading.get("workers", 1))

        self.source = as_source(source)
        if self.source.kind == "walks":
            self.given.setdefault("min_count", 1)  # every node must get a vector
        self.validation = as_source(settings["validation"]) if "validation" in settings else None

        self.start = Start(self.settings, self.given)
        self.options = self.start.options(self.given)
        self.read_options = self.start.reading(reading)
        self.workers = self.read_options.threads
        if self.settings.deterministic and "workers" not in reading:
            self.workers = 1 if cluster else _DETERMINISTIC_WORKERS
        if isinstance(self.source, Corpus):
            self.source = match_options(self.source, reading, self.read_options, self.settings.scratch)

    def _check_settings(self) -> None:
        if self.settings.resume and self.settings.checkpoint is None:
            raise ValueError("resume needs checkpoint, the folder to resume from")
        if self.settings.patience and self.settings.validation is None:
            raise ValueError("patience needs validation, the held-out text whose loss it watches")

    def _check_cluster(self, given: Mapping[str, object], workers: int) -> None:
        if given and self.cluster.client is None:
            raise ValueError(
                f"{next(iter(given))} is for training on a cluster; name one with --scheduler (client= in Python), "
                "or leave it out"
            )
        if self.cluster.client is None or not self.settings.deterministic:
            return
        if self.cluster.replicas is None:
            raise ValueError(
                "deterministic training on a cluster needs replicas, which decides the result; "
                "give the number of the cluster's workers"
            )
        if workers != 1:
            raise ValueError(
                "deterministic training on a cluster has one thread for each replica; leave out workers, "
                "start a Dask worker for each core, and raise replicas"
            )

    def fixed_options(self) -> dict[str, Any]:
        """Return the model's options that depend neither on the corpus nor on the release."""
        names = set(self.given)
        if self.options.preset == "classic":
            names = {field.name for field in dataclasses.fields(Options)}
            if self.settings.continue_from is not None:
                names -= {"alpha", "min_alpha"} - self.given.keys()
        return {name: value for name, value in dataclasses.asdict(self.options).items() if name in names}

    def division(self) -> dict[str, object] | None:
        """Return how the work is divided, if the run is deterministic and so must keep to that."""
        if not self.settings.deterministic:
            return None
        return {
            "workers": self.workers,
            "replicas": self.cluster.replicas,
            "round_tokens": self.cluster.round_tokens,
        }
