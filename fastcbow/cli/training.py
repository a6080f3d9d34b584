"""The commands `train` and `encode`."""

import contextlib
import functools
import signal
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fastcbow.options import Cluster, Options, Reading, Settings
from fastcbow.system.files import is_url
from fastcbow.system.own_files import CHECKPOINT_FILE

from .messages import note
from .options import GroupedCommand, flags_of
from .outputs import Outputs
from .reports import report_of, summary_of, verdict_lines
from .walks import walk_flags, walks_of

if TYPE_CHECKING:
    from fastcbow.corpus.sources import SourceLike


def source_of(names: tuple[str, ...]) -> "SourceLike":
    """The source that a command's arguments name."""
    from fastcbow.corpus import Files

    if len(names) == 1:
        return names[0]
    return Files(names) if any(map(is_url, names)) else list(map(Path, names))


@contextlib.contextmanager
def _stopping_on_signals(what_is_kept: Callable[[], list[str]] = list) -> Iterator[None]:
    """On Ctrl-C or SIGTERM, say what was kept, and exit with the shell's usual status for that signal."""
    status = 128 + signal.SIGINT

    def terminate(number: int, _: object) -> None:
        nonlocal status
        status = 128 + number
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    except KeyboardInterrupt as interrupt:
        where = getattr(interrupt, "__notes__", ["Stopped."])[0]  # the other notes are for users of Python
        note("\n".join([where, *what_is_kept()]))
        sys.exit(status)
    finally:
        signal.signal(signal.SIGTERM, before)


def _kept(outputs: Outputs, checkpoint: str | None, resumes: bool) -> list[str]:
    """Say what a stopped run leaves, by what is on the disk."""
    kept = [outputs.summary()] if outputs.written else []
    if checkpoint is None:
        return kept or ["Nothing was saved. With --checkpoint FOLDER, a run that stops can be resumed."]
    folder = Path(checkpoint).expanduser()
    advice = f"To resume, run the same command {'again' if resumes else 'with --resume'}."
    if (folder / CHECKPOINT_FILE).exists():
        kept.append(f"The checkpoint is in {checkpoint}. {advice}")
    elif any(folder.glob("corpus/*.safetensors")):
        kept.append(f"The encoded corpus is in {checkpoint}. {advice}")
    return kept or ["Nothing was saved yet."]


@walk_flags
@flags_of(Options, Reading, Settings, Cluster)
@click.command(cls=GroupedCommand)
@click.argument("corpus", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="The vectors, as word2vec text. .bin is binary, .csv, .tsv and .parquet are tables, and .gz compresses.",
)
@click.option("--model", "model_path", metavar="FILE", help="The whole model, for fill or --continue-from.")
@click.option("--report", "report_path", metavar="FILE", help="Options, counts, losses and times, as JSON.")
def train(
    corpus: tuple[str, ...],
    output: str | None,
    model_path: str | None,
    report_path: str | None,
    **options: Any,
) -> None:
    """Train vectors of words or items.

    CORPUS is text with a sentence, a paragraph or a basket on each line, or JSON Lines, CSV, TSV, Parquet or a
    MediaWiki dump. Give files (also compressed, .zip and .tar), folders, URLs, - for standard input, or a folder
    made by `fastcbow encode`.

    The preset is chosen for the corpus. Its values replace the defaults below, and options that you give win.

    \b
    Examples:
      fastcbow train corpus.txt -o vectors.txt
      fastcbow train sales.csv --field item --group-by customer --order-by time -o items.csv
      fastcbow train baskets.txt --separator ';' -o items.csv
      fastcbow train edges.txt --walks -o nodes.txt
      fastcbow train books/ --preset fast --vector-size 300 -o vectors.bin
      fastcbow train huge.txt.gz --model model.safetensors --checkpoint run/ --resume
    """
    outputs = Outputs(output, model_path, report_path, options)
    with _stopping_on_signals(lambda: _kept(outputs, options["checkpoint"], resumes=bool(options["resume"]))):
        outputs.check(corpus)
        from fastcbow.api import run
        from fastcbow.engine.threads import numbas_pool
        from fastcbow.vectors.saving import check_exportable

        source = walks_of(corpus, options) or source_of(corpus)
        check_words = functools.partial(check_exportable, path=output) if output else None
        with numbas_pool():
            result = run(source, options, check_words)
        started = time.perf_counter()
        outputs.write(result.model, lambda: report_of(result, time.perf_counter() - started))
    report = report_of(result, time.perf_counter() - started)
    note("\n".join([*verdict_lines(result.corpus), *summary_of(report), outputs.summary()]))


@walk_flags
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
        source = walks_of(corpus, options) or source_of(corpus)
        encoded = Corpus.encode(source, output, **options)
    note("\n".join([*verdict_lines(encoded), f"Encoded {len(encoded):,} tokens in {output}."]))


COMMANDS = [train, encode]
