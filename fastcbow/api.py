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

    Each option that is left out or None takes the preset's value, or else its default.

    Args:
        source: The corpus: a path or a URL of a file or a folder; a list of `Path`s, or `Files`; an iterable of
            strings, of token lists, of integer sequences or of dicts; a table; `Walks`; or an encoded `Corpus`.

    Returns:
        The model, whose `vectors` are the word vectors.

    Raises:
        TypeError: If an option's name is unknown.
        ValueError: If an option's value is wrong, or the corpus cannot give useful vectors. The message names
            the cure.
        FloatingPointError: If training diverges.
        MemoryError: If the model would not fit in memory.
        KeyboardInterrupt: After Ctrl-C. It has the partly trained model as `.model`.
    """
    return run(source, options).model


def run(source: SourceLike, options: Mapping[str, object], check_words: WordCheck | None = None) -> Result:
    """Do as `train`, and also return what the command's report needs.

    `check_words` sees the vocabulary before any training, and may refuse it.
    """
    job = Job(source, options)
    with checkpoints_of(job) as checkpoints, _backend(job) as backend:
        return run_job(job, backend, checkpoints, check_words)


def _backend(job: Job) -> contextlib.AbstractContextManager[Backend]:
    if job.cluster.client is None:
        return contextlib.nullcontext(Backend(job))
    from .cluster.backend import cluster_backend

    return cluster_backend(job)
