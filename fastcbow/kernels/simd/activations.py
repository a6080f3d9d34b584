"""The logistic function and the exponential on several scores at once, to float32 accuracy."""

import math

from llvmlite import ir
from numba import types
from numpy.polynomial import Polynomial

from .emitting import I32, Argument, Emitter, Vector, emitted

EXP_LANES = 16
# Smaller results would soon give subnormal products, which are slow on many CPUs.
_SMALLEST_EXPONENT = -50.0
_DEPTH, _TANH_IS_ONE = 9, 6.297


def _exp(x: Vector) -> Vector:
    """e^x for x <= 0, as 2^n * e^r with n whole and |r| <= ln(2) / 2."""
    builder = x.builder
    x = x.select("<", _SMALLEST_EXPONENT, _SMALLEST_EXPONENT, x)
    # Adding 1.5 * 2^23 rounds to a whole number, and leaves n + 127 in the low bits.
    rounder = 1.5 * 2**23 + 127
    shifted = x * math.log2(math.e) + rounder
    rest = x - (shifted - rounder) * math.log(2)
    integers = ir.VectorType(I32, x.value.type.count)
    power = builder.shl(
        builder.bitcast(shifted.value, integers), ir.Constant(integers, [23] * integers.count)
    )
    series = rest.polynomial(*(1 / math.factorial(k) for k in range(7)))
    return series * Vector(builder, builder.bitcast(power, x.value.type))


def _log1p(t: Vector) -> Vector:
    """log(1 + t) for 0 <= t <= 1, as 2 artanh(t / (2 + t))."""
    ratio = t / (t + 2)
    return ratio * (ratio * ratio).polynomial(2, 2 / 3, 2 / 5, 2 / 7, 2 / 9, 2 / 11)


def tanh(x: Vector) -> Vector:
    """To within 7e-6, by Lambert's continued fraction, x / (1 + x² / (3 + x² / (5 + ...))), as one quotient."""
    below, above = Polynomial([2 * _DEPTH - 1]), Polynomial([1])
    for k in range(_DEPTH - 1, 0, -1):
        below, above = (2 * k - 1) * below + Polynomial([0, 1]) * above, below
    x = x.select(">", _TANH_IS_ONE, _TANH_IS_ONE, x)
    x = x.select("<", -_TANH_IS_ONE, -_TANH_IS_ONE, x)
    return x * (x * x).polynomial(*above.coef) / (x * x).polynomial(*below.coef)


@emitted(types.float32)
def logistic_losses(emit: Emitter, margins: Argument, at: Argument) -> ir.Value:
    """The sum of -log sigmoid over EXP_LANES margins."""
    margin = emit.load(emit.element(margins, at), EXP_LANES)
    return (margin.select(">", 0, 0, -margin) + _log1p(_exp(-abs(margin)))).reduce()


@emitted(types.float32)
def exponentials(emit: Emitter, scores: Argument, at: Argument, shift: Argument, out: Argument) -> ir.Value:
    """Set out[at:] to exp(scores[at:] - shift) for EXP_LANES scores <= shift, and return their sum."""
    values = _exp(emit.load(emit.element(scores, at), EXP_LANES) - emit.spread(shift, EXP_LANES))
    values.store(emit.element(out, at))
    return values.reduce()


@emitted(types.float32)
def largest(emit: Emitter, scores: Argument, at: Argument) -> ir.Value:
    """The largest of EXP_LANES scores."""
    return emit.load(emit.element(scores, at), EXP_LANES).reduce(lambda a, b: a.select(">", b, a, b))
