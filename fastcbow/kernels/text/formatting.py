"""float32 numbers as short decimals that read back to the same bits."""

import math
from collections.abc import Sequence

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline
from fastcbow.kernels.simd.scalars import larger, leading_zero_bits, store_eight_bytes

# A separator and "-0.000123456789".
MAX_NUMBER_BYTES = 16
# Digits are stored eight at a time, so a store may reach this far past the text's end.
_OVERRUN_BYTES = 16

_ZEROS = int.from_bytes(b"00000000", "little")
_ZERO_POINT_ZEROS = int.from_bytes(b"0.000000", "little")
_MINUS, _PLUS, _POINT, _DIGIT_0, _LETTER_E, _NEWLINE = b"-+.0e\n"

# By a float32's exponent field: its last bit's worth, and the power of ten at or below its smallest value.
_ULPS = np.array([2.0 ** (max(field, 1) - 150) for field in range(256)])
_DECADES = np.array([-45, *(math.floor((field - 127) * math.log10(2)) for field in range(1, 256))])
_MAX_POWER = 64
_POWERS = np.array([float(f"1e{power}") for power in range(-_MAX_POWER, _MAX_POWER)])


@inline
def _eight_digits(number: int) -> int:
    """A digit in each byte, the first in the lowest. Each step halves all groups with one multiplication."""
    high = (number * 109951163) >> 40
    groups = high | (number - high * 10000) << 32
    high = ((groups * 10486) >> 20) & 0x7F_0000007F
    groups = high | (groups - high * 100) << 16
    high = ((groups * 103) >> 10) & 0x000F_000F_000F_000F
    return high | (groups - high * 10) << 8


@inline
def _decimal(bits: int) -> tuple[int, int]:
    """Nine digits that end in as many zeros as they can, and the first one's power of ten."""
    field, fraction = u64(bits >> 23), bits & 0x7FFFFF
    value, decade = (fraction + (0x800000 if field else 0)) * _ULPS[field], _DECADES[field]
    decade += value >= _POWERS[u64(_MAX_POWER + decade + 1)]
    while value >= _POWERS[u64(_MAX_POWER + decade + 1)]:  # only subnormals
        decade += 1
    scale = _POWERS[u64(_MAX_POWER + 8 - decade)]
    exact = value * scale
    # A decimal nearer than half the gap to the next float32 reads back right, and the gap below a
    # power of two is half as wide. The margin covers the rounding here and in a reader's float64.
    reach = _ULPS[field] * scale * (0.499999 if fraction else 0.249999)
    eight, seven, six = np.rint(exact * 0.1) * 10, np.rint(exact * 0.01) * 100, np.rint(exact * 0.001) * 1000
    digits = eight if abs(eight - exact) < reach else np.rint(exact)
    digits = seven if abs(seven - exact) < reach else digits
    digits = six if abs(six - exact) < reach else digits
    return (100_000_000, decade + 1) if digits >= 1e9 else (i64(digits), decade)


def _format_rows(bits: np.ndarray, labels: np.ndarray, separator: int, text: np.ndarray) -> int:
    """Write a line for each row into `text` (uint8), and return the length.

    bits: int32 (rows, N), the finite float32 numbers.
    labels: uint8, the start of each line, up to a newline. The separator follows one that is not empty.
    """
    at, label = 0, 0
    for row in range(bits.shape[0]):
        line = at
        while labels[u64(label)] != _NEWLINE:
            text[u64(at)] = labels[u64(label)]
            at, label = at + 1, label + 1
        label += 1
        for column in range(bits.shape[1]):
            number = i64(bits[u64(row), u64(column)])
            text[u64(at)] = separator
            at += at > line
            text[u64(at)] = _MINUS
            at += number < 0
            digits, decade = _decimal(number & 0x7FFFFFFF) if number & 0x7FFFFFFF else (0, 0)
            first = (digits * 1441151881) >> 57  # digits // 10^8
            rest = _eight_digits(digits - first * 100_000_000)
            used = 8 - (leading_zero_bits(rest) >> 3)
            if -4 <= decade < 0:
                store_eight_bytes(text, at, _ZERO_POINT_ZEROS)
                at += 1 - decade
                text[u64(at)] = _DIGIT_0 + first
                store_eight_bytes(text, at + 1, rest + _ZEROS)
                at += 1 + used
                continue
            whole = decade if 0 <= decade < 8 else 0
            text[u64(at)] = _DIGIT_0 + first
            store_eight_bytes(text, at + 1, rest + _ZEROS)
            text[u64(at + 1 + whole)] = _POINT
            store_eight_bytes(text, at + 2 + whole, (rest + _ZEROS) >> (8 * whole))
            at += 2 + larger(used, whole + 1)
            if whole != decade:
                sign, power = _MINUS if decade < 0 else _PLUS, _eight_digits(abs(decade)) + _ZEROS
                store_eight_bytes(text, at, _LETTER_E | sign << 8 | (power >> 48) << 16)
                at += 4
        text[u64(at)] = _NEWLINE
        at += 1
    return at


_format = Kernel(_format_rows, vectorize=False)


def format_block(words: Sequence[str], rows: np.ndarray, separator: str, labelled: bool) -> np.ndarray:
    """The bytes of a line for each row of a float32 matrix, which starts with its word if `labelled`."""
    labels = np.frombuffer(("\n".join(words) + "\n" if labelled else "\n" * len(rows)).encode(), np.uint8)
    bits = rows.view(np.int32)
    bits.flags.writeable = False  # one compiled variant for every matrix
    text = np.empty(len(labels) + bits.size * MAX_NUMBER_BYTES + _OVERRUN_BYTES, np.uint8)
    return text[: _format(bits, labels, ord(separator), text)]
