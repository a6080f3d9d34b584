"""Which columns of a table of edges hold the source, the target and the weight."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fastcbow.system.progress import log

WeightOption = str | bool  # the name of the weights' column or attribute; True to find it; False for none

_SOURCE_WORDS = {"source", "src", "from", "start", "origin", "sender", "head", "parent", "subject", "u"}
_TARGET_WORDS = {"target", "tgt", "dst", "dest", "destination", "to", "end", "receiver", "recipient"}
_TARGET_WORDS |= {"tail", "child", "object", "v"}
_NODE_WORDS = {"node", "vertex", "id", "name", "user", "item"}
_NOT_WEIGHT_WORDS = {"time", "timestamp", "ts", "date", "year", "id", "key", "type", "label", "class", "kind"}
_NOT_WEIGHT_WORDS |= {"relation", "distance", "length", "cost"}  # a long edge is not a strong one
_ROW_NUMBERS = re.compile(r"index|unnamed: 0", re.IGNORECASE)  # pandas' titles for its row numbers


class Columns(NamedTuple):
    source: int
    target: int
    weight: int | None


def _words(title: str) -> set[str]:
    """Return the words of a title such as "FromNodeId" or "from_node_1", in lower case."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", title)}


def is_usual_title(cell: str) -> bool:
    """Return whether this is what a column of an edge table is often called."""
    return not _words(cell).isdisjoint(_SOURCE_WORDS | _TARGET_WORDS | _NODE_WORDS | {"weight"})


def names_source_and_target(titles: Sequence[str]) -> bool:
    """Return whether one of these is a plain word for the source, and another one for the target."""
    folded = {title.casefold() for title in titles}
    return bool(folded & _SOURCE_WORDS and folded & _TARGET_WORDS)


def weight_key(weight: WeightOption) -> str:
    """Return the name of the attribute that holds an edge's weight."""
    return weight if isinstance(weight, str) else "weight"


def is_number(cell: object) -> bool:
    """Return whether this is a number, or the text of one."""
    try:
        float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return False
    return True


def _best_match(titles: Sequence[str], words: set[str]) -> int | None:
    """Return the column with one of these words and the fewest others: "source" before "source_type"."""
    matches = [column for column, title in enumerate(titles) if _words(title) & words]
    matches = [column for column in matches if not _words(titles[column]) & {"time", "date"}]
    return min(matches, key=lambda column: len(_words(titles[column]) - _NODE_WORDS), default=None)


def choose_columns(
    titles: Sequence[str], first_row: Sequence[object], weight: WeightOption, name: str
) -> Columns:
    """Choose by the titles, or else take the first two columns. Raise a ValueError if the weights are not there."""
    usable = [column for column, title in enumerate(titles) if title]
    if len(usable) > 2 and _ROW_NUMBERS.fullmatch(titles[0]):
        del usable[0]
    node_columns = [column for column in usable if titles[column].casefold() != "weight"]
    if len(node_columns) < 2:
        raise ValueError(
            f"{name} needs a column of sources and one of targets, and has only {list(titles)!r:.200}"
        )
    source = _best_match(titles, _SOURCE_WORDS)
    target = _best_match(titles, _TARGET_WORDS)
    if source is None or target is None or source == target:
        source, target = node_columns[:2]
    others = [column for column in usable if column not in (source, target)]
    weights = _weight_column(titles, others, first_row, weight, name)
    if others:
        weighted = "no weights" if weights is None else f"the weights in {titles[weights]!r}"
        log.info("Reading edges from %r to %r, with %s.", titles[source], titles[target], weighted)
    return Columns(source, target, weights)


def _weight_column(
    titles: Sequence[str], others: list[int], first_row: Sequence[object], weight: WeightOption, name: str
) -> int | None:
    if weight is False:
        return None
    wanted = {"weight", "weights"} if weight is True else {weight.casefold()}
    for column in others:
        if titles[column].casefold() in wanted:
            return column
    if weight is not True:
        raise ValueError(
            f"{name} has no column {weight!r} for the weights; its columns are {list(titles)!r:.300}"
        )
    numeric = [column for column in others if column < len(first_row) and is_number(first_row[column])]
    candidates = [column for column in numeric if not _words(titles[column]) & _NOT_WEIGHT_WORDS]
    candidates = [column for column in candidates if "weight" in _words(titles[column])] or candidates
    if len(candidates) > 1:
        raise ValueError(
            f"the weights of {name} could be in any of {[titles[column] for column in candidates]!r:.300}; name "
            "one with --weight, or pass --unweighted (weight='name' or weight=False in Python)"
        )
    return candidates[0] if candidates else None
