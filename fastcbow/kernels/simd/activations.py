"""The logistic function and the exponential on several scores at once, to float32 accuracy."""

import math

from llvmlite import ir
from numba import types

from .emitting import I32, Argument, Emitter, Vector, emitted

LOGISTIC_LANES = 8
EXP_LANES = 16
# Smaller results would soon give subnormal products, which are slow on many CPUs.
_SMALLEST_EXPONENT = -50.0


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
    series = rest.polynomial(*(1 / math.factorial(k) for k in range(6, -1, -1)))
    return series * Vector(builder, builder.bitcast(power, x.value.type))


def _log1p(t: Vector) -> Vector:
    """log(1 + t) for 0 <= t <= 1, as 2 artanh(t / (2 + t))."""
    ratio = t / (t + 2)
    return ratio * (ratio * ratio).polynomial(2 / 11, 2 / 9, 2 / 7, 2 / 5, 2 / 3, 2)


@emitted(types.float32)
def logistic_steps(
    emit: Emitter, scores: Argument, signs: Argument, at: Argument, alpha: Argument
) -> ir.Value:
    """Turn LOGISTIC_LANES scores u into steps alpha * (label - sigmoid(u)), and return their loss.

    A sign is +1 for the label 1, -1 for the label 0, and 0 for a lane that does not count.
    """
    sign = emit.load(emit.element(signs, at), LOGISTIC_LANES)
    margin = emit.load(emit.element(scores, at), LOGISTIC_LANES) * sign
    shortfall = margin.select(">", 0, 0, -margin)
    odds = _exp(margin.select(">", 0, -margin, margin))
    wrong = margin.select(">", 0, odds, 1) / (odds + 1)
    (wrong * (sign * emit.spread(alpha, LOGISTIC_LANES))).store(emit.element(scores, at))
    return ((shortfall + _log1p(odds)) * (sign * sign)).reduce()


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
