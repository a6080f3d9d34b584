"""Edges as text, one on a line: finding the delimiter, the comments and the header, and splitting the lines."""

import ast
import csv
import functools
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator

from fastcbow.corpus.encoding.event_ids import NOTHING, without_floats

from .columns import Columns, WeightOption, choose_columns, is_number, is_usual_title
from .graph import Edge, Edges, node_name

_SAMPLED_LINES = 2000
_DELIMITERS = "\t;,|"  # the first that most lines have; without one, white space separates
_LEAST_TO_COMPARE = 10  # edges, to tell a header by how it differs from them

_COMMENT = re.compile(r"[#%]|//")
_COMMENT_AMONG_HASHTAGS = re.compile(r"#(?!\w)|%|//")
_TRAILING_COMMENT = re.compile(r"\s+#(\s.*)?$")
_ATTRIBUTES = re.compile(r"""[\s;,|]"?(\{(?:['"].*)?\})"?$""")  # as networkx writes them
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)")  # NumPy 2 shows a number as np.float64(0.5)
_QUOTED_OR_BARE = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
_SAVED_BY_NUMPY = re.compile(r"-?\d\.\d{18}e\+\d\d")  # numpy.savetxt writes even ids so
_MAY_BE_NAMES = {"null", "Null", "NA", "nan", "None", "undefined"}  # of what programs write for no value

Line = tuple[int, str]  # its number from 1, and its text


def edges_of_lines(lines: Iterable[str], name: str, weight: WeightOption) -> Edges:
    """Return the edges on these lines. `name` says in messages where they come from."""
    numbered = enumerate(lines, 1)
    sample = list(itertools.islice(numbered, _SAMPLED_LINES))
    layout = _Layout(sample, name, weight)
    return Edges(layout.edges(itertools.chain(sample, numbered)), layout.place, layout.name_of)


def _has_hashtags(texts: list[str]) -> bool:
    """Return whether a "#" before a word starts the name of a node, and not a comment."""
    are_targets = any(re.match(r"[^\s;,|]+[\s;,|]+#\w", text) and not text.startswith("# ") for text in texts)
    sources = sum(re.match(r"#\w", text) is not None for text in texts)
    return are_targets or 2 * sources > len(texts) > _LEAST_TO_COMPARE


def _delimiter_of(texts: list[str]) -> str | None:
    bare = [re.sub(r'"[^"]*"', "", _ATTRIBUTES.sub("", _TRAILING_COMMENT.sub("", text))) for text in texts]
    if all(re.fullmatch(r"[^\s,]+ [^\s,]+ \d+(,\d+)?", text) for text in bare):
        return None  # any commas are decimal ones
    for delimiter in _DELIMITERS:
        having = sum(delimiter in text for text in bare)
        if 2 * having >= len(bare):
            return delimiter
    return None


def _shape(cell: str) -> str:
    """Return the cell with each number as 0, so that the ids of one series are alike."""
    return re.sub(r"\d+", "0", cell.strip())


@functools.lru_cache(maxsize=1024)
def _attribute(text: str, key: str) -> object:
    try:
        return ast.literal_eval(_NUMPY_SCALAR.sub(r"\1", text)).get(key)
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError):
        raise ValueError(f"cannot read the attributes {text:.80}") from None


