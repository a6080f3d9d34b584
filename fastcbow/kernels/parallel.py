"""The `@njit(parallel=True)` driver that runs a kernel on every thread of Numba's pool.

It calls the kernel by address. Python's own threads can then run the very same machine code inside
other programs, and the kernel is compiled once, not once more inside the parallel loop.
"""

from typing import Any

from llvmlite import ir
from numba import prange, types
from numba.core import cgutils

from fastcbow.kernels.simd.emitting import Argument, Emitter, emitted

from .compiling import Kernel


@emitted(types.CPointer)
def _refer_to(emit: Emitter, arguments: Argument) -> ir.Value:
    """Nested named tuples can enter a parallel loop only behind a pointer."""
    stored = emit.context.get_value_as_data(emit.builder, arguments.type, arguments.value)
    return cgutils.alloca_once_value(emit.builder, stored)


@emitted(types.void)
def _call(emit: Emitter, address: Argument, reference: Argument) -> None:
    builder, convention, kinds = emit.builder, emit.context.call_conv, reference.type.dtype
    function = builder.inttoptr(address.value, convention.get_function_type(types.void, kinds).as_pointer())
    values = cgutils.unpack_tuple(builder, emit.context.unpack_value(builder, kinds, reference.value))
    convention.call_function(builder, function, types.void, kinds, values)


def _on_threads(threads: int, address: int, arguments: tuple[Any, ...]) -> None:
    reference = _refer_to(arguments)
    for _ in prange(threads):
        _call(address, reference)


on_threads = Kernel(_on_threads, parallel=True)


def address_of(compiled: Any) -> int:
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
