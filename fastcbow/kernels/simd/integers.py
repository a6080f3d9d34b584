"""`min` and `max` of two int64. Numba's own are compiled anew for each pair of types, a tenth of a second each."""

from llvmlite import ir
from numba import types

from .emitting import Argument, Emitter, emitted


@emitted(types.int64)
def smaller(emit: Emitter, first: Argument, second: Argument) -> ir.Value:
    return emit.smaller(emit.cast(first), emit.cast(second))


@emitted(types.int64)
def larger(emit: Emitter, first: Argument, second: Argument) -> ir.Value:
    return emit.larger(emit.cast(first), emit.cast(second))
