"""Results go to standard output; errors, warnings and notes to standard error."""

import atexit
import errno
import gc
import io
import json
import logging
import sys
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import click

from fastcbow.system.files import writing

# The library reports bad input with these built-in exceptions.
_BAD_INPUT = (ValueError, LookupError, OSError, MemoryError, FloatingPointError, ImportError)


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, KeyError):
        return str(error.args[0])
    return str(error) or ("out of memory" if isinstance(error, MemoryError) else type(error).__name__)


def note(message: str) -> None:
    click.echo(message, err=True)


class Program(click.Group):
    """Turns the library's exceptions, warnings and log records into plain lines."""

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet

    def invoke(self, context: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # standard error escapes by itself
            sys.stdout.reconfigure(errors="backslashreplace")
        log, handler = logging.getLogger("fastcbow"), logging.StreamHandler()
        level, thresholds = log.level, gc.get_threshold()
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        # Searching Numba's modules for garbage, as they load and again at exit, takes a fifth of a short job.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("default", UserWarning)
                warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
                return super().invoke(context)
        except _BAD_INPUT as error:
            if isinstance(error, OSError) and error.errno == errno.EPIPE:
                raise  # click ends quietly when the reader of a pipe has left
            raise click.ClickException(describe(error)) from error
        finally:
            log.removeHandler(handler)
            log.setLevel(level)
            gc.set_threshold(*thresholds)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def write_json(content: object, path: str) -> None:
    with writing(path) as file:
        file.write(json.dumps(content, indent=2).encode() + b"\n")


def print_json(result: Any) -> None:
    click.echo(json.dumps(result, indent=2, allow_nan=False))


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """The first columns are text, set flush left; the others are numbers, set flush right."""
    table = [heading, *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = enumerate(zip(row, widths, strict=True))
        click.echo("  ".join(c.ljust(w) if k < text_columns else c.rjust(w) for k, (c, w) in cells).rstrip())
