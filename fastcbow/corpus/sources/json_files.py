"""JSON: a record on each line, or an array of records."""

import functools
import itertools
import json
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import numpy as np

from . import records, text
from .protocol import Place, Records
from .records import Fields, too_many_items
from .text import LINES, Block, TextStream, too_long

_GAP = re.compile(r"[\s,\ufeff]*")  # files that were joined keep their byte order marks
_decode = json.JSONDecoder(strict=False).raw_decode


def is_array(head: str, has_lines: bool) -> bool:
    """Whether the file is a list of records, and not lines that are each a list of tokens."""
    if re.match(r"\s*\[[ \t]*[\[{\r\n]", head):
        return True
    return head.lstrip().startswith("[") and not has_lines and not re.search(r"\]\s*\n\s*\[", head)


@functools.cache
def _lines_decoder(*fields: str) -> Callable[[bytes], list[Any]]:
    """It passes over the other fields without making objects of them."""
    names = {f"field{number}": field for number, field in enumerate(fields)}
    return msgspec.json.Decoder(msgspec.defstruct("Record", names, rename=names, gc=False)).decode_lines


def _check_size(data: bytes | str, place: Callable[[], str]) -> None:
    if len(data) > text.LONGEST_RECORD + text.BLOCK_BYTES:
        raise too_long(place(), "is a quotation mark or a bracket not closed?")
    comma: Any = "," if isinstance(data, str) else b","
    if len(data) > records.LONGEST_LIST and data.count(comma) > records.LONGEST_LIST:
        raise too_many_items(place())


class _Parser:
    """msgspec reads the usual lines. The json module reads the rest: arrays, nested and absent fields, and NaN."""

    def __init__(self, stream: TextStream, fields: Fields, is_array: bool) -> None:
        self._origin, self._fields, self._is_array = stream.origin, fields, is_array
        self._line, self._unparsed, self._retry_at, self._is_inside = 1, "", 0, False

    def _usual(self, block: Block) -> Records | None:
        def place(number: int, first: int = self._line) -> str:
            filled = [k for k, line in enumerate(block.data.split(b"\n"), first) if line.strip()]
            return self._origin.line(filled[min(number, len(filled) - 1)])

        try:
            rows = _lines_decoder(*self._fields.names)(block.data)
        except (ValueError, RecursionError):
            return None
        if rows:
            self._fields.unseen.clear()
        self._line += int(np.count_nonzero(np.frombuffer(block.data, np.uint8) == ord("\n")))
        columns = (map(operator.attrgetter(f"field{k}"), rows) for k in range(len(self._fields.names)))
        return Records(list(map(list, columns)), place)

    def _any(self, is_last: bool) -> tuple[list[Any], Place]:
        data, first, rows, starts, at = self._unparsed, self._line, [], [], 0

        def line_at(offset: int) -> str:
            return self._origin.line(first + data.count("\n", 0, offset))

        while (at := _GAP.match(data, at).end()) < len(data):  # type: ignore[union-attr]
            if self._is_array and data[at] == "[]"[self._is_inside]:
                self._is_inside, at = not self._is_inside, at + 1
                continue
            try:
                row, end = _decode(data, at)
            except (ValueError, RecursionError) as error:
                cause, position = getattr(error, "msg", str(error)), getattr(error, "pos", 0)
                if not is_last and (cause.startswith("Unterminated") or position >= len(data)):
                    break  # the record goes on in the next block
                raise ValueError(
                    f"{line_at(at)} is not a JSON record ({cause.removesuffix(' at')})"
                ) from None
            rows.append(row)
            starts.append(at)
            at = end
        if is_last and self._is_inside:
            raise ValueError(
                f"{self._origin.name} is cut off: its array is not closed; fetch or save it again"
            )
        self._line, self._unparsed, self._retry_at = (
            first + data.count("\n", 0, at),
            data[at:],
            2 * (len(data) - at),
        )
        return rows, lambda number: line_at(starts[number])

    def feed(self, block: Block | None) -> Records | None:
        """None stands for the end of the file."""
        if block:
            _check_size(block.data, lambda: self._origin.line(self._line))
            if not self._unparsed and not self._is_array and (usual := self._usual(block)):
                return usual
            self._unparsed += block.decode()
            if (
                len(self._unparsed) < self._retry_at
            ):  # so that a long record is not parsed again for each block
                return None
        _check_size(self._unparsed, lambda: self._origin.line(self._line))
        return self._fields.of(*self._any(is_last=block is None))


def json_records(stream: TextStream, fields: Fields, is_array: bool) -> Iterator[Records]:
    blocks = stream.blocks(LINES + b"," * is_array, "record")
    yield from filter(None, map(_Parser(stream, fields, is_array).feed, itertools.chain(blocks, [None])))
    fields.check_seen()
