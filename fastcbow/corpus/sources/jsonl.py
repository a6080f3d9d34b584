"""JSON Lines: a record on each line."""

import functools
import json
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from fastcbow.kernels.text.unescaping import unescape
from fastcbow.options import Reading

from .records import Batch, Texts, batched, value_of, whole_lines
from .text import Part, Text


@functools.cache
def _decoder(field: str, is_raw: bool) -> Callable[[bytes], Sequence[object]]:
    """It passes over the other fields without making objects of them."""
    value = ("value", msgspec.Raw if is_raw else Any)
    return msgspec.json.Decoder(
        msgspec.defstruct("Record", [value], rename={"value": field}, gc=False)
    ).decode_lines


def _values(part: Part, field: str, is_raw: bool) -> list[Any]:
    return list(map(operator.attrgetter("value"), _decoder(field, is_raw)(part.data)))


def _texts(part: Part, field: str) -> Texts | None:
    """None unless each record has a string or null there."""
    strings = np.frombuffer(b"".join(_values(part, field, is_raw=True)), np.uint8)
    text = np.empty_like(strings)
    size, empty = unescape(strings, text)
    return None if size < 0 else Texts(text[:size].tobytes(), empty, part)


def jsonl_batches(text: Text, how: Reading) -> Iterator[Batch | Texts]:
    field, lines_before = how.field or "text", 0
    for part in whole_lines(text):
        place = functools.partial(_place, part, lines_before)
        try:
            batch = _texts(part, field) or Batch(_values(part, field, is_raw=False), place)
        except (ValueError, RecursionError):
            # json knows the line of an error, and takes the NaN that pandas writes for a missing value.
            yield from batched(_line_by_line(part, lines_before, how), text.origin.line)
        else:
            yield batch
        lines_before += int(np.count_nonzero(np.frombuffer(part.data, np.uint8) == ord("\n")))


def _place(part: Part, lines_before: int, record: int) -> str:
    filled = [number for number, line in enumerate(part.data.split(b"\n"), lines_before + 1) if line.strip()]
    return part.origin.line(filled[min(record, len(filled) - 1)])


def _line_by_line(part: Part, lines_before: int, how: Reading) -> Iterator[tuple[int, object]]:
    text = part.decode()
    for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), lines_before + 1):
        if not (line := line.strip().removeprefix("\ufeff")):  # files that were joined keep their marks
            continue
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            cause = (
                f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            )
            raise ValueError(
                f"{part.origin.line(number)} is not a JSON record ({cause}); JSON Lines has a whole record on "
                "each line, and jq -c '.[]' makes that of an array"
            ) from None
        yield number, value_of(record, how, part.origin.line, number) if isinstance(record, dict) else record
