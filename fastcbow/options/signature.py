"""Shows the options in `--help`, in help() and in editors."""

import dataclasses
import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from .presets import PRESETS

Function = TypeVar("Function", bound=Callable[..., object])


class _TypeName(str):
    """A type's name, which a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def explanation(field: dataclasses.Field[Any]) -> str:
    """Return an option's meaning and its default."""
    meaning = field.metadata["help"]
    default = field.metadata["shown"] or field.default
    if any(field.name in preset for preset in PRESETS.values()):
        return f"{meaning}  [default: by the preset; classic has {default}]"
    return meaning if default in (None, False, ()) else f"{meaning}  [default: {default}]"


def shows_options(*groups: type) -> Callable[[Function], Function]:
    """Return a decorator that shows these groups' options in place of a function's `**options`.

    They appear in its signature, and at the end of its docstring's section "Args".
    """
    fields = [field for group in groups for field in dataclasses.fields(group)]

    def decorate(function: Function) -> Function:
        function.__signature__ = _signature(function, fields)  # type: ignore[attr-defined]
        function.__doc__ = _docstring(function, fields)
        return function

    return decorate


def _signature(function: Callable[..., object], fields: list[dataclasses.Field[Any]]) -> inspect.Signature:
    signature = inspect.signature(function)
    named = list(signature.parameters.values())[:-1]
    parameters = [parameter.replace(annotation=_TypeName(parameter.annotation)) for parameter in named]
    for field in fields:
        annotation = _TypeName(f"{field.metadata['kind'].annotation} | None")
        parameters.append(
            inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        )
    return inspect.Signature(parameters, return_annotation=_TypeName(signature.return_annotation))


def _docstring(function: Callable[..., object], fields: list[dataclasses.Field[Any]]) -> str:
    entries = [
        textwrap.fill(
            f"{field.name}: {explanation(field)}",
            width=100,
            initial_indent=" " * 4,
            subsequent_indent=" " * 8,
        )
        for field in fields
    ]
    text = inspect.getdoc(function) or ""
    section = re.search(r"^Args:(\n +.*)*", text, re.MULTILINE)
    if section is None:
        return "\n".join([text, "", "Args:", *entries])
    return "\n".join([text[: section.end()], *entries]) + text[section.end() :]
