"""The flags with which `train` and `encode` read a graph's edges, and walk on them."""

from typing import TYPE_CHECKING, Any

import click

from .options import _Flag

if TYPE_CHECKING:
    from fastcbow.graphs import Walks

# Each flag's name in Python, and the parameter of `Walks` that it sets.
_PARAMETERS = {
    "walk_length": "length",
    "walks_per_node": "per_node",
    "p": "p",
    "q": "q",
    "directed": "directed",
    "weight": "weight",
}
_FOR_TEXT_ONLY = (
    "tokenizer",
    "format",
    "field",
    "group_by",
    "order_by",
    "time_format",
    "separator",
    "unit",
    "phrases",
)


def walk_flags(command: click.Command) -> click.Command:
    """Add --walks, and the flags that say how to walk."""
    flags = [
        _Flag(
            ["--walks"],
            is_flag=True,
            help="Read CORPUS as a graph's edges, one on a line, and use random walks.",
        ),
        _Flag(["--walk-length", "--length"], type=int, help="The nodes in a walk.  [default: 40]"),
        _Flag(
            ["--walks-per-node", "--per-node"],
            type=int,
            help="The walks that start at each node.  [default: 40]",
        ),
        _Flag(["--p"], type=float, help="node2vec's p: above 1, walks turn back less often.  [default: 1]"),
        _Flag(
            ["--q"], type=float, help="node2vec's q: above 1, walks stay nearer their start.  [default: 1]"
        ),
        _Flag(
            ["--directed"],
            is_flag=True,
            default=None,
            help="Follow an edge only from its source to its target.",
        ),
        _Flag(
            ["--weight"], metavar="COLUMN", help="The column of the edges' weights.  [default: by the header]"
        ),
        _Flag(["--unweighted"], is_flag=True, default=None, help="Ignore the edges' weights."),
    ]
    for flag in flags:
        flag.heading = "Walks on a graph"
    command.params.extend(flags)
    return command


def _as_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def walks_of(paths: tuple[str, ...], options: dict[str, Any]) -> "Walks | None":
    """Take the flags of `walk_flags` out of `options`, and return the walks that they ask for, if any."""
    values = {name: options.pop(name) for name in [*_PARAMETERS, "unweighted"]}
    given = {name: value for name, value in values.items() if value is not None}
    if not options.pop("walks"):
        if given:
            raise click.UsageError(f"{_as_flag(next(iter(given)))} needs --walks")
        return None
    for name in _FOR_TEXT_ONLY:
        if options.get(name) is not None:
            raise click.UsageError(
                f"{_as_flag(name)} does not apply to --walks, which finds the edges' format itself"
            )
    if given.pop("unweighted", False):
        if "weight" in given:
            raise click.UsageError("give either --weight or --unweighted")
        given["weight"] = False
    parameters = {_PARAMETERS[name]: value for name, value in given.items()}
    parameters |= {name: options[name] for name in ("seed", "encoding") if options.get(name) is not None}

    from fastcbow.corpus import Files
    from fastcbow.graphs import Walks

    return Walks(Files(paths), **parameters)
