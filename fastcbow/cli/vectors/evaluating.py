"""The command `evaluate`."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from fastcbow.cli.messages import print_json, print_table
from fastcbow.cli.options import number_option
from fastcbow.system.progress import printable

from .shared import Load, infer_flag, json_flag, loading_flags, vectors_argument

if TYPE_CHECKING:
    from fastcbow.vectors.evaluation.scoring import Score


def _as_json(score: "Score") -> dict[str, Any]:
    sections = list(map(_as_json, score.sections))
    return dataclasses.asdict(score) | {"coverage": score.coverage, "sections": sections}


def _rows(scores: Sequence["Score"], indent: str = "") -> Iterator[list[str]]:
    """Yield the row of one test set, with two columns for each file of vectors, and then the rows of its sections."""
    first = scores[0]
    cells = [indent + printable(first.name), first.measure, f"{first.total:,}"]
    for score in scores:
        cells.append("-" if score.value is None else f"{score.value:.4f}")
        cells.append(f"{score.coverage:.1%}")
    yield cells
    for sections in zip(*(score.sections for score in scores), strict=True):
        yield from _rows(sections, indent="  ")


def _print_scores(titles: Sequence[str], results: Sequence[Sequence["Score"]]) -> None:
    """Print a table. `results` has the scores on all test sets for each title."""
    heading = ["set", "measure", "items"]
    for title in titles:
        heading += [title, "coverage"]
    rows = [row for scores in zip(*results, strict=True) for row in _rows(scores)]
    print_table(heading, rows, text_columns=2)


@click.command()
@vectors_argument
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--compare", multiple=True, metavar="VECTORS", help="More vectors for the table. May be repeated."
)
@number_option("--restrict-vocab", default=300_000, help="Count only the first N words as known.")
@click.option("--case-sensitive", is_flag=True, help="Tell upper from lower case.")
@click.option("--set-encoding", default="utf-8", show_default=True, help="The encoding of each FILE.")
@infer_flag
@json_flag
@loading_flags
def evaluate(
    source: str,
    files: Sequence[str],
    compare: Sequence[str],
    case_sensitive: bool,
    set_encoding: str,
    as_json: bool,
    load: Load,
    **options: Any,
) -> None:
    """Score vectors on analogies and on rated word pairs.

    Each FILE holds analogies (four words a line, under ": section" lines) or pairs (two words and a
    rating). Only the questions whose words are all known are scored; their share is the coverage.

    \b
    Example:
      fastcbow evaluate new.txt questions-words.txt wordsim353.tsv --compare old.txt
    """
    options |= {"encoding": set_encoding, "case_insensitive": not case_sensitive}
    sources = [source, *compare]
    results = []
    for vectors in map(load, sources):
        results.append([vectors.evaluate(file, **options) for file in files])
    if as_json:
        records = []
        for name, scores in zip(sources, results, strict=True):
            records += [{"vectors": name, **_as_json(score)} for score in scores]
        print_json(records)
    else:
        _print_scores(sources if compare else ["score"], results)
