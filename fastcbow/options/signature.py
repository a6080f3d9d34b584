"""The options as `--help`, help() and editors show them."""

import dataclasses
import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from .presets import PRESETS

Function = TypeVar("Function", bound=Callable[..., object])


class _TypeName(str):
    """A type by its name, which a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def explanation(field: dataclasses.Field[Any]) -> str:
    """The option's meaning and its default, or its value in the classic preset if others differ."""
    shown = field.metadata["shown"] or field.default
    if any(field.name in preset for preset in PRESETS.values()):
        return f"{field.metadata['help']}  [default: by the preset; classic has {shown}]"
    return field.metadata["help"] + (f"  [default: {shown}]" if shown not in (None, False, ()) else "")


def shows_options(*groups: type) -> Callable[[Function], Function]:
    """Show these groups' options in place of a function's `**options`, and their meanings in its docstring."""

    def decorate(function: Function) -> Function:
        signature, lines = inspect.signature(function), [inspect.getdoc(function) or "", "", "Args:"]
        *named, _ = signature.parameters.values()
        parameters = [p.replace(annotation=_TypeName(p.annotation)) for p in named]
        for field in (field for group in groups for field in dataclasses.fields(group)):
            kind = _TypeName(f"{field.metadata['kind'].annotation} | None")
            parameters.append(
                inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            )
            meaning = f"{field.name}: {explanation(field)}"
            lines += textwrap.wrap(meaning, 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        shown = inspect.Signature(parameters, return_annotation=_TypeName(signature.return_annotation))
        function.__signature__, function.__doc__ = shown, "\n".join(lines)  # type: ignore[attr-defined]
        return function

    return decorate
