"""The entry point of training: it checks the options, and chooses a backend."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

from .corpus.sources import SourceLike
from .model import Model
from .options.signature import shows_options
from .training.backend import Backend
from .training.checkpoints import checkpoints_of
from .training.job import OPTION_GROUPS, Job
from .training.run import Result, WordCheck, run_job


@shows_options(*OPTION_GROUPS)
def train(source: SourceLike, **options: object) -> Model:
    """Train word vectors, with a preset chosen for the corpus unless one is given.

    `source` is a path, a list of `Path`s or `Files`; an iterable of strings, of token lists or of
    integer sequences; or a `Corpus`. An option that is None takes the preset's value, or else its default.
    After a Ctrl-C, the `KeyboardInterrupt` has the partly trained model as `.model`.
    """
    return run(source, options).model


def run(source: SourceLike, options: Mapping[str, object], check_words: WordCheck | None = None) -> Result:
    """`train`, with what the command's report needs. `check_words` may refuse the vocabulary before training."""
    job = Job(source, options)
    with checkpoints_of(job) as checkpoints, _backend(job) as backend:
        return run_job(job, backend, checkpoints, check_words)


def _backend(job: Job) -> contextlib.AbstractContextManager[Backend]:
    if job.cluster.client is None:
        return contextlib.nullcontext(Backend(job))
    from .cluster.backend import cluster_backend

    return cluster_backend(job)
