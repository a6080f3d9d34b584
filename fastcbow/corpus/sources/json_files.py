"""JSON: a record on each line, or an array of records.

msgspec reads the usual lines quickly. The json module reads the rest: arrays, nested and absent fields, and so on.
"""

import functools
import json
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import numpy as np

from . import records, text
from .fields import Fields
from .protocol import Records
from .text import LINES, Block, Origin, TextStream

_GAP = re.compile(r"[\s,\ufeff]*")  # files that were joined keep their byte order marks
_decode = json.JSONDecoder(strict=False).raw_decode


def json_records(stream: TextStream, fields: Fields, is_array: bool) -> Iterator[Records]:
    """The wanted fields of the records in a stream, a block at a time."""
    parser = _Parser(stream.origin, is_array)
    separators = LINES + b"," if is_array else LINES
    for block in stream.blocks(separators, "record"):
        if len(block.data) > records.LONGEST_LIST:
            records.check_length(block.data.count(b","), parser.place)
        if not is_array and not parser.unparsed and (columns := _regular_columns(block, fields.names)):
            fields.unseen.clear()
            lines = range(parser.line, parser.line + len(columns[0]))
            parser.line = lines.stop
            yield Records(columns, stream.origin.lines(lines))
        elif parser.feed(block.decode()):
            rows, row_lines = parser.parse(is_last=False)
            yield fields.of(rows, stream.origin.lines(row_lines))
    rows, row_lines = parser.parse(is_last=True)
    yield fields.of(rows, stream.origin.lines(row_lines))
    if parser.is_inside_array:
        raise ValueError(f"{stream.origin.name} is cut off: its array is not closed; fetch or save it again")
    fields.check_seen()


@functools.cache
def _lines_decoder(*fields: str) -> Callable[[bytes], list[Any]]:
    """A function that decodes these fields of each line, and makes no objects of the others."""
    names = {f"field{number}": field for number, field in enumerate(fields)}
    return msgspec.json.Decoder(msgspec.defstruct("Record", names, rename=names, gc=False)).decode_lines


def _regular_columns(block: Block, fields: list[str]) -> list[list[Any]] | None:
    """The fields' values, if each line is a record that has them all, and few are empty."""
    try:
        rows = _lines_decoder(*fields)(block.data)
    except (ValueError, RecursionError):
        return None
    if len(rows) != np.count_nonzero(np.frombuffer(block.data, np.uint8) == ord("\n")):
        return None
    columns = [list(map(operator.attrgetter(f"field{number}"), rows)) for number in range(len(fields))]
    empty = columns[0].count(None) + columns[0].count("")
    # Empty ones may have their text under another key, which takes the whole records to see.
    return columns if rows and empty <= len(rows) / 20 else None


class _Parser:
    """Parses records that may span lines and blocks, and knows the line of each."""

    def __init__(self, origin: Origin, is_array: bool) -> None:
        self._origin = origin
        self._is_array = is_array
        self._length_tried = 0
        self.unparsed = ""
        self.line = 1  # where `unparsed` starts
        self.is_inside_array = False

    def place(self, offset: int) -> str:
        """Names the line of this offset in the unparsed text."""
        return self._origin.line(self.line + self.unparsed.count("\n", 0, offset))

    def feed(self, more: str) -> bool:
        """Add text, and say whether to parse now. A long record is tried again only when its text has doubled."""
        self.unparsed += more
        if len(self.unparsed) > text.LONGEST_RECORD + text.BLOCK_BYTES:
            raise text.too_long(self.place(0), "is a quotation mark or a bracket not closed?")
        return len(self.unparsed) >= 2 * self._length_tried

    def parse(self, is_last: bool) -> tuple[list[Any], list[int]]:
        """Take the whole records out of the unparsed text, and return them with their lines."""
        unparsed = self.unparsed
        records.check_length(unparsed.count(","), self.place)
        rows = []
        lines = []
        line = self.line
        counted = 0
        offset = 0
        while (offset := _GAP.match(unparsed, offset).end()) < len(unparsed):  # type: ignore[union-attr]
            if self._is_array and unparsed[offset] == ("]" if self.is_inside_array else "["):
                self.is_inside_array = not self.is_inside_array
                offset += 1
                continue
            try:
                row, end = _decode(unparsed, offset)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", str(error)).removesuffix(" at")
                runs_out = cause.startswith("Unterminated") or getattr(error, "pos", 0) >= len(unparsed)
                if runs_out and not is_last:
                    break  # the record goes on in the next block
                raise ValueError(f"{self.place(offset)} is not a JSON record ({cause})") from None
            line += unparsed.count("\n", counted, offset)
            counted = offset
            rows.append(row)
            lines.append(line)
            offset = end
        self.line += unparsed.count("\n", 0, offset)
        self.unparsed = unparsed[offset:]
        self._length_tried = len(self.unparsed)
        return rows, lines
