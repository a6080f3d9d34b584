"""JSON Lines: a record on each line."""

import functools
import json
import operator
from collections.abc import Callable, Iterator, Sequence

from fastcbow.options import Reading

from .records import Batch, batched, value_of, whole_lines
from .text import Part, Text


@functools.cache
def _decoder(field: str) -> Callable[[bytes], Sequence[object]]:
    """It passes over the other fields without making objects of them."""
    import msgspec

    record = msgspec.defstruct("Record", ["value"], rename={"value": field}, gc=False)
    return msgspec.json.Decoder(record).decode_lines


def jsonl_batches(text: Text, how: Reading) -> Iterator[Batch]:
    lines_before = 0
    for part in whole_lines(text):
        try:
            values = list(map(operator.attrgetter("value"), _decoder(how.field or "text")(part.data)))
        except (ValueError, RecursionError):
            # json knows the line of an error, and takes the NaN that pandas writes for a missing value.
            yield from batched(_line_by_line(part, lines_before, how), text.origin.line)
        else:
            yield Batch(values, functools.partial(_place, part, lines_before))
        lines_before += part.data.count(b"\n")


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
