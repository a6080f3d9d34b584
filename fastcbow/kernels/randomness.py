"""Random numbers as a hash of a counter, so that any thread can make any of them, in any order."""

from typing import Any

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from .compiling import inline

_INCREMENT = 0x9E3779B97F4A7C15
_FIRST_MULTIPLIER = 0xBF58476D1CE4E5B9
_SECOND_MULTIPLIER = 0x94D049BB133111EB


def _splitmix64(counter: Any) -> Any:
    """Return 64 random bits for a uint64 counter (Steele et al. 2014)."""
    bits = counter * np.uint64(_INCREMENT)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(_FIRST_MULTIPLIER)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(_SECOND_MULTIPLIER)
    return bits ^ (bits >> np.uint64(31))


random_bits = inline(_splitmix64)


@inline
def below(bits: int | np.uint64, limit: int) -> int:
    """Return a number in range(limit), made from the low 32 of these random bits."""
    return i64(((u64(bits) & u64(0xFFFFFFFF)) * u64(limit)) >> u64(32))


def stream_key(*numbers: int) -> np.uint64:
    """Return the first counter of the stream of random numbers that these numbers name."""
    key = np.ones(1, np.uint64)
    for number in numbers:
        key = _splitmix64(key + np.uint64(number)) + np.uint64(1)
    return key[0]
