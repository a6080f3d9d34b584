"""Reading edges from text that has one on each line."""

import ast
import csv
import functools
import itertools
import re
from collections.abc import Iterable, Iterator

from fastcbow.corpus.encoding.event_ids import NOTHING, without_floats

from .columns import Columns, WeightOption, choose_columns, is_number, weight_key
from .graph import Edge, Edges, node_name
from .headers import find_header
from .syntax import ATTRIBUTES, Line, Syntax

_SAMPLED_LINES = 2000
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)")  # NumPy 2 shows a number as np.float64(0.5)
_SAVED_BY_NUMPY = re.compile(r"-?\d\.\d{18}e\+\d\d")  # numpy.savetxt writes even ids so
_SYNTAX = re.compile(
    r"<?[-=]+>|--|\([^)]+|\[[^\]]+|\{[^}]+"
)  # an arrow, or a bracket that closes in another cell
_MAY_BE_NAMES = {"null", "Null", "NA", "nan", "None", "undefined"}  # of what programs write for no value


def edges_of_lines(lines: Iterable[str], name: str, weight: WeightOption) -> Edges:
    """Return the edges on these lines. `name` says in messages where they come from."""
    numbered = enumerate(lines, 1)
    sample = list(itertools.islice(numbered, _SAMPLED_LINES))
    reader = _EdgeReader(sample, name, weight)
    return Edges(reader.edges(itertools.chain(sample, numbered)), reader.place, reader.name_of)


@functools.lru_cache(maxsize=1024)
def _attribute(text: str, key: str) -> object:
    """Return a value from the text of a dict, or None if it has no such key."""
    try:
        return ast.literal_eval(_NUMPY_SCALAR.sub(r"\1", text)).get(key)
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError):
        raise ValueError(f"cannot read the attributes {text:.80}") from None


class _EdgeReader:
    """Reads all lines of a file in the layout that its first lines have."""

    def __init__(self, sample: list[Line], name: str, weight: WeightOption) -> None:
        self._name = name
        self._weight = weight
        self._syntax = Syntax(sample)
        rows_by_line = self._rows_by_line(sample)
        rows = list(rows_by_line.values())
        header = find_header(rows, name, is_table=self._syntax.delimiter is not None)
        self._titles = None if header is None else rows[header]
        first_row = 0 if header is None else header + 1
        self._first_line = [*rows_by_line, len(sample) + 1][first_row]
        rows = rows[first_row:]

        if self._titles is not None:
            self._width = len(self._titles)
            example = [cell.replace(",", ".") for cell in rows[0]] if rows else []
            self._columns = choose_columns(self._titles, example, weight, name)
        else:
            cells = len(rows[0]) if rows else 0
            self._width = 3 if cells > 2 and rows[0][2] else 2
            has_weights = self._width == 3 and weight
            self._columns = Columns(source=0, target=1, weight=2 if has_weights else None)
        self._judge_cells([row for row in rows if len(row) >= self._width])

    def _rows_by_line(self, sample: list[Line]) -> dict[int, list[str]]:
        """Return the cells of each line that has any."""
        lines = list(self._syntax.without_comments(sample))
        if sample and sample[0][1].startswith("%%MatrixMarket"):
            del lines[:1]  # the matrix's size
        rows = {}
        for number, text in lines:
            try:
                cells = [cell.strip() for cell in self._syntax.cells(ATTRIBUTES.sub("", text))]
            except csv.Error as error:
                raise ValueError(f"{self.place(number)}: {error}") from None
            if any(cells):
                rows[number] = cells
        return rows

    def _judge_cells(self, rows: list[list[str]]) -> None:
        """Decide from the first edges what stands for a missing node, and what the decimal mark is."""
        source, _, weight = self._columns
        are_numbers = 2 * sum(is_number(row[source]) for row in rows) > len(rows)
        self._missing = NOTHING if are_numbers else NOTHING - _MAY_BE_NAMES
        has_commas = weight is not None and any("," in row[weight] for row in rows)
        self._has_decimal_commas = has_commas and self._syntax.delimiter == ";"

    def place(self, number: int) -> str:
        return f"{self._name}, line {number:,}"

    def name_of(self, cell: str) -> str:
        """Return the name of a cell's node. Raise a ValueError if it is missing, or an id that has been rounded."""
        name = cell.strip()
        if name in self._missing:
            raise ValueError(f"a node is missing: its cell is {name!r}")
        if name.isdigit() or name[0].isalpha():
            return name
        if _SYNTAX.fullmatch(name):
            raise ValueError(
                f"{name!r:.60} is part of some syntax, and no node; a line holds just a source and a target, with no "
                "brackets or arrow. For JSON, GraphML or DOT, read the graph with networkx, and pass that to Walks"
            )
        if _SAVED_BY_NUMPY.fullmatch(name):
            return node_name(float(name))
        return without_floats([name], place=lambda _: "it")[0]

    def edges(self, lines: Iterable[Line]) -> Iterator[Edge]:
        """Yield the edges of all lines. Raise a ValueError at a line that does not fit the first."""
        source, target, weight_column = self._columns
        has_header = self._titles is not None
        for number, text in self._syntax.without_comments(lines):
            if number < self._first_line:
                continue
            try:
                weight: object = None
                if not has_header and text.endswith(("}", '}"')):
                    text, weight = self._split_attributes(text)
                cells = self._syntax.cells(text, has_header)
                if len(cells) != self._width or not cells[source]:
                    if not any(map(str.strip, cells)):
                        continue  # a spreadsheet's empty row
                    self._check_width(cells)
                if cells == self._titles:
                    continue  # joined exports repeat their header
                if weight_column is not None:
                    weight = self._with_decimal_point(cells[weight_column])
            except (ValueError, csv.Error) as error:
                raise ValueError(f"{self.place(number)}: {error}") from None
            yield number, cells[source], cells[target], weight

    def _split_attributes(self, text: str) -> tuple[str, object]:
        """Return the line without networkx's dict of attributes, and the weight in that."""
        found = ATTRIBUTES.search(text)
        if found is None:
            return text, None
        weight = _attribute(found[1], weight_key(self._weight)) if self._weight else None
        return text[: found.start()], weight

    def _with_decimal_point(self, weight: str) -> str:
        if not self._has_decimal_commas:
            return weight
        if "." in weight:
            raise ValueError(
                f"the weight {weight} has a point, where others have a decimal comma; remove any that marks thousands"
            )
        return weight.replace(",", ".")

    def _check_width(self, cells: list[str]) -> None:
        """Raise a ValueError unless the line differs from the first only by empty cells at its end."""
        if len(cells) >= self._width and not any(map(str.strip, cells[self._width :])):
            return
        if self._titles is not None:
            raise ValueError(f"it has {len(cells)} cell(s), and the header has {self._width}")
        expected = "a source and a target" if self._width == 2 else "a source, a target and a weight"
        raise ValueError(
            f"expected {expected}, and found {len(cells)} cell(s): {cells!r:.100}. Each line is one edge, and all have "
            "a weight or none has. Names with spaces need tabs or commas between them, and more columns need a header"
        )
