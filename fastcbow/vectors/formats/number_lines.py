"""Rows of float32 as lines of short decimals, by NumPy.

It gives the same bytes as kernels/text/formatting.py, which is faster, but not by enough for a small file to be
worth compiling it.
"""

from collections.abc import Sequence

import numpy as np

_DIGITS = 9  # so many tell any two float32 apart
_MAX_POWER = 64
_POWERS = np.array([float(f"1e{power}") for power in range(-_MAX_POWER, _MAX_POWER)])


def _decimals(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each number's nine digits, ending in as many zeros as they can, and the first one's power of ten."""
    bits = numbers.view(np.int32)
    values = np.abs(numbers).astype(np.float64)
    decades = np.searchsorted(_POWERS, np.where(values == 0, 1, values), side="right") - 1 - _MAX_POWER
    scales = _POWERS[_MAX_POWER + _DIGITS - 1 - decades]
    exact = values * scales
    # A decimal nearer than half the gap to the next float32 reads back right, and the gap below a power of two is
    # half as wide. The margin covers the rounding here and in a reader's float64.
    gaps = np.ldexp(1.0, np.maximum((bits >> 23) & 0xFF, 1) - 150)
    reach = gaps * scales * np.where(bits & 0x7FFFFF, 0.499999, 0.249999)
    digits = np.rint(exact)
    for unit in (10, 100, 1000):
        rounded = np.rint(exact * (1 / unit)) * unit
        digits = np.where(np.abs(rounded - exact) < reach, rounded, digits)
    carries = digits >= 10**_DIGITS
    return np.where(carries, digits / 10, digits).astype(np.int32), decades + carries


def _characters(numbers: np.ndarray) -> list[np.ndarray]:
    """Return an array for each character that a number may have, with 0 for the numbers that lack it."""
    digits, decades = _decimals(numbers)
    decades = decades.astype(np.int8)
    is_fraction = (decades >= -4) & (decades < 0)  # as 0.00123
    has_exponent = (decades < -4) | (decades >= _DIGITS - 1)  # as 1.23e-05
    point = np.where(has_exponent, 0, decades)  # the digit that the point follows

    def character(code: np.ndarray | int, is_there: np.ndarray) -> np.ndarray:
        return np.asarray(code, np.uint8) * is_there

    columns = [
        character(ord("-"), np.signbit(numbers)),
        character(ord("0"), is_fraction),
        character(ord("."), is_fraction),
    ]
    columns += [character(ord("0"), is_fraction & (decades < -zeros)) for zeros in (1, 2, 3)]
    for place in range(_DIGITS):
        is_needed = (digits > 0) | (place <= point + 1)
        digit = digits // 10 ** (_DIGITS - 1 - place)
        digits = digits - digit * 10 ** (_DIGITS - 1 - place)
        columns.append(character(ord("0") + digit, is_needed))
        columns.append(character(ord("."), point == place))
    columns.append(character(ord("e"), has_exponent))
    columns.append(character(np.where(decades < 0, ord("-"), ord("+")), has_exponent))
    columns += [character(ord("0") + digit, has_exponent) for digit in np.divmod(np.abs(decades), 10)]
    return columns


def format_block(words: Sequence[str], rows: np.ndarray, separator: str, labelled: bool) -> np.ndarray:
    """Return a line of bytes for each row of a contiguous float32 matrix, starting with its word if `labelled`."""
    endings = np.full(rows.shape, ord(separator), np.uint8)
    endings[:, -1] = ord("\n")
    table = np.array([*_characters(rows.ravel()), endings.ravel()])
    lines = table.T.tobytes().translate(None, b"\0").splitlines(keepends=True)
    if labelled:
        labels = ((word + separator if word else "").encode() for word in words)
        lines = [label + line for label, line in zip(labels, lines, strict=True)]
    return np.frombuffer(b"".join(lines), np.uint8)
