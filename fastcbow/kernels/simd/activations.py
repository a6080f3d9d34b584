"""The exponential on several scores at once, to float32 accuracy."""

import math

from llvmlite import ir
from numba import types

from .emitting import I32, Argument, Emitter, Vector, emitted

EXP_LANES = 16
# Smaller results would soon give subnormal products, which are slow on many CPUs.
_SMALLEST_EXPONENT = -50.0


def exp(x: Vector) -> Vector:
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
    series = rest.like(1 / math.factorial(6))
    for k in reversed(range(6)):
        series = series * rest + 1 / math.factorial(k)
    return series * Vector(builder, builder.bitcast(power, x.value.type))


@emitted(types.float32)
def exponentials(emit: Emitter, scores: Argument, at: Argument, shift: Argument, out: Argument) -> ir.Value:
    """Set out[at:] to exp(scores[at:] - shift) for EXP_LANES scores <= shift, and return their sum."""
    values = exp(emit.load(emit.element(scores, at), EXP_LANES) - emit.spread(shift, EXP_LANES))
    values.store(emit.element(out, at))
    return values.reduce()


@emitted(types.float32)
def largest(emit: Emitter, scores: Argument, at: Argument) -> ir.Value:
    """The largest of EXP_LANES scores."""
    return emit.load(emit.element(scores, at), EXP_LANES).reduce(lambda a, b: a.select(">", b, a, b))