class _Layout:
    """How a file's lines are written, as its first lines show."""

    def __init__(self, sample: list[Line], name: str, weight: WeightOption) -> None:
        self._name = name
        self._weight = weight
        self._has_header = False
        has_hashtags = _has_hashtags([text.strip() for _, text in sample if text.strip()])
        self._comment = _COMMENT_AMONG_HASHTAGS if has_hashtags else _COMMENT
        lines = list(self._without_comments(sample))
        if sample and sample[0][1].startswith("%%MatrixMarket"):
            del lines[:1]  # the matrix's size
        self._delimiter = _delimiter_of([text for _, text in lines])
        lines = [line for line in lines if any(map(str.strip, self._cells(line[1])))]
        rows = [self._cells(_ATTRIBUTES.sub("", text)) for _, text in lines]
        self._first_line = lines[0][0] if lines else len(sample) + 1
        self._width = len(rows[0]) if rows else 2
        self._has_header = bool(rows) and self._is_header(rows[0], rows[1:])
        if self._has_header:
            titles = [cell.strip() for cell in rows[0]]
            first_edge = rows[1] if len(rows) > 1 else []
            self._columns = choose_columns(
                titles, [cell.replace(",", ".") for cell in first_edge], weight, name
            )
        else:
            self._width = min(max(self._width, 2), 3) if weight else max(self._width, 2)
            self._columns = Columns(source=0, target=1, weight=2 if weight and self._width > 2 else None)
        sources = [row[self._columns.source] for row in rows if len(row) == self._width]
        are_numbers = 2 * sum(map(is_number, sources)) > len(sources)
        self._missing = NOTHING if are_numbers else NOTHING - _MAY_BE_NAMES

    def name_of(self, cell: str) -> str:
        """Return the name of a cell's node. Raise a ValueError if it is missing, or an id that has been rounded."""
        name = cell.strip()
        if name in self._missing:
            raise ValueError(f"a node is missing: its cell is {name!r}")
        if _SAVED_BY_NUMPY.fullmatch(name):
            return node_name(float(name))
        return without_floats([name], place=lambda _: "it")[0]

    def place(self, number: int) -> str:
        return f"{self._name}, line {number:,}"

    def _without_comments(self, lines: Iterable[Line]) -> Iterator[Line]:
        for number, text in lines:
            bare = text.strip()
            if bare and not (bare[0] in "#%/" and self._comment.match(bare)):
                yield number, text.rstrip("\r\n ")

    def _cells(self, text: str) -> list[str]:
        """Split a line. Space round a cell stays."""
        delimiter = self._delimiter
        if delimiter == "\t" and delimiter not in text:
            delimiter = None
        if '"' in text:
            if delimiter is None:
                return [quoted or bare for quoted, bare in _QUOTED_OR_BARE.findall(text)]
            return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        if "#" in text and not (self._has_header and delimiter):  # in a table it may be part of a name
            text = _TRAILING_COMMENT.sub("", text)
        return text.split(delimiter)

    def _is_header(self, first: list[str], others: list[list[str]]) -> bool:
        """Return whether the first row is unlike the edges after it."""
        titles = [cell.strip() for cell in first if cell.strip()][:2]
        nodes = [[cell.strip() for cell in row[:2]] for row in others]
        shapes = {_shape(node) for pair in nodes for node in pair}
        if len(titles) < 2 or any(is_number(title) or _shape(title) in shapes for title in titles):
            return False
        if not others:
            return titles[0].casefold() in ("source", "from", "src")
        is_above_numbers = any(
            is_number(below) and not is_number(cell) for cell, below in zip(first, others[0], strict=False)
        )
        are_ids = all("0" in shape for shape in shapes) and not all("0" in _shape(title) for title in titles)
        if is_above_numbers or are_ids or len(first) > 3 or all(map(is_usual_title, titles)):
            return True
        if len(first) == 3 and not is_number(first[2]):
            return True
        degrees = Counter(node for pair in nodes for node in pair)
        if len(nodes) < _LEAST_TO_COMPARE or any(all(degrees[node] == 1 for node in pair) for pair in nodes):
            return False
        if self._delimiter is None or len(first) == 3:
            return False
        warnings.warn(
            f"took {self.place(self._first_line)} for a header, since only {titles[0]!r} and {titles[1]!r} touch no "
            "other edge; if it is an edge, put a header such as source,target above it",
            stacklevel=2,
        )
        return True

    def edges(self, lines: Iterable[Line]) -> Iterator[Edge]:
        """Yield the edges of all lines. Raise a ValueError at a line that does not fit the first."""
        source, target, weight_column = self._columns
        first_edge = self._first_line + self._has_header
        for number, text in self._without_comments(lines):
            if number < first_edge:
                continue
            try:
                weight: object = None
                if text.endswith(("}", '}"')) and not self._has_header:
                    text, weight = self._split_attributes(text)
                cells = self._cells(text)
                if len(cells) != self._width or not cells[source]:
                    if not any(map(str.strip, cells)):
                        continue  # a spreadsheet's empty row
                    self._check_width(cells)
                if weight_column is not None:
                    weight = self._weight_text(cells[weight_column])
            except (ValueError, csv.Error) as error:
                raise ValueError(f"{self.place(number)}: {error}") from None
            yield number, cells[source], cells[target], weight

    def _split_attributes(self, text: str) -> tuple[str, object]:
        """Return the line without networkx's dict of attributes, and the weight in that."""
        found = _ATTRIBUTES.search(text)
        if found is None:
            return text, None
        key = self._weight if isinstance(self._weight, str) else "weight"
        return text[: found.start()], _attribute(found[1], key) if self._weight else None

    def _weight_text(self, cell: str) -> str:
        """Where semicolons separate the cells, a comma is the decimal mark."""
        return cell.replace(",", ".") if self._delimiter == ";" else cell

    def _check_width(self, cells: list[str]) -> None:
        if len(cells) >= self._width and not any(map(str.strip, cells[self._width :])):
            return
        if self._has_header:
            raise ValueError(f"it has {len(cells)} cell(s), and the header has {self._width}")
        expected = "a source and a target" if self._width == 2 else "a source, a target and a weight"
        raise ValueError(
            f"expected {expected}, and found {len(cells)} cell(s): {cells!r:.100}. Each line is one edge, and all have "
            "a weight or none has. Names with spaces need tabs or commas between them, and more columns need a header"
        )
