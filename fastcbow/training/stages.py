"""The stages of a job: `read` its corpus, `prepare` a model for that, and `fit` it."""

import contextlib
import dataclasses
import time
from collections.abc import Callable

import numpy as np

from fastcbow.corpus import Corpus
from fastcbow.corpus.diagnosis import check_examples
from fastcbow.corpus.encoded import indexed
from fastcbow.engine import chunk_size
from fastcbow.model.model import Model, held_out
from fastcbow.system.progress import log

from .backend import Backend, Prepared
from .checkpoints import Checkpoints, checkpoints_of
from .diagnosis import warn_of_collapse, warn_of_slow_softmax
from .job import Job
from .position import Position
from .run import Run

WordCheck = Callable[[list[str]], None]


@dataclasses.dataclass
class Result:
    """A model, and what a report says of its run."""

    model: Model
    tokens: int
    threads: int = 0
    seconds: dict[str, float] = dataclasses.field(default_factory=dict)
    details: dict[str, object] = dataclasses.field(default_factory=dict)


def read(job: Job, backend: Backend, checkpoints: Checkpoints | None) -> Corpus:
    if isinstance(job.source, Corpus):
        corpus = job.source
    elif checkpoints is None:
        corpus = backend.encode(job.source, None)
    else:
        kept = checkpoints.kept_corpus(job.source, job.how)
        corpus = backend.encode(job.source, checkpoints.corpus_folder) if kept is None else kept
    backend.check(corpus)
    return corpus


def prepare(job: Job, corpus: Corpus, checkpoints: Checkpoints | None) -> Prepared:
    if restored := checkpoints and checkpoints.restore(corpus):
        model, position = restored
        text = indexed(corpus, model.vocabulary)
        log.info("Resuming at %.0f%%.", 100 * position.progress)
    else:
        model, text = job.start.model(corpus, job.start.options(job.given, corpus))
        check_examples(text, len(model.vocabulary), "the corpus")
        size = chunk_size(model.network)
        position = Position(model.options, size, np.zeros(-(-len(text.tokens) // size), bool))
    model.tokenization = model.tokenization.given(job.how.tokenizer)
    validation = (
        None if job.validation is None else held_out(model, job.validation, job.how, job.settings.scratch)
    )
    return Prepared(model, position, corpus, text, validation, job.start.frozen_ids(model.vocabulary))


def fit(job: Job, run: Prepared, backend: Backend, checkpoints: Checkpoints | None) -> Result:
    """Train the prepared model in place."""
    started, network = time.perf_counter(), run.model.network
    trainer = backend.trainer(run)
    result = Result(run.model, len(run.corpus), trainer.threads, details=trainer.details)
    warn_of_slow_softmax(network, result.tokens, result.threads)
    result.seconds["preparing"] = time.perf_counter() - started
    Run(run.model, trainer, run.position, job.settings, checkpoints, run.held_out, job.how.progress).finish()
    del trainer
    # One at a time, so that each of the trainer's matrices is freed before the next is copied.
    network.w_in = network.w_in.copy()
    network.w_out = network.w_out.copy()
    network.w_positions = network.w_positions.copy()
    job.start.restore_signs(run.model)
    warn_of_collapse(network)
    result.seconds["training"] = time.perf_counter() - started - result.seconds["preparing"]
    return result


def carry_out(
    job: Job,
    open_backend: Callable[[Job], contextlib.AbstractContextManager[Backend]],
    check_words: WordCheck | None,
) -> Result:
    """`check_words` sees the vocabulary before any training, and may refuse it."""
    started = time.perf_counter()
    with checkpoints_of(job) as checkpoints, open_backend(job) as backend:
        corpus = read(job, backend, checkpoints)
        reading = time.perf_counter() - started
        run = prepare(job, corpus, checkpoints)
        if check_words:
            check_words(run.model.vocabulary.words)
        preparing = time.perf_counter() - started - reading
        result = fit(job, run, backend, checkpoints)
    result.seconds["preparing"] += preparing
    result.seconds = {"reading": reading, **result.seconds}
    return result
