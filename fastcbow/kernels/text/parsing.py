"""Lines of a word and decimal numbers, as float32 rows."""

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline

_MINUS, _PLUS, _POINT, _DIGIT_0, _LETTER_E, _SPACE, _TAB, _RETURN, _NEWLINE = b"-+.0e \t\r\n"
_LOWER_CASE_BIT = 0x20
_MAX_POWER = 80
_POWERS = np.array([float(f"1e{power}") for power in range(-_MAX_POWER, _MAX_POWER + 1)])


@inline
def _is_gap(character: int) -> bool:
    return (character == _SPACE) | (character == _TAB)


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
    if abs(power) > _MAX_POWER:
        return at, np.float32(0), False
    # The product is a few float64 roundings off, which matters only next to a tie between two float32s.
    value = mantissa * _POWERS[u64(_MAX_POWER + power)]
    low, high = np.float32(value * (1 - 1e-15)), np.float32(value * (1 + 1e-15))
    return at, low * np.float32(1 - 2 * (sign == _MINUS)), sure & (low == high) & bool(high < np.inf)


@Kernel
def _parse_rows(text: np.ndarray, starts: np.ndarray, rows: np.ndarray, is_read: np.ndarray) -> None:
    """Fill `rows` (float32, (lines, size)) from `text` (uint8, ending in a newline).

    starts: int64 (lines,), where each line's word ends.
    is_read: bool (lines,), set to whether the rest of the line is just `size` plain numbers.
    """
    for row in range(len(rows)):
        at, read = starts[row], True
        for column in range(rows.shape[1]):
            read &= _is_gap(text[u64(at)])
            while _is_gap(text[u64(at)]):
                at += 1
            at, rows[u64(row), u64(column)], sure = _number(text, at)
            read &= sure
        while _is_gap(text[u64(at)]) or text[u64(at)] == _RETURN:
            at += 1
        is_read[row] = read and text[u64(at)] == _NEWLINE


def parse_rows(text: bytes, starts: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The `size` numbers after each start, and the indices of the rows that need a closer look."""
    rows, is_read = np.empty((len(starts), size), np.float32), np.empty(len(starts), bool)
    _parse_rows(np.frombuffer(text, np.uint8), starts, rows, is_read)
    return rows, np.flatnonzero(~is_read)
