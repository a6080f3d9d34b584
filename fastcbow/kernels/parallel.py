"""The `@njit(parallel=True)` driver that runs a kernel on every thread of Numba's pool.

It calls the kernel by address. Python's own threads can then run the very same machine code inside
other programs, and the driver is compiled once for all kernels.
"""

from typing import Any

from numba import prange, types

from .compiling import Kernel
from .emitting.emitter import Emitter, emitted
from .emitting.values import Value


@emitted()
def _call(emit: Emitter, kernel: Value, struct: Value) -> None:
    """Call the kernel at one address with the struct at another."""
    convention = emit.context.call_conv
    signature = convention.get_function_type(types.void, [types.int64])
    function = emit.builder.inttoptr(kernel.llvm, signature.as_pointer())
    convention.call_function(emit.builder, function, types.void, [types.int64], [struct.llvm])


def _on_threads(threads: int, kernel: int, struct: int) -> None:
    for _ in prange(threads):
        _call(kernel, struct)


on_threads = Kernel(_on_threads, parallel=True)


def address_of(compiled: Any) -> int:
    """Return the address of the machine code that `Kernel.compile` made."""
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
