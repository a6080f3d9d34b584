"""What all kinds of records share: finding the field, skipping empty ones, and passing on text or tokens."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

from fastcbow.options import Reading

from . import text
from .protocol import Content, Request, TokenRows
from .text import HEAD_BYTES, LINES, Origin, Part, Text, cut

LONGEST_RECORD = 256 << 20  # bytes
_BATCH_SIZE = 1 << 19


class Batch(NamedTuple):
    """The field of some consecutive records."""

    values: list[Any]
    place: Callable[[int], str]  # names a record, by its number in `values`


class Texts(NamedTuple):
    """A batch of text alone, as UTF-8 with a blank line after each record, so that no window crosses its end."""

    data: bytes
    empty: int = 0  # records
    taken_from: Part | None = None


def row_place(number: int) -> str:
    return f"row {number} (counting from 0)"


def batched(numbered: Iterable[tuple[int, object]], place: Callable[[int], str]) -> Iterator[Batch]:
    """From values that each come with the number by which `place` names it."""
    numbers: list[int] = []
    values: list[object] = []
    size = 0

    def batch(numbers: list[int]) -> Batch:
        return Batch(values, lambda k: place(numbers[k]))

    for number, value in numbered:
        numbers.append(number)
        values.append(value)
        size += 16 + (
            len(value) if isinstance(value, str) else 8 * len(value) if isinstance(value, list) else 256
        )
        if size >= _BATCH_SIZE:
            yield batch(numbers)
            numbers, values, size = [], [], 0
    yield batch(numbers)


def find_field(names: Sequence[Any], how: Reading) -> int | None:
    """Which of these is the field: its exact name, or else that in another case of letters."""
    wanted = how.field or "text"
    if wanted in names:
        return names.index(wanted)
    folded = [str(name).strip().casefold() for name in names]
    return folded.index(wanted.casefold()) if wanted.casefold() in folded else None


def no_field(names: Sequence[Any], how: Reading, place: str) -> ValueError:
    there = ", ".join(map(repr, names[:40])) + (" and more" if len(names) > 40 else "")
    return ValueError(
        f"{place} has no field {how.field or 'text'!r}; it has {there or 'none':.1000}. Name the one that holds "
        "the text with --field (field= in Python)"
    )


def field_in(names: Iterable[Any], how: Reading, place: str) -> Any:
    names = list(names)
    if (found := find_field(names, how)) is None:
        raise no_field(names, how, place)
    return names[found]


def value_of(record: Mapping[Any, object], how: Reading, place: Callable[[int], str], number: int) -> object:
    wanted = how.field or "text"
    return record[wanted if wanted in record else field_in(record, how, place(number))]


def too_long(place: str, hint: str) -> ValueError:
    return ValueError(
        f"{place} starts a record of more than {LONGEST_RECORD >> 20} MB, which is the limit; {hint}"
    )


def whole_lines(source: Text) -> Iterator[Part]:
    """Parts that hold whole lines, none of which is longer than a record may be."""

    def limited(chunks: Iterable[bytes]) -> Iterator[bytes]:
        offset = line_start = source.offset
        for chunk in chunks:
            if (end := max(chunk.rfind(b"\n"), chunk.rfind(b"\r", -4096))) >= 0:
                line_start = offset + end + 1
            offset += len(chunk)
            if offset - line_start > LONGEST_RECORD:
                raise too_long(f"{source.origin.name}, byte {line_start:,},", "each record must end its line")
            yield chunk

    return source._replace(chunks=limited(source.chunks)).parts(LINES)


def is_missing(value: object) -> bool:
    return (
        value is None or (isinstance(value, float) and math.isnan(value)) or type(value).__name__ == "NAType"
    )


def can_be_tokens(row: object) -> bool:
    return (
        isinstance(row, Iterable)
        and not isinstance(row, str | bytes | Mapping | Set)
        and not hasattr(row, "columns")
    )


def bad_row(place: str, row: object, expected: str) -> Exception:
    """The error for a row that is not what the others are."""
    if is_missing(row):
        return ValueError(f"{place} is a missing value, {row!r}; drop or fill such rows")
    cures = {
        "pass fastcbow.Files(paths) to read files": isinstance(row, os.PathLike),
        "a set has no order, so pass sorted(row) or another list": isinstance(row, Set),
        "decode it, or open its file in text mode": isinstance(row, bytes),
        "pass its column of text, such as table['text']": hasattr(row, "columns"),
        "give all rows as text, or all as lists of tokens": isinstance(row, str | list),
    }
    cure = next((cure for cure, applies in cures.items() if applies), "pass text, or a list of tokens")
    return TypeError(f"{place} is of type {type(row).__name__}, not {expected}; {cure}")


def _tidied(batch: Batch, of_tokens: bool | None) -> tuple[list[Any], bool | None]:
    """The values with "" for each empty one, and whether they are tokens, as the first that is not empty says."""
    values = []
    for number, value in enumerate(batch.values):
        if not isinstance(value, str) and can_be_tokens(value):
            value = (value.tolist() if hasattr(value, "tolist") else list(value)) or ""
        elif is_missing(value):
            value = ""
        if value != "" and of_tokens is None:
            of_tokens = isinstance(value, list)
        if value != "" and not isinstance(value, list if of_tokens else str):
            raise ValueError(
                f"{batch.place(number)} holds {value!r:.60}, of type {type(value).__name__}, and not "
                f"{'a list of tokens' if of_tokens else 'text'}; mend it, or name another field with --field "
                "(field= in Python)"
            )
        values.append(value)
    return values, of_tokens


def utf8_of(batch: Batch, how: Reading) -> list[bytes]:
    try:
        return list(map(str.encode, batch.values))
    except UnicodeEncodeError as error:
        if how.errors != "strict":
            return [value.encode(errors="replace") for value in batch.values]
        raise ValueError(
            f"{batch.place(batch.values.index(error.object))} holds half of a surrogate pair, which is not text; "
            "pass over such halves with --errors replace (errors='replace' in Python)"
        ) from None


def joined(batch: Batch, how: Reading) -> Texts:
    texts = utf8_of(batch, how)
    return Texts(b"\n\n".join([*texts, b""]), texts.count(b"") + sum(map(bytes.isspace, texts)))


def text_parts(texts: Texts, request: Request) -> Iterator[Part]:
    data, step = texts.data, text.PART_BYTES
    if len(data) <= 2 * step and request.how.unit != "paragraph":
        return iter([Part(data, taken_from=texts.taken_from)])
    chunks = (data[at : at + step] for at in range(0, len(data), step))
    parts = cut(chunks, request.separators, request.how.unit, Origin())
    return (part._replace(taken_from=texts.taken_from) for part in parts)


def head_of(texts: Texts) -> str:
    return texts.data[:HEAD_BYTES].decode(errors="replace")


def record_content(batches: Iterable[Batch | Texts], name: str, request: Request) -> Content:
    of_tokens: bool | None = None
    for batch in batches:
        is_first = of_tokens is None
        if isinstance(batch, Batch):
            if of_tokens or set(map(type, batch.values)) != {str}:
                values, of_tokens = _tidied(batch, of_tokens)
                batch = Batch(values, batch.place)
            if of_tokens:
                request.remarks.empty_records += batch.values.count("")
                yield TokenRows([row or [] for row in batch.values], batch.place)
                continue
            batch = joined(batch, request.how)
        request.remarks.empty_records += batch.empty
        if batch.data and not batch.data.isspace():
            if is_first:
                of_tokens = False
                request.remarks.look_at(name, "records", head_of(batch), request.how, is_plain=False)
            yield from text_parts(batch, request)
