"""What the command `train` says of a finished run: a report as JSON, and a summary of it for the terminal."""

import dataclasses
import math
from typing import TYPE_CHECKING, Any

from fastcbow.system.progress import rate
from fastcbow.system.version import __version__

from .messages import counted

if TYPE_CHECKING:
    from fastcbow.corpus import Corpus
    from fastcbow.training.run import Result


def report_of(result: "Result", writing_seconds: float) -> dict[str, Any]:
    """The run's options, counts, losses and times."""
    model = result.model
    verdict = result.corpus.verdict
    words = sum(epoch.words for epoch in model.history)
    seconds = sum(epoch.seconds for epoch in model.history)
    return {
        "version": __version__,
        "options": dataclasses.asdict(model.options),
        "verdict": verdict.stored() if verdict else None,
        "workers": result.threads,
        "tokens": result.tokens,
        "vocabulary": len(model.vocabulary),
        "coverage": model.history[-1].words / result.tokens,
        "history": list(map(dataclasses.asdict, model.history)),
        "words_per_second": words / seconds,
        "seconds": {**result.seconds, "writing": writing_seconds},
        **result.details,
    }


def verdict_lines(corpus: "Corpus") -> list[str]:
    """A line that says what the source was taken for, and why. Older encoded corpora have none."""
    return [f"Read as {corpus.verdict}."] if corpus.verdict else []


def summary_of(report: dict[str, Any]) -> list[str]:
    """The main figures of a report, in a few lines."""
    options = report["options"]
    history = report["history"]
    first_and_last = history[:1] + history[1:][-1:]
    losses = "loss " + " -> ".join(f"{epoch['loss']:.3f}" for epoch in first_and_last)
    if history[-1]["validation_loss"] is not None:
        losses += f", validation loss {history[-1]['validation_loss']:.3f}"
    coverage = math.floor(1000 * report["coverage"]) / 10  # rounded down, so that 100% means all
    times = ", ".join(f"{phase} {seconds:.1f} s" for phase, seconds in report["seconds"].items())
    documents = []
    if options["document_epochs"]:
        size = options["document_size"] or options["vector_size"]
        documents.append(
            f"The model also gives documents vectors of size {size}; `fastcbow embed` writes those."
        )
    return [
        f"Trained {report['vocabulary']:,} vectors of size {options['vector_size']} on {report['tokens']:,} tokens "
        f"with the preset {options['preset']}: {counted(len(history), 'epoch')}, {losses}.",
        *documents,
        f"{coverage:g}% of the tokens have a vector.",
        f"{counted(report['workers'], 'worker')}, {rate(report['words_per_second'])}. {times.capitalize()}.",
    ]
