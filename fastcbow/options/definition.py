"""Defines an option as a field of a dataclass, its group, and checks given or stored values against groups."""

import dataclasses
import difflib
from collections.abc import Collection, Mapping
from typing import Any

from .kinds import Kind

# Other tools' names for the same ideas, which spelling alone would not find.
_OTHER_NAMES = {
    "dim": "vector_size",
    "hs": "loss",
    "iter": "epochs",
    "learning_rate": "alpha",
    "lr": "alpha",
    "max_vocab_size": "max_final_vocab",
    "n_jobs": "workers",
    "neg": "negative",
    "size": "vector_size",
    "thread": "workers",
    "threads": "workers",
    "ws": "window",
}
_SKIPGRAM_NAMES = ("sg", "model")
_SUBWORD_NAMES = ("minn", "maxn", "min_n", "max_n", "bucket")


def option(
    default: object, kind: Kind, meaning: str, shown: str | None = None, formerly: object = ...
) -> Any:
    """Return the dataclass field of an option.

    Args:
        default: Its value if it is not given and no preset sets it.
        kind: The values that it takes.
        meaning: Its explanation, for `--help`, `help()` and editors.
        shown: What those call the default, if its value does not say it.
        formerly: The value that does what releases without the option did, if not the default.
    """
    metadata = {
        "kind": kind,
        "help": meaning,
        "shown": shown,
        "formerly": default if formerly is ... else formerly,
    }
    return dataclasses.field(default=default, metadata=metadata)


def checked(given: Mapping[str, Any], *groups: type) -> list[dict[str, Any]]:
    """Check the given options, and return them in one dict for each group. A None counts as not given.

    Raises:
        TypeError: No group has an option of that name.
        ValueError: An option does not take its value.
    """
    fields = {field.name: (group, field) for group in groups for field in dataclasses.fields(group)}
    by_group: dict[type, dict[str, Any]] = {group: {} for group in groups}
    for name, value in given.items():
        if name not in fields:
            raise TypeError(f"there is no option {name!r}; {_hint(name, fields)}")
        if value is None:
            continue
        group, field = fields[name]
        kind = field.metadata["kind"]
        if not kind.accepts(value):
            raise ValueError(f"{name} must be {kind.description}, not {value!r}")
        by_group[group][name] = kind.convert(value)
    return list(by_group.values())


def as_stored(stored: Mapping[str, Any], group: type, path: object) -> dict[str, Any]:
    """Return all of a group's options as a file means them, whichever release wrote it."""
    fields = {field.name: field for field in dataclasses.fields(group)}
    for name, value in stored.items():
        is_known = name in fields and (value is None or fields[name].metadata["kind"].accepts(value))
        if not is_known:
            raise ValueError(
                f"{path} was made with {name}={value!r}, which is newer than this release; upgrade fastcbow"
            )
    former_values = {name: field.metadata["formerly"] for name, field in fields.items()}
    (values,) = checked(stored, group)
    return former_values | values


def _hint(unknown: str, names: Collection[str]) -> str:
    """Return what to tell a user who gave an option that does not exist."""
    if unknown in _SKIPGRAM_NAMES:
        return "for skip-gram, pass architecture='skipgram'"
    if unknown in _SUBWORD_NAMES:
        return (
            "no subwords are trained: vectors.infer(words) gives unknown words a vector from their spelling, "
            "and preset='quality' uses spelling for the known ones"
        )
    near = difflib.get_close_matches(_OTHER_NAMES.get(unknown, unknown), names, n=1)
    return f"did you mean {near[0]!r}?" if near else f"the options are {', '.join(names)}"
