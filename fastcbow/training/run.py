"""A job from start to end: read its corpus, prepare a model for that, and go through the epochs."""

import dataclasses
import time
from collections.abc import Callable

from fastcbow.corpus import Corpus
from fastcbow.corpus.diagnosis import check_examples
from fastcbow.corpus.encoded import indexed
from fastcbow.engine import chunk_size
from fastcbow.model.embedding import document_ends_of
from fastcbow.model.model import Model, held_out
from fastcbow.system.progress import announcing_compiles, log

from .backend import Backend, PreparedRun
from .checkpoints import Checkpoints
from .diagnosis import warn_of_collapse, warn_of_slow_softmax
from .job import Job
from .position import RunPosition
from .supervision import SupervisedLoop

WordCheck = Callable[[list[str]], None]


@dataclasses.dataclass
class Result:
    """A model, and what a report says of its run."""

    model: Model
    corpus: Corpus
    tokens: int
    threads: int
    seconds: dict[str, float]  # of each phase
    details: dict[str, object]


def run_job(
    job: Job, backend: Backend, checkpoints: Checkpoints | None, check_words: WordCheck | None
) -> Result:
    """Read the corpus, prepare a model and train it.

    `check_words` sees the vocabulary before any training, and may refuse it.
    """
    started = time.perf_counter()
    corpus = _read_corpus(job, backend, checkpoints)
    read = time.perf_counter()

    run = prepare(job, corpus, checkpoints)
    model = run.model
    network = model.network
    if model.options.document_epochs:
        document_ends_of(corpus)  # refuses a corpus of an earlier release now, and not after the word vectors
    if check_words:
        check_words(model.vocabulary.words)
    with announcing_compiles("the training kernel", job.read_options.progress):
        trainer = backend.trainer(run)
    threads = trainer.threads
    details = trainer.details
    warn_of_slow_softmax(network, len(corpus), threads)
    prepared = time.perf_counter()

    SupervisedLoop(job, run, trainer, checkpoints).finish()
    del trainer
    # The weights are views of the trainer's padded matrices. Each of those is freed before the next is copied.
    network.w_in = network.w_in.copy()
    network.w_out = network.w_out.copy()
    network.w_positions = network.w_positions.copy()
    warn_of_collapse(network)
    if model.options.document_epochs:
        from .documents import DocumentPhase  # loads SciPy

        DocumentPhase(job, run, checkpoints).finish()

    seconds = {
        "reading": read - started,
        "preparing": prepared - read,
        "training": time.perf_counter() - prepared,
    }
    return Result(
        model=model, corpus=corpus, tokens=len(corpus), threads=threads, seconds=seconds, details=details
    )


def _read_corpus(job: Job, backend: Backend, checkpoints: Checkpoints | None) -> Corpus:
    if isinstance(job.source, Corpus):
        return job.source
    if checkpoints:
        return checkpoints.corpus(job.source, backend)
    return backend.encode(job.source, job.read_options)


def prepare(job: Job, corpus: Corpus, checkpoints: Checkpoints | None) -> PreparedRun:
    """Restore the run from its checkpoint, or else make the model that it starts from."""
    restored = checkpoints.restore(corpus) if checkpoints else None
    if restored:
        model, position = restored
        text = indexed(corpus, model.vocabulary)
        log.info("%s", _resuming_message(position))
    else:
        options = job.start.options(job.given, corpus)
        model, text = job.start.model(corpus, options)
        check_examples(text, len(model.vocabulary), "the corpus")
        position = RunPosition.at_start(model.options, chunk_size(model.network), len(text.tokens))
    model.tokenization = model.tokenization.given(job.read_options.tokenizer)
    validation = None
    if job.validation is not None:
        validation = held_out(model, job.validation, job.read_options, job.settings.scratch)
    return PreparedRun(
        model=model,
        position=position,
        corpus=corpus,
        text=text,
        held_out=validation,
        frozen=job.start.frozen_ids(model.vocabulary),
    )


def _resuming_message(position: RunPosition) -> str:
    """Say where a run that is resumed from this position goes on, if anywhere."""
    if position.progress < 1 and not position.stopped:
        return f"Resuming at {position.progress:.0%}."
    if position.options.document_epochs:
        return "The checkpoint's word vectors are finished. Resuming with what is left of the documents."
    return "The checkpoint's training had already finished."
