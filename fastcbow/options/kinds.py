"""The values that options take, and the checks of what a user gives."""

import codecs
import dataclasses
import difflib
import numbers
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

TOKENIZERS = ("words", "whitespace")
# Other tools' names for the same ideas, which spelling alone would not find.
_OTHER_NAMES = {
    "size": "vector_size", "dim": "vector_size", "iter": "epochs", "lr": "alpha", "learning_rate": "alpha",
    "ws": "window", "thread": "workers", "threads": "workers", "n_jobs": "workers", "hs": "loss",
    "neg": "negative", "max_vocab_size": "max_final_vocab",
}  # fmt: skip
_OTHER_WAYS = {
    **dict.fromkeys(("sg", "model"), "for skip-gram, pass architecture='skipgram'"),
    **dict.fromkeys(
        ("minn", "maxn", "min_n", "max_n", "bucket"),
        "no subwords are trained: vectors.infer(words) gives unknown words a vector from their spelling, "
        "and preset='quality' uses spelling for the known ones",
    ),
}


@dataclass(frozen=True)
class Kind:
    """The values that an option takes."""

    annotation: str  # their type, as help() and editors show it
    description: str = ""
    accepts: Callable[[Any], bool] = lambda _: True  # by default, whoever uses the value checks it
    convert: Callable[[Any], object] = lambda value: value
    # For the command line: a type, the choices, or the name of a form that it knows. None leaves it out.
    typed_as: type | tuple[str, ...] | str | None = None


def _is_number(value: object, kind: type, low: float, high: float) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool) and low <= value <= high  # type: ignore[operator]


def whole(low: int, high: int = 2**63 - 1) -> Kind:
    limits = f"from {low:,} to {high:,}" if high < 2**63 - 1 else f"of at least {low}"
    return Kind(
        "int", f"a whole number {limits}", lambda v: _is_number(v, numbers.Integral, low, high), int, int
    )


def real(low: float, high: float, zero: bool = True) -> Kind:
    limits = f"from {low:g} to {high:g}" if zero else f"above 0 and up to {high:g}"
    return Kind(
        "float",
        f"a number {limits}",
        lambda v: _is_number(v, numbers.Real, low, high) and (zero or v != 0),
        float,
        float,
    )


def choice(*names: str) -> Kind:
    shown = list(map(repr, names))
    return Kind(
        f"Literal[{', '.join(shown)}]",
        " or ".join(shown),
        lambda v: isinstance(v, str) and v in names,
        str,
        names,
    )


def _sides(window: object) -> tuple[Any, ...]:
    return tuple(window) if isinstance(window, tuple | list) else (window, window)


def _is_window(window: object) -> bool:
    sides = _sides(window)
    return len(sides) == 2 and all(_is_number(s, numbers.Integral, 0, 10**6) for s in sides) and any(sides)


def _known_to(lookup: Callable[[str], Any]) -> Callable[[Any], bool]:
    def accepts(name: Any) -> bool:
        try:
            lookup(name)
        except (LookupError, TypeError):
            return False
        return True

    return accepts


FLAG = Kind("bool", "True or False", lambda v: isinstance(v, numbers.Integral) and v in (0, 1), bool, bool)
FOLDER = Kind(
    "PathLike", "the path of a folder", lambda v: isinstance(v, str | os.PathLike), typed_as="folder"
)
WINDOW = Kind(
    "int | tuple[int, int]",
    "a whole number from 1 to 1,000,000, or a pair (left, right) of which one may be 0",
    _is_window,
    lambda window: tuple(map(int, _sides(window))),
    "window",
)
WORKERS = Kind(
    "int",
    "a whole number from 1 to 1,024, or -1 for all usable cores",
    lambda v: _is_number(v, numbers.Integral, -1, 1024) and v != 0,
    int,
    int,
)
TOKENIZER = Kind(
    "Literal['words', 'whitespace'] | Callable[[str], Iterable[str | int]]",
    "'words', 'whitespace' or a function from a line to its tokens",
    lambda v: callable(v) or v in TOKENIZERS,
    typed_as=TOKENIZERS,
)
FIELD = Kind("str", "the name of a key or column", lambda v: isinstance(v, str) and bool(v), str, str)
SEPARATOR = Kind(
    "str",
    "one or more characters without a line break, such as ',' or ';'",
    lambda v: isinstance(v, str) and bool(v) and not {"\n", "\r"} & set(v),
    str,
    str,
)
TIME_FORMAT = Kind(
    "str", "a strptime format, such as '%d/%m/%Y %H:%M'", lambda v: isinstance(v, str) and "%" in v, str, str
)
ENCODING = Kind("str", "the name of a text encoding, such as 'cp1252'", _known_to("a".encode), str, str)
ERRORS = Kind("str", "an error handler, such as 'replace'", _known_to(codecs.lookup_error), str, str)
CALLBACKS = Kind(
    "Callable[[Model, Epoch], object] | Sequence[Callable[[Model, Epoch], object]]",
    "a list of functions that take the model and the epoch's record",
    lambda v: callable(v) or (isinstance(v, list | tuple) and all(map(callable, v))),
    lambda v: (v,) if callable(v) else tuple(v),
)


CLIENT = Kind(
    "Client | str",
    "a Dask Client, or a scheduler's address such as 'tcp://10.0.0.1:8786'",
    lambda v: bool(v.strip()) if isinstance(v, str) else hasattr(v, "run_on_scheduler"),
)


def option(
    default: object, kind: Kind, meaning: str, shown: str | None = None, formerly: object = ...
) -> Any:
    """A field of a group. `formerly` is the value that does what releases without the option did."""
    facts = {
        "kind": kind,
        "help": meaning,
        "shown": shown,
        "formerly": default if formerly is ... else formerly,
    }
    return dataclasses.field(default=default, metadata=facts)


def checked(given: Mapping[str, Any], *groups: type) -> list[dict[str, Any]]:
    """The given options, checked and sorted into one dict for each group. None stands for the default."""
    fields = {field.name: (group, field) for group in groups for field in dataclasses.fields(group)}
    result: dict[type, dict[str, Any]] = {group: {} for group in groups}
    for name, value in given.items():
        if name not in fields:
            near = difflib.get_close_matches(_OTHER_NAMES.get(name, name), fields, 1)
            hint = f"did you mean {near[0]!r}?" if near else f"the options are {', '.join(fields)}"
            raise TypeError(f"there is no option {name!r}; {_OTHER_WAYS.get(name, hint)}")
        if value is not None:
            group, field = fields[name]
            kind = field.metadata["kind"]
            if not kind.accepts(value):
                raise ValueError(f"{name} must be {kind.description}, not {value!r}")
            result[group][name] = kind.convert(value)
    return list(result.values())


def as_stored(stored: Mapping[str, Any], group: type, path: object) -> dict[str, Any]:
    """All of a group's options as a file means them, whichever release wrote it."""
    fields = {field.name: field for field in dataclasses.fields(group)}
    for name, value in stored.items():
        if name not in fields or not (value is None or fields[name].metadata["kind"].accepts(value)):
            raise ValueError(
                f"{path} was made with {name}={value!r}, which is newer than this release; upgrade fastcbow"
            )
    return {name: field.metadata["formerly"] for name, field in fields.items()} | checked(stored, group)[0]
