"""Random numbers that are a function of a counter, so that no thread or checkpoint carries a state."""

from typing import Any

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.compiling import inline

_INCREMENT, _FIRST, _SECOND = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB


def _splitmix64(counter: Any) -> Any:
    z = counter * np.uint64(_INCREMENT)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(_FIRST)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(_SECOND)
    return z ^ (z >> np.uint64(31))


random_bits = inline(_splitmix64)


@inline
def below(bits: int, limit: int) -> int:
    """A number in range(limit), from the low 32 of these bits."""
    return i64(((u64(bits) & u64(0xFFFFFFFF)) * u64(limit)) >> u64(32))


def stream_key(*numbers: int) -> np.uint64:
    """The first counter of a stream of random numbers that is named by these numbers."""
    key = np.ones(1, np.uint64)
    for number in numbers:
        key = _splitmix64(key + np.uint64(number)) + np.uint64(1)
    return key[0]
