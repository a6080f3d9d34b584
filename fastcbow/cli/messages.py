"""Results go to standard output; errors, warnings and notes to standard error."""

import atexit
import contextlib
import errno
import gc
import io
import json
import logging
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click

from fastcbow.system.files import writing

# The library reports bad input with these built-in exceptions.
_BAD_INPUT = (ValueError, LookupError, OSError, MemoryError, FloatingPointError, ImportError)


def describe(error: BaseException) -> str:
    """Return an error as one plain line, without its number or the quotation marks of a KeyError."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, KeyError):
        return str(error.args[0])
    return str(error) or ("out of memory" if isinstance(error, MemoryError) else type(error).__name__)


def note(message: str) -> None:
    """Print a line that is no result."""
    click.echo(message, err=True)


class Program(click.Group):
    """The group of commands. It turns the library's exceptions, warnings and log records into plain lines."""

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet

    def invoke(self, context: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # standard error escapes by itself
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with _printing_notes(), _collecting_rarely():
                return super().invoke(context)
        except _BAD_INPUT as error:
            if isinstance(error, OSError) and error.errno == errno.EPIPE:
                raise  # click ends quietly when the reader of a pipe has left
            raise click.ClickException(describe(error)) from error


@contextlib.contextmanager
def _printing_notes() -> Iterator[None]:
    """Print the library's log records and warnings as plain lines."""
    log = logging.getLogger("fastcbow")
    level = log.level
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


@contextlib.contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Keep the garbage collector out of Numba's modules, as they load and at exit: it takes a fifth of a short job."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def counted(number: int, noun: str) -> str:
    """Return "1 epoch" or "1,000 epochs"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def write_json(content: object, path: str) -> None:
    with writing(path) as file:
        file.write(json.dumps(content, indent=2).encode() + b"\n")


def print_json(result: Any) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """Print a table. Its first `text_columns` are set flush left, and the others, which are numbers, flush right."""
    table = [heading, *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        texts = map(str.ljust, row[:text_columns], widths)
        numbers = map(str.rjust, row[text_columns:], widths[text_columns:])
        click.echo("  ".join([*texts, *numbers]).rstrip())
