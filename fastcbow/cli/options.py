"""Command-line flags, made from the library's definition of the options."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

import click

from fastcbow.options.signature import explanation

_MAIN_OPTIONS = ("preset", "vector_size", "window", "min_count", "epochs", "workers")
_PATH_TYPES = {"folder": click.Path(file_okay=False), "path": click.Path()}


def number_option(*names: str, help: str, default: int | None = None, least: int = 1) -> Any:
    """Make the decorator for a flag that takes a whole number."""
    return click.option(
        *names, type=click.IntRange(least), default=default, show_default=True, metavar="N", help=help
    )


def _window(value: str) -> int | tuple[int, ...]:
    try:
        return tuple(map(int, value.split(","))) if "," in value else int(value)
    except ValueError:
        raise click.BadParameter(f"{value!r} is neither a whole number nor two of them, as in 1,0") from None


class _Flag(click.Option):
    """A flag that knows the section of the help in which it stands."""

    heading = "Main options"


class GroupedCommand(click.Command):
    """A command whose help lists its own and the main options first, and the others by their group."""

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(context):
            if isinstance(param, click.Option) and (record := param.get_help_record(context)):
                sections.setdefault(getattr(param, "heading", _Flag.heading), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


def _flag(field: dataclasses.Field[Any]) -> _Flag | None:
    """Make the flag for an option, or return None if its value cannot be typed."""
    name = field.name.replace("_", "-")
    typed_as = field.metadata["kind"].typed_as
    if name == "client":  # a command can only name one by its scheduler
        return _Flag(["--scheduler", name], metavar="ADDRESS", help="Train on this scheduler's Dask cluster.")
    if typed_as == "window":
        return _Flag([f"--{name}"], type=_window, metavar="N|LEFT,RIGHT", help=explanation(field))
    # None stands for "not given", so that a preset or a saved model can supply the value.
    if typed_as is bool:
        return _Flag([f"--{name}/--no-{name}"], default=None, help=explanation(field))
    kind = click.Choice(typed_as) if isinstance(typed_as, tuple) else _PATH_TYPES.get(typed_as, typed_as)
    return _Flag([f"--{name}"], type=kind, help=explanation(field)) if kind else None


def flags_of(*groups: type, without: tuple[str, ...] = ()) -> Callable[[click.Command], click.Command]:
    """Make a decorator that gives a command a flag for each option of these dataclasses.

    The first sentence of a dataclass's docstring is the heading of its flags.
    """

    def add(command: click.Command) -> click.Command:
        for group in groups:
            for field in dataclasses.fields(group):
                if field.name not in without and (flag := _flag(field)):
                    if field.name not in _MAIN_OPTIONS:
                        flag.heading = (inspect.getdoc(group) or "").partition(".")[0]
                    command.params.append(flag)
        return command

    return add
