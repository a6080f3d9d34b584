"""Single instructions that Numba lacks or compiles slowly. They treat an array as flat."""

import ctypes
import sys

from llvmlite import binding, ir
from numba import types

from fastcbow.kernels.emitting.emitter import Emitter, emitted
from fastcbow.kernels.emitting.values import I64, Pointer, Value, call, where

# Counters of different threads stand this many int64 apart: CPUs fetch cache lines in pairs.
COUNTER_SPACING = 16

if sys.platform == "win32":
    _yield = ctypes.windll.kernel32.SwitchToThread
else:
    _yield = ctypes.CDLL(None).sched_yield
binding.add_symbol("fastcbow_yield_core", ctypes.cast(_yield, ctypes.c_void_p).value)


@emitted(types.int64)
def fetch_and_add(emit: Emitter, counters: Pointer, at: Value, amount: Value) -> Value:
    """Add to a counter that other threads use too, and return what it was."""
    before = emit.builder.atomic_rmw("add", (counters + at).llvm, amount.llvm, "monotonic")
    return Value(emit.builder, before)


@emitted(types.boolean)
def advance_to(emit: Emitter, counters: Pointer, at: Value, value: Value) -> Value:
    """Raise a counter from value - 1 to value. Return True in the one thread that does it."""
    outcome = emit.builder.cmpxchg((counters + at).llvm, (value - 1).llvm, value.llvm, "acq_rel", "acquire")
    return Value(emit.builder, emit.builder.extract_value(outcome, 1))


@emitted()
def publish(emit: Emitter, counters: Pointer, at: Value, value: Value) -> None:
    """Set a counter so that whoever observes it also sees all that this thread wrote before."""
    emit.builder.store_atomic(value.llvm, (counters + at).llvm, "release", 8)


@emitted(types.int64)
def observe(emit: Emitter, counters: Pointer, at: Value) -> Value:
    """Read a counter that another thread publishes."""
    return Value(emit.builder, emit.builder.load_atomic((counters + at).llvm, "acquire", 8))


@emitted()
def pause(emit: Emitter) -> None:
    """Tell the CPU that this thread only waits."""
    if emit.builder.module.triple.startswith("x86_64"):
        call(emit.builder, "llvm.x86.sse2.pause")


@emitted()
def yield_core(emit: Emitter) -> None:
    """Let the system run another thread on this core, if one is waiting."""
    call(emit.builder, "fastcbow_yield_core")


@emitted()
def prefetch_element(emit: Emitter, array: Pointer, at: Value) -> None:
    """Ask for the cache line of array[at]."""
    (array + at).prefetch()


@emitted(types.uint64)
def eight_bytes(emit: Emitter, text: Pointer, at: Value) -> Value:
    """Return text[at : at + 8] as one little-endian number."""
    address = emit.builder.bitcast((text + at).llvm, I64.as_pointer())
    return Value(emit.builder, emit.builder.load(address, align=1))


@emitted()
def store_eight_bytes(emit: Emitter, text: Pointer, at: Value, number: Value) -> None:
    """Set text[at : at + 8] to a little-endian number."""
    text[at] = number


@emitted(types.int64)
def leading_zero_bits(emit: Emitter, number: Value) -> Value:
    return Value(emit.builder, emit.builder.ctlz(number.llvm, ir.IntType(1)(0)))


@emitted(types.int64)
def smaller(emit: Emitter, first: Value, second: Value) -> Value:
    """Return the smaller of two integers. Numba's `min` takes a tenth of a second to compile for each pair of types."""
    return where(first < second, first, second)


@emitted(types.int64)
def larger(emit: Emitter, first: Value, second: Value) -> Value:
    """Return the larger of two integers."""
    return where(first > second, first, second)


@emitted(types.int64)
def choose(emit: Emitter, condition: Value, yes: Value, no: Value) -> Value:
    """Return `yes if condition else no` for integers, without a branch that the CPU would have to guess."""
    return where(condition.equals(0), no, yes)
