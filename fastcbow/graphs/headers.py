"""Whether a file of edges has a header. Nodes may have any names, so this goes by how a row differs from the rest."""

import re
import warnings
from collections import Counter

from .columns import is_number, is_usual_title, names_source_and_target

Row = list[str]  # a line's cells, with no space round them

_MOST_TITLE_ROWS = 10
_LEAST_TO_COMPARE = 10  # edges, to tell a header only by touching none of them


def find_header(rows: list[Row], name: str, is_table: bool) -> int | None:
    """Return which of a file's first rows is the header, if any is. The rows above it are titles.

    Args:
        rows: None of them is empty.
        name: The file's, for a warning.
        is_table: Whether a delimiter such as the comma separates the cells, and not just white space.
    """
    if not rows:
        return None
    if is_table and _numbers_the_columns(rows[0], rows[1:]):
        return 0
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        # A title does not fill the table's width, as an edge would.
        may_be_header = all(is_table and sum(map(bool, above)) < len(row) for above in rows[:index])
        if may_be_header and names_source_and_target(row) and _has_other_names(row, rows[index + 1 :]):
            return index
    index = next((index for index, row in enumerate(rows[:_MOST_TITLE_ROWS]) if sum(map(bool, row)) > 1), 0)
    first, *others = rows[index:]
    if not others or not _has_other_names(first, others):
        return None
    if _differs_in_kind(first, others):
        return index
    if is_table and len(first) == 2 and _is_the_only_lone_edge(others):
        warnings.warn(
            f"took the first row of {name} for a header, since only {first[0]!r} and {first[1]!r} touch no other "
            "edge; if it is an edge, put a header such as source,target above it",
            stacklevel=2,
        )
        return index
    return None


def _numbers_the_columns(row: Row, others: list[Row]) -> bool:
    """Return whether this is the header that pandas gives unnamed columns. Above numbers, 0,1 may be an edge."""
    titles = row if row[0] else row[1:]  # the column of row numbers has no title
    if titles not in (["0", "1"], ["0", "1", "2"]) or not others:
        return False
    return not row[0] or not any(is_number(node) for other in others for node in _pair(other))


def _pair(row: Row) -> Row:
    """Return the cells that would be the nodes if the row were an edge."""
    return [cell for cell in row if cell][:2]


def _shape(cell: str) -> str:
    """Return the cell with each number as 0, so that the ids of one series are alike."""
    return re.sub(r"\d+", "0", cell)


def _shapes(rows: list[Row]) -> set[str]:
    return {_shape(node) for row in rows for node in _pair(row)}


def _has_other_names(row: Row, others: list[Row]) -> bool:
    """Return whether the row starts with two names that are no numbers, and are like no node of the other rows."""
    titles = _pair(row)
    shapes = _shapes([other for other in others if other != row])  # joined exports repeat their header
    return len(titles) == 2 and not any(is_number(title) or _shape(title) in shapes for title in titles)


def _differs_in_kind(first: Row, others: list[Row]) -> bool:
    """Return whether the first row has usual titles, or text where an edge would have a weight or an id."""
    has_text_for_weight = len(first) > 2 and not is_number(first[2].replace(",", "."))
    are_ids = all("0" in shape for shape in _shapes(others))
    has_text_for_ids = are_ids and not all("0" in _shape(title) for title in _pair(first))
    return has_text_for_ids or has_text_for_weight or all(map(is_usual_title, _pair(first)))


def _is_the_only_lone_edge(others: list[Row]) -> bool:
    """Return whether there are many other edges, and each of them touches one more."""
    degrees = Counter(node for row in others for node in _pair(row))
    are_alone = (all(degrees[node] == 1 for node in _pair(row)) for row in others)
    return len(others) >= _LEAST_TO_COMPARE and not any(are_alone)
