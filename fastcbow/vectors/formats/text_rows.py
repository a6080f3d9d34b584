"""The rows of a text vector file. A kernel reads the usual ones; the odd and the bad are read here."""

import functools
import re
import warnings
from collections.abc import Iterable, Iterator

import numpy as np

from fastcbow.kernels.text.parsing import END, LINE, PLACES, START, UNREAD, WORD_END, parse_rows

from .rows import MAX_VECTOR_SIZE, Rows
from .threads import map_ahead

_MAX_LINE_BYTES = 32 * MAX_VECTOR_SIZE
_DECIMAL = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[ed][-+]?\d+)?|inf|infinity|nan)")
_HEXADECIMAL = re.compile(rb"[-+]?0x[\da-f]+(?:\.[\da-f]*)?p[-+]?\d+")


def _number(field: bytes) -> float:
    spelling = field.lower()
    if _DECIMAL.fullmatch(spelling):
        return float(spelling.replace(b"d", b"e"))  # Fortran's exponent
    if _HEXADECIMAL.fullmatch(spelling):
        try:
            return float.fromhex(spelling.decode())
        except OverflowError:
            return np.inf
    raise ValueError(
        f"{field[:40].decode(errors='replace')!r} is not a number, which is written like -0.25 or 1e-3"
    )


def _row(word: bytes, rest: bytes, size: int) -> tuple[bytes, np.ndarray]:
    """A word may go on after a space, as in ". . .", but not with a number: that is a ragged row."""
    fields = rest.split()
    if len(fields) > size and not any(_DECIMAL.fullmatch(field.lower()) for field in fields[:-size]):
        whole = (word + rest).rsplit(None, size)[0]
        if b"\t" not in whole:
            word, fields = whole.lstrip(b" "), fields[-size:]
    with np.errstate(over="ignore"):
        numbers = np.array([_number(field) for field in fields], np.float32)
    if len(numbers) != size:
        raise ValueError(
            f"expected {size} numbers after the word, found {len(numbers)}; "
            "the row is cut off or ragged: correct or remove it"
        )
    if not np.isfinite(numbers).all():
        field = fields[np.isfinite(numbers).argmin()]
        raise ValueError(f"{field[:40].decode()} is not finite as a float32; correct or remove the row")
    return word, numbers


def _parse(text: bytes, size: int, word_end: bytes) -> tuple[bytes, np.ndarray, np.ndarray, int]:
    # If this is too little room, a row within it is too short, and is refused.
    room = len(text) // (2 * size + 1) + 1
    numbers, places = np.empty((room, size), np.float32), np.empty((room, PLACES), np.int64)
    count, lines = parse_rows(np.frombuffer(text, np.uint8), ord(word_end), numbers, places)
    return text, numbers[:count], places[:count], lines


def read_text_rows(rows: Rows, blocks: Iterable[bytes], first_line: int, word_end: bytes) -> None:
    unended = False

    def whole_lines() -> Iterator[bytes]:
        nonlocal unended
        rest = b""
        for block in blocks:
            if end := block.rfind(b"\n") + 1:
                yield rest + memoryview(block)[:end]
                rest = b""
            rest += block[end:]
            if len(rest) > _MAX_LINE_BYTES:
                raise ValueError(
                    f"{rows.name} is not a vector file: a line is over {_MAX_LINE_BYTES:,} bytes"
                )
        if rest:
            unended = not rest[-1:].isspace()
            yield rest + b"\n"

    # Under a limit nothing is read ahead, so that the start of an unfinished download can be used.
    each = map_ahead if rows.limit is None else map
    for text, numbers, places, lines in each(
        functools.partial(_parse, size=rows.size, word_end=word_end), whole_lines()
    ):
        places = places[: rows.wanted(len(places))]
        words = [text[start:end] for start, end in places[:, [START, WORD_END]].tolist()]
        for row in np.flatnonzero(places[:, UNREAD]).tolist():
            try:
                words[row], numbers[row] = _row(
                    words[row], text[places[row, WORD_END] : places[row, END]], rows.size
                )
            except ValueError as error:
                cause = str(error)
                if rows.promised is not None and len(rows) + row == 0:
                    cause += ". If the file is binary, pass binary=True (--binary)"
                raise rows.problem(
                    len(rows) + row, words[row], cause, first_line + places[row, LINE]
                ) from None
        rows.add(words, numbers[: len(words)])
        first_line += lines
        if rows.full:
            break
    if unended and len(rows) >= min(rows.promised or 0, rows.limit or np.inf):
        warnings.warn(
            f"{rows.name} does not end in a line break; if it is cut off, the last number of row {len(rows)} "
            "has lost digits",
            stacklevel=4,
        )
