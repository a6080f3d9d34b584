"""Parsing lines of a word and decimal numbers into float32 rows."""

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline

_MINUS, _PLUS, _POINT, _DIGIT_0, _LETTER_E, _SPACE, _TAB, _RETURN, _NEWLINE = b"-+.0e \t\r\n"
_LOWER_CASE_BIT = 0x20
_EXACT_DECIMALS = 14  # with the digit before the point, these fit a float64
_SHORT_BYTES = len("-0.") + _EXACT_DECIMALS
_MAX_POWER = 80
_POWERS = np.array([float(f"1e{power}") for power in range(-_MAX_POWER, _MAX_POWER + 1)])


@inline
def _is_gap(character: int) -> bool:
    return (character == _SPACE) | (character == _TAB)


@inline
def _is_blank(character: int) -> bool:
    return _is_gap(character) | (character == _RETURN)


@inline
def _digits(text: np.ndarray, at: int, number: int) -> tuple[int, int, int]:
    """Append a run of digits to `number`. Return the run's end, the number, and how many digits did not fit."""
    dropped = 0
    while u64(i64(text[u64(at)]) - _DIGIT_0) < u64(10):
        if number < 10**17:
            number = number * 10 + i64(text[u64(at)]) - _DIGIT_0
        else:
            dropped += 1
        at += 1
    return at, number, dropped


@inline
def _short_decimal(text: np.ndarray, at: int) -> tuple[int, np.float32, bool]:
    """Do what `_number` does for the usual form, such as -0.25, in fewer steps. Any other is not sure."""
    is_negative = text[u64(at)] == _MINUS
    at += is_negative
    mantissa = u64(i64(text[u64(at)]) - _DIGIT_0)
    if mantissa >= u64(10) or text[u64(at + 1)] != _POINT:
        return at, np.float32(0), False
    at += 2
    start = at
    while u64(i64(text[u64(at)]) - _DIGIT_0) < u64(10):
        mantissa = mantissa * u64(10) + u64(i64(text[u64(at)]) - _DIGIT_0)
        at += 1
    if at - start > _EXACT_DECIMALS or text[u64(at)] > _SPACE:
        return at, np.float32(0), False
    # Both are exact as float64, so the quotient is rounded just as float(text) is.
    value = i64(mantissa) / _POWERS[u64(_MAX_POWER + at - start)]
    return at, np.float32(value) * np.float32(1 - 2 * is_negative), True


@inline
def _number(text: np.ndarray, at: int) -> tuple[int, np.float32, bool]:
    """Return a number's end, its value, and whether that is finite and surely what float32(float(text)) gives."""
    sign = text[u64(at)]
    start = at + ((sign == _MINUS) | (sign == _PLUS))
    at, mantissa, power = _digits(text, start, 0)
    is_sure = at > start
    if text[u64(at)] == _POINT:
        start = at + 1
        at, mantissa, dropped = _digits(text, start, mantissa)
        power -= at - start - dropped
        is_sure |= at > start
    if text[u64(at)] | _LOWER_CASE_BIT == _LETTER_E:
        power_sign = text[u64(at + 1)]
        start = at + 1 + ((power_sign == _MINUS) | (power_sign == _PLUS))
        at, exponent, dropped = _digits(text, start, 0)
        power += -exponent if power_sign == _MINUS else exponent
        is_sure &= at > start
    if abs(power) > _MAX_POWER:
        return at, np.float32(0), False
    # The product is a few float64 roundings off, which matters only next to a tie between two float32s.
    value = mantissa * _POWERS[u64(_MAX_POWER + power)]
    low = np.float32(value * (1 - 1e-15))
    high = np.float32(value * (1 + 1e-15))
    is_sure &= (low == high) & bool(high < np.inf)
    return at, low * np.float32(1 - 2 * (sign == _MINUS)), is_sure


@Kernel
def parse_rows(
    text: np.ndarray, word_end: int, numbers: np.ndarray, places: np.ndarray, is_read: np.ndarray
) -> tuple[int, int]:
    """Read the lines of a text, but for blank ones, until `numbers` is full. Return the counts of rows and lines.

    text: uint8, which ends in a newline.
    word_end: the byte that ends a word.
    numbers: float32 (rows, N), for the numbers.
    places: int64 (rows, 4), for the index of each row's line, and where it starts, its word ends, and it ends.
    is_read: bool (rows,), for whether the word is followed by just N plain numbers. If not, they are undefined.
    """
    at = 0
    row = 0
    line = 0
    was_short = True
    value = np.float32(0)
    while at < len(text) and row < len(numbers):
        start = at
        while _is_blank(text[u64(at)]):
            at += 1
        if text[u64(at)] != _NEWLINE:
            at = start
            while text[u64(at)] != word_end and text[u64(at)] != _NEWLINE:
                at += 1
            places[row, 0] = line
            places[row, 1] = start
            places[row, 2] = at
            is_plain = True
            for column in range(numbers.shape[1]):
                is_plain &= _is_gap(text[u64(at)])
                while _is_gap(text[u64(at)]):
                    at += 1
                end = at
                is_sure = False
                if was_short:  # so that a file of long numbers is not read twice
                    end, value, is_sure = _short_decimal(text, at)
                if not is_sure:
                    end, value, is_sure = _number(text, at)
                was_short = end - at <= _SHORT_BYTES
                at = end
                numbers[u64(row), u64(column)] = value
                is_plain &= is_sure
            while text[u64(at)] != _NEWLINE:
                is_plain &= _is_blank(text[u64(at)])
                at += 1
            places[row, 3] = at
            is_read[row] = is_plain
            row += 1
        at += 1
        line += 1
    return row, line
