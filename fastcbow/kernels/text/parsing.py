"""Lines of a word and decimal numbers, as float32 rows."""

from typing import Any

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline

_MINUS, _PLUS, _POINT, _DIGIT_0, _LETTER_E, _SPACE, _TAB, _RETURN, _NEWLINE = b"-+.0e \t\r\n"
_LOWER_CASE_BIT = 0x20
_UNIT = 80
_POWERS = np.array([float(f"1e{power}") for power in range(-_UNIT, _UNIT + 1)])


@inline
def _is_gap(character: int) -> bool:
    return (character == _SPACE) | (character == _TAB)


@inline
def _is_blank(character: int) -> bool:
    return _is_gap(character) | (character == _RETURN)


@inline
def _digits(text: np.ndarray, at: int, number: int) -> tuple[int, int, int]:
    """Append a run of digits to `number`. Gives the run's end, the number, and how many did not fit."""
    dropped = 0
    while u64(i64(text[u64(at)]) - _DIGIT_0) < u64(10):
        if number < 10**17:
            number = number * 10 + i64(text[u64(at)]) - _DIGIT_0
        else:
            dropped += 1
        at += 1
    return at, number, dropped


@inline
def _number(text: np.ndarray, at: int) -> tuple[int, np.float32, bool]:
    """A number's end, its value, and whether that is finite and surely what float32(float(text)) gives."""
    sign = text[u64(at)]
    start = at + ((sign == _MINUS) | (sign == _PLUS))
    at, mantissa, power = _digits(text, start, 0)
    sure = at > start
    if text[u64(at)] == _POINT:
        start = at + 1
        at, mantissa, dropped = _digits(text, start, mantissa)
        power -= at - start - dropped
        sure |= at > start
    if text[u64(at)] | _LOWER_CASE_BIT == _LETTER_E:
        power_sign = text[u64(at + 1)]
        start = at + 1 + ((power_sign == _MINUS) | (power_sign == _PLUS))
        at, exponent, dropped = _digits(text, start, 0)
        power += -exponent if power_sign == _MINUS else exponent
        sure &= at > start
    if abs(power) > _UNIT:
        return at, np.float32(0), False
    # The product is a few float64 roundings off, which matters only next to a tie between two float32s.
    value = mantissa * _POWERS[u64(_UNIT + power)]
    low, high = np.float32(value * (1 - 1e-15)), np.float32(value * (1 + 1e-15))
    return at, low * np.float32(1 - 2 * (sign == _MINUS)), sure & (low == high) & bool(high < np.inf)


def _parse_rows(text: np.ndarray, word_end: int, rows: np.ndarray, places: np.ndarray) -> tuple[int, int]:
    """Read `text` (uint8, ending in a newline) until `rows` is full. Returns the counts of rows and of lines.

    rows: float32 (room, N).
    places: int64 (room, 5), for each row the start and end of its word, its own end, its line, and whether
    its numbers are left unread.
    """
    at, row, line = 0, 0, 0
    while at < len(text) and row < len(rows):
        start = at
        while _is_blank(text[u64(at)]):
            at += 1
        if text[u64(at)] != _NEWLINE:
            at = start
            while text[u64(at)] != word_end and text[u64(at)] != _NEWLINE:
                at += 1
            word_stop, read = at, True
            for column in range(rows.shape[1]):
                read &= _is_gap(text[u64(at)])
                while _is_gap(text[u64(at)]):
                    at += 1
                at, rows[u64(row), u64(column)], sure = _number(text, at)
                read &= sure
            while text[u64(at)] != _NEWLINE:
                read &= _is_blank(text[u64(at)])
                at += 1
            for column, value in enumerate((start, word_stop, at, line, i64(not read))):
                places[row, column] = value
            row += 1
        at, line = at + 1, line + 1
    return row, line


_parse = Kernel(_parse_rows)


def parse_block(text: bytes, size: int, word_end: bytes) -> tuple[list[bytes], np.ndarray, list[Any], int]:
    """The words, their rows, (row, line, text after the word) for each row left unread, and the count of lines."""
    room = len(text) // (2 * size + 1) + 1  # if that is too little, a row within it is short, and so unread
    rows, places = np.empty((room, size), np.float32), np.empty((room, 5), np.int64)
    count, lines = _parse(np.frombuffer(text, np.uint8), ord(word_end), rows, places)
    found = places[:count].tolist()
    unread = [
        (row, line, text[stop:end]) for row, (_, stop, end, line, is_unread) in enumerate(found) if is_unread
    ]
    return [text[place[0] : place[1]] for place in found], rows, unread, lines
