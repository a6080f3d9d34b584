"""The `@njit(parallel=True)` driver that runs a kernel on every thread of Numba's pool.

It calls the kernel by address. Python's own threads can then run the very same machine code inside
other programs, and the kernel is compiled once, not once more inside the parallel loop.
"""

from typing import Any

from llvmlite import ir
from numba import prange, types
from numba.core import cgutils
from numba.extending import models, register_model

from fastcbow.kernels.simd.emitting import Argument, Emitter, emitted

from .compiling import Kernel


class _Reference(types.Type):
    """A pointer to a tuple. Nested named tuples cannot enter a parallel loop as they are."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"ReferenceTo{target}")

    @property
    def key(self) -> Any:
        return self.target


register_model(_Reference)(models.OpaqueModel)


@emitted(_Reference)
def _refer_to(emit: Emitter, arguments: Argument) -> ir.Value:
    return emit.builder.bitcast(cgutils.alloca_once_value(emit.builder, arguments.value), cgutils.voidptr_t)


@emitted(types.void)
def _call(emit: Emitter, address: Argument, reference: Argument) -> None:
    builder, convention, kinds = emit.builder, emit.context.call_conv, reference.type.target
    arguments = builder.load(
        builder.bitcast(reference.value, emit.context.get_value_type(kinds).as_pointer())
    )
    function = builder.inttoptr(
        address.value, convention.get_function_type(types.void, kinds.types).as_pointer()
    )
    values = cgutils.unpack_tuple(builder, arguments)
    convention.call_function(builder, function, types.void, kinds.types, values)


def _on_threads(threads: int, address: int, arguments: tuple[Any, ...]) -> None:
    reference = _refer_to(arguments)
    for _ in prange(threads):
        _call(address, reference)


on_threads = Kernel(_on_threads, parallel=True)


def address_of(compiled: Any) -> int:
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
