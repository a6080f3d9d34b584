"""Command-line flags, made from the library's definition of the options."""

import dataclasses
from collections.abc import Callable
from typing import Any

import click

from fastcbow.options.kinds import explanation


class _Window(click.ParamType):
    name = "N|LEFT,RIGHT"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> int | tuple[int, ...]:
        try:
            sides = tuple(map(int, value.split(",")))
        except ValueError:
            self.fail(f"{value!r} is neither a whole number nor two of them, as in 1,0", param, ctx)
        return sides[0] if len(sides) == 1 else sides


_FORMS = {"window": _Window(), "folder": click.Path(file_okay=False), "path": click.Path()}


def _flag(field: dataclasses.Field[Any]) -> click.Option:
    name, typed_as = field.name.replace("_", "-"), field.metadata["kind"].typed_as
    meaning = explanation(field)
    # None stands for "not given", so that a preset or a saved model can supply the value.
    if typed_as is bool:
        return click.Option([f"--{name}/--no-{name}"], default=None, help=meaning)
    kind = click.Choice(typed_as) if isinstance(typed_as, tuple) else _FORMS.get(typed_as, typed_as)
    return click.Option([f"--{name}"], type=kind, help=meaning)


def flags_of(*groups: type, without: tuple[str, ...] = ()) -> Callable[[click.Command], click.Command]:
    def add(command: click.Command) -> click.Command:
        fields = [field for group in groups for field in dataclasses.fields(group)]
        command.params += [_flag(f) for f in fields if f.metadata["kind"].typed_as and f.name not in without]
        return command

    return add
