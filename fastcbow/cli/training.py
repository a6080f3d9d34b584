"""The commands `train`, `encode` and `fill`."""

import contextlib
import dataclasses
import json
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fastcbow.options import Cluster, Options, Reading, Settings
from fastcbow.system.files import check_writable, is_url, writing
from fastcbow.system.progress import rate
from fastcbow.system.version import __version__

from .messages import note, print_json, print_table
from .options import flags_of

if TYPE_CHECKING:
    from fastcbow.corpus.sources import SourceLike
    from fastcbow.training import Result


def source_of(names: tuple[str, ...]) -> "SourceLike":
    from fastcbow.corpus import Files

    if len(names) == 1:
        return names[0]
    return Files(names) if any(map(is_url, names)) else list(map(Path, names))


@contextlib.contextmanager
def _stopping_on_signals() -> Iterator[None]:
    """SIGTERM acts like Ctrl-C, and either ends the command with a few lines and the shell's usual status."""
    status = 128 + signal.SIGINT

    def terminate(number: int, _: object) -> None:
        nonlocal status
        status = 128 + number
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    except KeyboardInterrupt as interrupt:
        notes = getattr(interrupt, "__notes__", [])[:-1]  # the last is for users of Python
        advice = "Nothing was saved. With --checkpoint FOLDER, a run that stops can carry on later."
        note("\n".join(notes if len(notes) > 1 else [*(notes or ["Stopped."]), advice]))
        sys.exit(status)
    finally:
        signal.signal(signal.SIGTERM, before)


def _check_outputs(outputs: list[str], inputs: tuple[str, ...]) -> None:
    taken = {Path(name).resolve() for name in inputs}
    for name in outputs:
        if Path(name).resolve() in taken:
            raise ValueError(f"{name} is also an input or another output; give each file a name of its own")
        taken.add(Path(name).resolve())
        check_writable(name)


def _summarise(report: dict[str, Any], outputs: list[str]) -> None:
    history, seconds = report["history"], report["seconds"]
    losses = f"loss {history[0]['loss']:.3f} -> {history[-1]['loss']:.3f}"
    if history[-1]["validation_loss"] is not None:
        losses += f", validation loss {history[-1]['validation_loss']:.3f}"
    note(
        f"Trained {report['vocabulary']:,} vectors of size {report['options']['vector_size']} on "
        f"{report['tokens']:,} tokens: {len(history)} epoch(s), {losses}.\n"
        f"{report['workers']} worker(s), {rate(report['words_per_second'])}. "
        + ", ".join(f"{phase} {time:.1f} s" for phase, time in seconds.items()).capitalize()
        + f".\nWrote {', '.join(outputs)}."
    )


def _report(result: "Result", writing_seconds: float) -> dict[str, Any]:
    model = result.model
    return {
        "version": __version__,
        "options": dataclasses.asdict(model.options),
        "workers": result.threads,
        "tokens": result.tokens,
        "vocabulary": len(model.vocabulary),
        "history": list(map(dataclasses.asdict, model.history)),
        "words_per_second": sum(e.words for e in model.history) / sum(e.seconds for e in model.history),
        "seconds": {**result.seconds, "writing": writing_seconds},
        **result.details,
    }


@flags_of(Options, Reading, Settings, Cluster)
@click.command()
@click.argument("corpus", nargs=-1, required=True)
@click.option(
    "-o", "--output", metavar="FILE", help="The vectors, as word2vec text; .bin is binary, .gz compresses."
)
@click.option(
    "--model", "model_path", metavar="FILE", help="The whole model, as safetensors, for fill or to train on."
)
@click.option("--report", "report_path", metavar="FILE", help="Options, counts, losses and times, as JSON.")
@click.option("--scheduler", "client", metavar="ADDRESS", help="Train on the Dask cluster of this scheduler.")
def train(
    corpus: tuple[str, ...],
    output: str | None,
    model_path: str | None,
    report_path: str | None,
    **options: Any,
) -> None:
    """Train word vectors.

    CORPUS is text with a sentence or paragraph a line: files (also .gz, .bz2 and .xz), folders, URLs,
    - for standard input, or a folder made by `fastcbow encode`.

    \b
    Examples:
      fastcbow train corpus.txt -o vectors.txt
      fastcbow train books/ --preset quality --vector-size 300 -o vectors.bin
      fastcbow train huge.txt.gz --model model.safetensors --checkpoint run/ --resume
    """
    outputs = [name for name in (output, model_path, report_path) if name is not None]
    if not outputs:
        raise click.UsageError(
            "say where the result goes: -o vectors.txt, --model model.safetensors, or both"
        )
    _check_outputs(outputs, (*corpus, *filter(None, (options["validation"], options["frozen"]))))
    with _stopping_on_signals():
        from fastcbow.api import run
        from fastcbow.vectors.formats.writing import check_exportable

        result = run(source_of(corpus), options, check_exportable if output else None)
        started = time.perf_counter()
        if model_path:
            result.model.save(model_path)
        if output:
            result.model.vectors.save(output)
    report = _report(result, time.perf_counter() - started)
    if report_path:
        with writing(report_path) as file:
            file.write(json.dumps(report, indent=2).encode() + b"\n")
    _summarise(report, outputs)


@flags_of(Reading)
@click.command()
@click.argument("corpus", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FOLDER", required=True, help="A new or empty folder.")
def encode(corpus: tuple[str, ...], output: str, **options: Any) -> None:
    """Tokenize a corpus once, to train on it many times.

    \b
    Example:
      fastcbow encode corpus.txt -o encoded/
      fastcbow train encoded/ --min-count 10 -o vectors.txt
    """
    from fastcbow.corpus import Corpus

    with _stopping_on_signals():
        encoded = Corpus.encode(source_of(corpus), output, **options)
    note(f"Encoded {len(encoded):,} tokens in {output}.")


@click.command()
@click.argument("model")
@click.argument("text")
@click.option("--topn", type=click.IntRange(1), default=10, show_default=True, help="How many words to show.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def fill(model: str, text: str, topn: int, as_json: bool) -> None:
    """Show the likeliest words for a blank.

    \b
    Example:
      fastcbow fill model.safetensors "The king ____ the dwarf."
    """
    from fastcbow.model import load

    guesses = load(model).fill(text, topn)
    if as_json:
        print_json([{"word": word, "probability": chance} for word, chance in guesses])
    else:
        print_table(["word", "probability"], [[word, f"{chance:.4f}"] for word, chance in guesses])


COMMANDS = [train, encode, fill]
