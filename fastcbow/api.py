"""The way into training: it checks the options, and chooses a backend."""

from __future__ import annotations

import importlib.util
from collections.abc import Mapping

from .corpus.sources import SourceLike
from .model import Model
from .options import Cluster, Options, Reading, Settings, checked
from .options.signature import showing
from .training import Job, Result, carry_out, local_backend
from .training.stages import WordCheck

_GROUPS = Options, Reading, Settings, Cluster


@showing(*_GROUPS)
def train(source: SourceLike, **options: object) -> Model:
    """Train CBOW word vectors.

    `source` is a path, a list of `Path`s or `Files`; an iterable of strings, of token lists or of
    integer sequences; or a `Corpus`. An option that is None takes the preset's value, or else its default.
    After a Ctrl-C, the `KeyboardInterrupt` has the partly trained model as `.model`.
    """
    return run(source, options).model


def run(source: SourceLike, options: Mapping[str, object], check_words: WordCheck | None = None) -> Result:
    given, reading, settings, cluster = checked(options, *_GROUPS)
    if cluster and "client" not in cluster:
        raise ValueError(
            f"{next(iter(cluster))} is for training on a cluster; name one with --scheduler (client= in Python), "
            "or leave it out"
        )
    if cluster and importlib.util.find_spec("distributed") is None:
        raise ImportError(
            "training on a cluster needs Dask; install it with: pip install 'fastcbow[cluster]'"
        )
    job = Job(source, given, reading, Settings(**settings), Cluster(**cluster))
    if not cluster:
        return carry_out(job, local_backend, check_words)
    from .cluster import cluster_backend

    return carry_out(job, cluster_backend, check_words)
