"""Scalar instructions: atomic counters, raw access to arrays (as if they were flat), and integer min and max."""

import ctypes
import sys

from llvmlite import binding, ir
from numba import types

from .emitting import I64, Argument, Emitter, emitted

# Counters of different threads stand this many int64 apart: CPUs fetch cache lines in pairs.
COUNTER_SPACING = 16

if sys.platform == "win32":
    _yield = ctypes.windll.kernel32.SwitchToThread
else:
    _yield = ctypes.CDLL(None).sched_yield
binding.add_symbol("fastcbow_yield_core", ctypes.cast(_yield, ctypes.c_void_p).value)


def _with_pointers(buffers: types.BaseNamedTuple) -> types.BaseNamedTuple:
    members = [types.CPointer(kind.dtype) if isinstance(kind, types.Array) else kind for kind in buffers]
    return types.BaseTuple.from_types(members, buffers.instance_class)


@emitted(_with_pointers)
def own_buffers(emit: Emitter, buffers: Argument, worker: Argument) -> ir.Value:
    """The same named tuple, with a pointer to the worker's row in place of each 2-D array.

    Pointers compile much faster than arrays, and their indexes are not checked for a sign.
    """
    values = []
    for member in emit.fields(buffers):
        if isinstance(member.type, types.Array):
            shape = emit.context.make_array(member.type)(emit.context, emit.builder, member.value).shape
            first = emit.builder.mul(emit.cast(worker), emit.builder.extract_value(shape, 1))
            values.append(emit.element(member, first))
        else:
            values.append(member.value)
    return emit.context.make_tuple(emit.builder, _with_pointers(buffers.type), values)


@emitted(types.int64)
def fetch_and_add(emit: Emitter, counters: Argument, at: Argument, amount: Argument) -> ir.Value:
    return emit.builder.atomic_rmw("add", emit.element(counters, at), emit.cast(amount), "monotonic")


@emitted(types.boolean)
def advance_to(emit: Emitter, counters: Argument, at: Argument, value: Argument) -> ir.Value:
    """Raise a counter from value - 1 to value. True for the one thread that does it."""
    before = emit.builder.sub(emit.cast(value), I64(1))
    outcome = emit.builder.cmpxchg(emit.element(counters, at), before, emit.cast(value), "acq_rel", "acquire")
    return emit.builder.extract_value(outcome, 1)


@emitted(types.void)
def publish(emit: Emitter, counters: Argument, at: Argument, value: Argument) -> None:
    """Set a counter so that whoever observes it also sees all that this thread wrote before."""
    emit.builder.store_atomic(emit.cast(value), emit.element(counters, at), "release", 8)


@emitted(types.int64)
def observe(emit: Emitter, counters: Argument, at: Argument) -> ir.Value:
    return emit.builder.load_atomic(emit.element(counters, at), "acquire", 8)


@emitted(types.void)
def pause(emit: Emitter) -> None:
    """Tell the CPU that this thread only waits."""
    if emit.builder.module.triple.startswith("x86_64"):
        emit.call("llvm.x86.sse2.pause")


@emitted(types.void)
def yield_core(emit: Emitter) -> None:
    """Let the system run another thread on this core, if one is waiting."""
    emit.call("fastcbow_yield_core")


@emitted(types.void)
def prefetch_element(emit: Emitter, array: Argument, at: Argument) -> None:
    emit.prefetch(emit.element(array, at))


@emitted(types.uint64)
def eight_bytes(emit: Emitter, text: Argument, at: Argument) -> ir.Value:
    """text[at : at + 8] as one little-endian number."""
    return emit.builder.load(emit.builder.bitcast(emit.element(text, at), I64.as_pointer()), align=1)


@emitted(types.int64)
def smaller(emit: Emitter, first: Argument, second: Argument) -> ir.Value:
    """Numba's own `min` and `max` compile anew for each pair of types, a tenth of a second each."""
    return emit.smaller(emit.cast(first), emit.cast(second))


@emitted(types.int64)
def larger(emit: Emitter, first: Argument, second: Argument) -> ir.Value:
    return emit.larger(emit.cast(first), emit.cast(second))
