"""How kernels are compiled."""

import types
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import config, njit, typeof

from fastcbow.system.signals import uninterrupted

from . import cache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so reference counts are off: they would be lines that all threads write.
# The fastmath flags are named because the full set assumes that NaN never occurs.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract", "nsz"}, "no_cfunc_wrapper": True}
INLINE_OPTIONS = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}


def inline(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return cast(Function, njit(**INLINE_OPTIONS)(function))


class Kernel:
    """A compiled function that Python calls. It releases the GIL.

    Each combination of argument types is a function with a name, and so a cache file, of its own.
    """

    def __init__(self, function: Callable[..., Any], parallel: bool = False) -> None:
        self._function = function
        self._parallel = parallel
        self._variants: dict[tuple[Any, ...], Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.compile(*arguments)(*arguments)

    def compile(self, *arguments: Any) -> Any:
        """The machine code for arguments like these, from memory, from the cache or made now."""
        signature = tuple(map(typeof, arguments))
        if signature not in self._variants:
            self._variants.setdefault(signature, self._dispatcher(signature))
        dispatcher = self._variants[signature]
        if not dispatcher.overloads:
            with uninterrupted():  # Ctrl-C would be lost in one of LLVM's callbacks
                dispatcher.compile(signature)
        return dispatcher

    def _dispatcher(self, signature: tuple[Any, ...]) -> Any:
        if config.DISABLE_JIT:
            raise ValueError("fastcbow's kernels exist only as machine code; unset NUMBA_DISABLE_JIT")
        function = types.FunctionType(self._function.__code__, self._function.__globals__)
        function.__qualname__ = cache.name_for(self._function, signature)
        options = _OPTIONS | {"nogil": True, "parallel": self._parallel, "_nrt": self._parallel}
        dispatcher = njit(**options)(function)
        cache.install(dispatcher)
        return dispatcher
