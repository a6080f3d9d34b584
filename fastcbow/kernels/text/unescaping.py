"""From JSON strings to their UTF-8, without making a Python object of each."""

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel, inline

_QUOTE, _BACKSLASH, _NEWLINE, _N, _U = b'"\\\nnu'
_ESCAPED = np.frombuffer(bytes.maketrans(b"bfnrt", b"\b\f\n\r\t"), np.uint8)


@inline
def _four_digits(text: np.ndarray, at: int) -> int:
    value = 0
    for k in range(4):
        digit = i64(text[u64(at + k)])
        value = value << 4 | (digit & 15) + 9 * (digit >> 6)
    return value


@inline
def _put_utf8(out: np.ndarray, size: int, code: int) -> int:
    more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    out[u64(size)] = (0xFF80 >> more if more else 0) | code >> 6 * more
    for k in range(1, more + 1):
        out[u64(size + k)] = 0x80 | (code >> 6 * (more - k)) & 63
    return size + more + 1


def _unescape(values: np.ndarray, out: np.ndarray) -> tuple[int, int]:
    """Of valid JSON values with nothing between them, write each string's text and two newlines.

    Returns the bytes written, never more than were read, and how many values were null or blank. The bytes are -1
    if a value is of another type, or has half of a surrogate pair.
    """
    at, size, empty = 0, 0, 0
    while at < len(values):
        if values[u64(at)] == _N:
            at, empty = at + 4, empty + 1
            continue
        if values[u64(at)] != _QUOTE:
            return -1, 0
        at, first = at + 1, size
        while values[u64(at)] != _QUOTE:
            if values[u64(at)] != _BACKSLASH:
                out[u64(size)] = values[u64(at)]
                at, size = at + 1, size + 1
            elif values[u64(at + 1)] != _U:
                out[u64(size)] = _ESCAPED[values[u64(at + 1)]]
                at, size = at + 2, size + 1
            else:
                code, at = _four_digits(values, at + 2), at + 6
                if code >> 11 == 0x1B:
                    has_more = values[u64(at)] == _BACKSLASH and values[u64(at + 1)] == _U
                    low = _four_digits(values, at + 2) if has_more else 0
                    if code >> 10 != 0x36 or low >> 10 != 0x37:
                        return -1, 0
                    code, at = 0x10000 + ((code & 1023) << 10 | low & 1023), at + 6
                size = _put_utf8(out, size, code)
        while first < size and (out[u64(first)] == 32 or 9 <= out[u64(first)] <= 13):
            first += 1
        empty += first == size
        out[u64(size)] = out[u64(size + 1)] = _NEWLINE
        at, size = at + 1, size + 2
    return size, empty


unescape = Kernel(_unescape)
