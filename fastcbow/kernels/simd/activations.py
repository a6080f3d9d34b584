"""The exponential of several scores at once, to float32 accuracy."""

import math

from fastcbow.kernels.emitting.values import F32, I32, Value, where

# Smaller results would soon give subnormal products, which are slow on many CPUs.
_SMALLEST_EXPONENT = -50.0
# Adding this rounds a float32 to a whole number n, and leaves n + 127 in its low bits.
_ROUNDER = 1.5 * 2**23 + 127
_DEGREE = 6


def exp(x: Value) -> Value:
    """Return e^x for a vector of x <= 0, as 2^n * e^rest with n whole and |rest| <= ln(2) / 2."""
    x = where(x < _SMALLEST_EXPONENT, _SMALLEST_EXPONENT, x)
    rounded = x * math.log2(math.e) + _ROUNDER
    power_of_two = (rounded.view(I32) << 23).view(F32)
    rest = x - (rounded - _ROUNDER) * math.log(2)
    series = rest.like(1 / math.factorial(_DEGREE))
    for degree in reversed(range(_DEGREE)):
        series = series * rest + 1 / math.factorial(degree)
    return series * power_of_two
