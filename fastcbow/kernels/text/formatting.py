"""float32 numbers as short decimals that read back to the same bits."""

import math
from collections.abc import Sequence

import numpy as np
from numba import int64 as i64

from fastcbow.kernels.compiling import Kernel, inline
from fastcbow.kernels.simd.scalars import larger, leading_zero_bits, store_eight_bytes
from fastcbow.kernels.structs import Struct

# A separator and "-0.000123456789".
MAX_NUMBER_BYTES = 16
# Digits are stored eight at a time, so a store may reach this far past the text's end.
_OVERRUN_BYTES = 16

_ZEROS = int.from_bytes(b"00000000", "little")
_ZERO_POINT_ZEROS = int.from_bytes(b"0.000000", "little")
_MINUS, _PLUS, _POINT, _DIGIT_0, _LETTER_E, _NEWLINE = b"-+.0e\n"

# By a float32's exponent field: its last bit's worth, and the power of ten at or below its smallest value.
_ULPS = np.array([2.0 ** (max(field, 1) - 150) for field in range(256)])
_DECADES = np.array([-45, *(math.floor((field - 127) * math.log10(2)) for field in range(1, 256))], np.int64)
_MAX_POWER = 64
_POWERS = np.array([float(f"1e{power}") for power in range(-_MAX_POWER, _MAX_POWER)])


@inline
def _eight_digits(number: int) -> int:
    """Return a digit in each byte, the first in the lowest. Each step halves all groups with one multiplication."""
    high = (number * 109951163) >> 40
    groups = high | (number - high * 10000) << 32
    high = ((groups * 10486) >> 20) & 0x7F_0000007F
    groups = high | (groups - high * 100) << 16
    high = ((groups * 103) >> 10) & 0x000F_000F_000F_000F
    return high | (groups - high * 10) << 8


@inline
def _rounded(exact: float, unit: float, reach: float, otherwise: float) -> float:
    """Return the multiple of `unit` that is nearest to `exact` if it is within reach, and else `otherwise`."""
    nearest = np.rint(exact * (1 / unit)) * unit
    return nearest if abs(nearest - exact) < reach else otherwise


class _Block(Struct):
    """Rows to format, the tables for that, and room for the result."""

    bits: np.ndarray  # int32 (rows, columns): the finite float32 numbers
    rows: int
    columns: int
    labels: (
        np.ndarray
    )  # uint8: the start of each line, up to a newline. The separator follows one that is not empty
    separator: int
    text: np.ndarray  # uint8
    ulps: np.ndarray
    decades: np.ndarray
    powers: np.ndarray

    def decimal(self, bits: int) -> tuple[int, int]:
        """Return a positive number's nine digits, ending in as many zeros as they can, and the first's power of ten."""
        field = bits >> 23
        fraction = bits & 0x7FFFFF
        value = (fraction + (0x800000 if field else 0)) * self.ulps[field]
        decade = self.decades[field]
        decade += value >= self.powers[_MAX_POWER + decade + 1]
        while value >= self.powers[_MAX_POWER + decade + 1]:  # only subnormals
            decade += 1
        scale = self.powers[_MAX_POWER + 8 - decade]
        exact = value * scale
        # A decimal nearer than half the gap to the next float32 reads back right, and the gap below a
        # power of two is half as wide. The margin covers the rounding here and in a reader's float64.
        reach = self.ulps[field] * scale * (0.499999 if fraction else 0.249999)
        digits = _rounded(exact, 1.0, 1.0, exact)
        digits = _rounded(exact, 10.0, reach, digits)
        digits = _rounded(exact, 100.0, reach, digits)
        digits = _rounded(exact, 1000.0, reach, digits)
        if digits >= 1e9:
            return 100_000_000, decade + 1
        return i64(digits), decade

    def write_number(self, bits: int, at: int) -> int:
        """Write a number into `text` from `at` on, and return where it ends."""
        text = self.text
        text[at] = _MINUS
        at += bits < 0
        digits = 0
        decade = 0
        if bits & 0x7FFFFFFF:
            digits, decade = self.decimal(bits & 0x7FFFFFFF)
        first = (digits * 1441151881) >> 57  # digits // 10^8
        rest = _eight_digits(digits - first * 100_000_000)
        used = 8 - (leading_zero_bits(rest) >> 3)  # of those eight, without the zeros at their end

        if -4 <= decade < 0:  # as 0.00123
            store_eight_bytes(text, at, _ZERO_POINT_ZEROS)
            at += 1 - decade
            text[at] = _DIGIT_0 + first
            store_eight_bytes(text, at + 1, rest + _ZEROS)
            return at + 1 + used

        whole = decade if 0 <= decade < 8 else 0  # the digits between the first one and the point
        text[at] = _DIGIT_0 + first
        store_eight_bytes(text, at + 1, rest + _ZEROS)
        text[at + 1 + whole] = _POINT
        store_eight_bytes(text, at + 2 + whole, (rest + _ZEROS) >> (8 * whole))
        at += 2 + larger(used, whole + 1)
        if whole == decade:  # as 12.3
            return at
        sign = _MINUS if decade < 0 else _PLUS  # as 1.23e-05
        power = _eight_digits(larger(decade, -decade)) + _ZEROS
        store_eight_bytes(text, at, _LETTER_E | sign << 8 | (power >> 48) << 16)
        return at + 4


def _write_lines(block: _Block) -> int:
    """Write a line for each row into `text`, and return the length of all."""
    text = block.text
    at = 0
    label = 0
    for row in range(block.rows):
        line_start = at
        while block.labels[label] != _NEWLINE:
            text[at] = block.labels[label]
            at += 1
            label += 1
        label += 1
        for column in range(block.columns):
            text[at] = block.separator
            at += at > line_start
            at = block.write_number(i64(block.bits[row * block.columns + column]), at)
        text[at] = _NEWLINE
        at += 1
    return at


_write = Kernel(_write_lines, vectorize=False)


def format_block(words: Sequence[str], rows: np.ndarray, separator: str, labelled: bool) -> np.ndarray:
    """Return a line of bytes for each row of a contiguous float32 matrix, starting with its word if `labelled`."""
    label_lines = "\n".join(words) + "\n" if labelled else "\n" * len(rows)
    labels = np.frombuffer(label_lines.encode(), np.uint8)
    text = np.empty(len(labels) + rows.size * MAX_NUMBER_BYTES + _OVERRUN_BYTES, np.uint8)
    block = _Block(
        bits=rows.view(np.int32),
        rows=rows.shape[0],
        columns=rows.shape[1],
        labels=labels,
        separator=ord(separator),
        text=text,
        ulps=_ULPS,
        decades=_DECADES,
        powers=_POWERS,
    )
    return text[: _write(block)]
