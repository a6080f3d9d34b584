"""The arguments and flags that several of these commands have, and how they print a ranking."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

import fastcbow
from fastcbow.cli.messages import print_json, print_table
from fastcbow.cli.options import number_option
from fastcbow.system.files import reading, shown
from fastcbow.system.progress import printable

if TYPE_CHECKING:
    from fastcbow.vectors import Vectors

Load = Callable[[str], "Vectors"]


def _read_words(context: click.Context, parameter: click.Parameter, path: str | None) -> list[str] | None:
    """Return the lines of the file that --among names."""
    if path is None:
        return None
    try:
        with reading(path) as stream:
            lines = [line.decode("utf-8-sig").strip(" \t") for line in stream.read().splitlines()]
    except UnicodeDecodeError:
        raise ValueError(f"{shown(path)} is not valid UTF-8; save it as that") from None
    if not any(lines):
        raise ValueError(f"{shown(path)} is empty; --among needs a word a line")
    return list(filter(None, lines))


vectors_argument = click.argument("source", metavar="VECTORS")
json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
infer_flag = click.option("--infer", is_flag=True, help="Give unknown words a vector from their spelling.")
topn_flag = number_option("-n", "--topn", default=10, help="How many to list.")
restrict_flag = number_option("--restrict-vocab", help="Search only the first N words.")
among_flag = click.option(
    "--among",
    metavar="FILE",
    callback=_read_words,
    help="Rank only the words or items in FILE, one on each line.",
)


def loading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of `Vectors.load`. The command gets them as one function, `load`."""

    @click.option("--binary/--text", default=None, help="The format of VECTORS.  [default: binary for .bin]")
    @number_option("--limit", help="Read only the first N words.")
    @click.option("--encoding", default="utf-8", show_default=True, help="The encoding of the words.")
    @click.option("--errors", default="strict", show_default=True, help="'replace' reads damaged words.")
    @functools.wraps(command)
    def run(binary: bool | None, limit: int | None, encoding: str, errors: str, **others: Any) -> None:
        def load(path: str) -> "Vectors":
            return fastcbow.Vectors.load(path, binary=binary, limit=limit, encoding=encoding, errors=errors)

        command(load=load, **others)

    return run


def print_ranking(ranking: Sequence[tuple[str, float]], *, measure: str, as_json: bool) -> None:
    """Print words with their scores. `measure` is what the scores are called."""
    if as_json:
        print_json([{"word": word, measure: score} for word, score in ranking])
    else:
        print_table(["word", measure], [[printable(word), f"{score:.4f}"] for word, score in ranking])
