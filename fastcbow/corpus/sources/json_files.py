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
from .protocol import Records
from .records import Fields
from .text import LINES, TextStream

_GAP = re.compile(r"[\s,\ufeff]*")  # files that were joined keep their byte order marks
_decode = json.JSONDecoder(strict=False).raw_decode


@functools.cache
def _lines_decoder(*fields: str) -> Callable[[bytes], list[Any]]:
    """It passes over the other fields without making objects of them."""
    names = {f"field{number}": field for number, field in enumerate(fields)}
    return msgspec.json.Decoder(msgspec.defstruct("Record", names, rename=names, gc=False)).decode_lines


def json_records(stream: TextStream, fields: Fields, is_array: bool) -> Iterator[Records]:
    """msgspec reads the usual lines. The json module reads the rest: arrays, nested and absent fields, and so on."""
    line, unparsed, tried, is_inside = 1, "", 0, False

    def line_at(offset: int) -> str:
        return stream.origin.line(line + unparsed.count("\n", 0, offset))

    for block in itertools.chain(stream.blocks(LINES + b"," * is_array, "record"), [None]):
        if block and len(block.data) > records.LONGEST_LIST:
            records.check_length(block.data.count(b","), line_at)
        try:
            rows = _lines_decoder(*fields.names)(block.data) if block and not (unparsed or is_array) else []
        except (ValueError, RecursionError):
            rows = []
        if block and rows and len(rows) == np.count_nonzero(np.frombuffer(block.data, np.uint8) == ord("\n")):
            fields.unseen.clear()
            columns = [list(map(operator.attrgetter(f"field{k}"), rows)) for k in range(len(fields.names))]
            yield Records(columns, stream.origin.lines(range(line, line := line + len(rows))))
            continue
        unparsed += block.decode() if block else ""
        if len(unparsed) > text.LONGEST_RECORD + text.BLOCK_BYTES:
            raise text.too_long(line_at(0), "is a quotation mark or a bracket not closed?")
        if block and len(unparsed) < 2 * tried:  # so that a long record is not parsed again for each block
            continue
        records.check_length(unparsed.count(","), line_at)
        rows, lines, at, counted = [], [line], 0, 0
        while (at := _GAP.match(unparsed, at).end()) < len(unparsed):  # type: ignore[union-attr]
            if is_array and unparsed[at] == "[]"[is_inside]:
                is_inside, at = not is_inside, at + 1
                continue
            try:
                row, end = _decode(unparsed, at)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", str(error)).removesuffix(" at")
                if block and (cause.startswith("Unterminated") or getattr(error, "pos", 0) >= len(unparsed)):
                    break  # the record goes on in the next block
                raise ValueError(f"{line_at(at)} is not a JSON record ({cause})") from None
            rows.append(row)
            lines.append(lines[-1] + unparsed.count("\n", counted, at))
            counted, at = at, end
        yield fields.of(rows, stream.origin.lines(lines[1:]))
        line, unparsed, tried = line + unparsed.count("\n", 0, at), unparsed[at:], len(unparsed) - at
    if is_inside:
        raise ValueError(f"{stream.origin.name} is cut off: its array is not closed; fetch or save it again")
    fields.check_seen()
