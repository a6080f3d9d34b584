"""The way into training, on one machine or on a cluster."""

import importlib.util
from typing import Any

from .cluster_options import Cluster
from .model import Model
from .options import Options, Reading, Settings, checked
from .training import Job


def train(source: Any, **options: Any) -> Model:
    """Train CBOW word vectors.

    `source` is a path, a list of `Path`s or `Files`; an iterable of strings, of token lists or of
    integer sequences; or a `Corpus`. The options are those of `fastcbow train --help`, with
    underscores, such as `vector_size=100`, `loss="negative"` or `preset="quality"`; docs/reference.md
    lists them all. After a Ctrl-C, the `KeyboardInterrupt` has the partly trained model as `.model`.
    """
    return job_for(source, options).run()


def job_for(source: Any, options: dict[str, Any]) -> Job:
    *local, cluster = checked(options, Options, Reading, Settings, Cluster)
    options = {name: value for group in local for name, value in group.items()}
    if not cluster:
        return Job(source, options)
    if "client" not in cluster:
        raise ValueError(
            f"{next(iter(cluster))} is for training on a cluster; name one with --scheduler (client= in Python), "
            "or leave it out"
        )
    if importlib.util.find_spec("distributed") is None:
        raise ImportError(
            "training on a cluster needs Dask; install it with: pip install 'fastcbow[cluster]'"
        )
    from .cluster import ClusterJob

    return ClusterJob(source, options, Cluster(**cluster))
