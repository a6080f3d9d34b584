"""The exponential and the logarithm of several numbers at once, to float32 accuracy."""

import math

from fastcbow.kernels.emitting.values import F32, I32, Value, where

# Smaller results would soon give subnormal products, which are slow on many CPUs.
_SMALLEST_EXPONENT = -50.0
# Adding this rounds a float32 to a whole number n, and leaves n + 127 in its low bits.
_ROUNDER = 1.5 * 2**23 + 127
_DEGREE = 6
_BITS_OF_ROOT_OF_HALF = 0x3F3504F3


def exp(x: Value) -> Value:
    """Return e^x for a vector of x <= 0, as 2^n * e^rest with n whole and |rest| <= ln(2) / 2."""
    x = where(x < _SMALLEST_EXPONENT, _SMALLEST_EXPONENT, x)
    rounded = x * math.log2(math.e) + _ROUNDER
    power_of_two = (rounded.view(I32) << 23).view(F32)
    rest = x - (rounded - _ROUNDER) * math.log(2)
    return _polynomial(rest, [1 / math.factorial(degree) for degree in range(_DEGREE + 1)]) * power_of_two


def log(x: Value) -> Value:
    """Return ln(x) for a vector of x >= 1, as n ln(2) + ln(rest) with rest between sqrt(1/2) and sqrt(2)."""
    exponent = (x.view(I32) - _BITS_OF_ROOT_OF_HALF) >> 23
    rest = (x.view(I32) - (exponent << 23)).view(F32)
    ratio = (rest - 1) / (rest + 1)  # ln(rest) = 2 artanh(ratio)
    return exponent.to_float() * math.log(2) + ratio * _polynomial(
        ratio * ratio, [2, 2 / 3, 2 / 5, 2 / 7, 2 / 9]
    )


def _polynomial(x: Value, coefficients: list[float]) -> Value:
    """Return the sum of coefficients[k] * x^k by Estrin's scheme, in which few steps wait for each other."""
    terms = [x.like(coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        paired = [low + high * x for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms = paired + terms[2 * len(paired) :]
        x = x * x
    return terms[0]
