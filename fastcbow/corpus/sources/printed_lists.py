"""Reading lists that were printed into a table's cells, as pandas does when it saves a column of them.

They are parsed by patterns. No cell is ever evaluated as code.
"""

import re

from .measures import share

_QUOTED = r"'(?:[^'\\]|\\.)*+'|" r'"(?:[^"\\]|\\.)*+"'
_NUMBER = r"[-+]?\d++(?:\.\d*+)?+(?:e[-+]?\d++)?+"
_MISSING = r"nan|NaN|None|null|<NA>|NaT"
_VALUE = rf"[ub]?(?:{_QUOTED})|{_NUMBER}|{_MISSING}"
_ITEM = re.compile(rf"(?:np|numpy)\.\w+\(({_VALUE})\)|({_VALUE})")  # NumPy 2 prints np.int64(7)
_ITEMS = re.compile(rf"(?:\s*+(?:{_ITEM.pattern})\s*+,?+)*+\s*+")
# What may stand before a list: array(, Index( or tensor(, or the line <IntegerArray>.
_OPENING = re.compile(r"\s*(?:<\w+Array>\s*|[\w.]*(?:array|Index|tensor|list|set|deque)\()?[\[({]")
_LIST = re.compile(
    rf"{_OPENING.pattern}(?P<items>{_ITEMS.pattern})[\])}}]"
    r"(?:(?:,\s*\w+=[^()]*)?\)|\s+(?:Length|Categories)\b(?s:.*))?\s*"
)
_START = re.compile(rf"{_OPENING.pattern}\s*[\[(]?(?:{_ITEM.pattern})\s*[,\s\])}}]")
_SERIES_END = re.compile(r"\n(?:Name: .*, )?(?:Length: \d+, )?dtype: \w+\s*$")
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8}|[\\'\"nrt])", re.IGNORECASE)


def are_lists(cells: list[str]) -> bool:
    """Whether most of these cells are printed lists."""
    filled = [cell for cell in cells if cell.strip() not in ("", "[]")]
    return share(_looks_like_list, filled) > 0.5 if filled else "[]" in cells


def _looks_like_list(cell: str) -> bool:
    """Whether a cell is meant as a list, even if it is shortened or cut off."""
    if _SERIES_END.search(cell[-200:]):
        return True
    if not _START.match(cell):
        return False
    if cell.lstrip().startswith("("):  # a tuple is never shortened
        return bool(_LIST.fullmatch(cell))
    # Prose starts so too, as in "[1] showed that". Only a list has no words outside quotes.
    unquoted = re.sub(rf"{_QUOTED}|['\"].*", "", cell[:2000].partition("\nLength")[0].partition("\nCateg")[0])
    return not re.search(r"[^\W\d] +[^\W\d]|[\])}][.:]? *[^\W\d]", _ITEM.sub("0", unquoted))


def items_of(cell: str) -> list[str] | None:
    """The items of a printed list, without the missing ones. None if the cell is no whole list."""
    if not (found := _LIST.fullmatch(cell)):
        return None
    values = [wrapped or bare for wrapped, bare in _ITEM.findall(found["items"])]
    return [_text(value) for value in values if not re.fullmatch(_MISSING, value)]


def problem_with(cell: str) -> str:
    """Say why a cell cannot be read as a list, and what to do."""
    is_shortened = "..." in re.sub(_QUOTED, "", cell) or _SERIES_END.search(cell[-200:])
    problem = (
        "a list that was shortened for printing" if is_shortened else "no whole, flat list like the others"
    )
    return (
        f"holds {cell!r:.80}, which is {problem}; save the table as Parquet or JSON Lines, or make each cell a plain "
        "list before you write it, as with column.map(lambda cell: cell.tolist()). If the cells are text, pass "
        '--tokenizer words (tokenizer="words" in Python)'
    )


def _text(value: str) -> str:
    if value[-1] not in "'\"":
        return re.sub(r"\.0*$", "", value)  # a gap turns a column of ids into floats
    text = value.lstrip("ub")[1:-1]
    if "\\" not in text:
        return text
    text = _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape", "replace"), text)
    if value.startswith("b"):
        return text.encode("latin-1", "replace").decode(errors="replace")
    # JSON writes an emoji as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
