"""The kinds of value that options take."""

import codecs
import numbers
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

TOKENIZERS = ("words", "whitespace")
_NO_LIMIT = 2**63 - 1


@dataclass(frozen=True)
class Kind:
    """The values that an option takes."""

    annotation: str  # their type, as help() and editors show it
    description: str = ""  # completes "The option must be ..."
    accepts: Callable[[Any], bool] = lambda _: True  # by default, whoever uses the value checks it
    convert: Callable[[Any], object] = lambda value: value
    # For the command line: a type, the choices, or the name of a form that it knows. None leaves it out.
    typed_as: type | tuple[str, ...] | str | None = None


def _is_number(value: Any, kind: type, low: float, high: float) -> bool:
    is_of_kind = isinstance(value, kind) and not isinstance(value, bool)
    return is_of_kind and low <= value <= high


def whole(low: int, high: int = _NO_LIMIT) -> Kind:
    """Return the kind of the whole numbers from `low` to `high`."""
    limits = f"from {low:,} to {high:,}" if high < _NO_LIMIT else f"of at least {low}"
    return Kind(
        annotation="int",
        description=f"a whole number {limits}",
        accepts=lambda value: _is_number(value, numbers.Integral, low, high),
        convert=int,
        typed_as=int,
    )


def real(low: float, high: float, zero: bool = True) -> Kind:
    """Return the kind of the numbers from `low` to `high`, with or without 0."""
    limits = f"from {low:g} to {high:g}" if zero else f"above 0 and up to {high:g}"
    return Kind(
        annotation="float",
        description=f"a number {limits}",
        accepts=lambda value: _is_number(value, numbers.Real, low, high) and (zero or value != 0),
        convert=float,
        typed_as=float,
    )


def choice(*names: str) -> Kind:
    """Return the kind of these strings."""
    quoted = [repr(name) for name in names]
    return Kind(
        annotation=f"Literal[{', '.join(quoted)}]",
        description=" or ".join(quoted),
        accepts=lambda value: isinstance(value, str) and value in names,
        convert=str,
        typed_as=names,
    )


def _text(description: str, accepts: Callable[[str], bool]) -> Kind:
    return Kind(
        annotation="str",
        description=description,
        accepts=lambda value: isinstance(value, str) and accepts(value),
        convert=str,
        typed_as=str,
    )


def _sides(window: object) -> tuple[Any, ...]:
    return tuple(window) if isinstance(window, tuple | list) else (window, window)


def _is_window(window: object) -> bool:
    sides = _sides(window)
    are_sizes = all(_is_number(side, numbers.Integral, 0, 10**6) for side in sides)
    return len(sides) == 2 and are_sizes and any(sides)


def _is_found(lookup: Callable[[str], object], name: str) -> bool:
    try:
        lookup(name)
    except LookupError:
        return False
    return True


def _are_callbacks(value: object) -> bool:
    return callable(value) or (isinstance(value, list | tuple) and all(map(callable, value)))


def _is_client(value: object) -> bool:
    return bool(value.strip()) if isinstance(value, str) else hasattr(value, "run_on_scheduler")


FIELD = _text("the name of a key or column", bool)
SEPARATOR = _text(
    "one or more characters without a line break, such as ',' or ';'",
    lambda text: bool(text) and "\n" not in text and "\r" not in text,
)
TIME_FORMAT = _text("a strptime format, such as '%d/%m/%Y %H:%M'", lambda text: "%" in text)
ENCODING = _text("the name of a text encoding, such as 'cp1252'", lambda name: _is_found("a".encode, name))
ERRORS = _text("an error handler, such as 'replace'", lambda name: _is_found(codecs.lookup_error, name))

FLAG = Kind(
    annotation="bool",
    description="True or False",
    accepts=lambda value: isinstance(value, numbers.Integral) and value in (0, 1),
    convert=bool,
    typed_as=bool,
)
FOLDER = Kind(
    annotation="PathLike",
    description="the path of a folder",
    accepts=lambda value: isinstance(value, str | os.PathLike),
    typed_as="folder",
)
WINDOW = Kind(
    annotation="int | tuple[int, int]",
    description="a whole number from 1 to 1,000,000, or a pair (left, right) of which one may be 0",
    accepts=_is_window,
    convert=lambda window: tuple(map(int, _sides(window))),
    typed_as="window",
)
WORKERS = Kind(
    annotation="int",
    description="a whole number from 1 to 1,024, or -1 for all usable cores",
    accepts=lambda value: _is_number(value, numbers.Integral, -1, 1024) and value != 0,
    convert=int,
    typed_as=int,
)
TOKENIZER = Kind(
    annotation="Literal['words', 'whitespace'] | Callable[[str], Iterable[str | int]]",
    description="'words', 'whitespace' or a function from a line to its tokens",
    accepts=lambda value: callable(value) or value in TOKENIZERS,
    typed_as=TOKENIZERS,
)
CALLBACKS = Kind(
    annotation="Callable[[Model, Epoch], object] | Sequence[Callable[[Model, Epoch], object]]",
    description="a list of functions that take the model and the epoch's record",
    accepts=_are_callbacks,
    convert=lambda value: (value,) if callable(value) else tuple(value),
)
CLIENT = Kind(
    annotation="Client | str",
    description="a Dask Client, or a scheduler's address such as 'tcp://10.0.0.1:8786'",
    accepts=_is_client,
)
