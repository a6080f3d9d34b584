"""How kernels are compiled, and cached on disk without ever being stale."""

import contextlib
import functools
import hashlib
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit, typeof
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so reference counts are off: they would be lines that all threads write.
# The fastmath flags are named because the full set assumes that NaN never occurs.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract", "nsz"}, "no_cfunc_wrapper": True}
INLINE_OPTIONS = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}


def inline(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return cast(Function, njit(**INLINE_OPTIONS)(function))


@functools.cache
def _source() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))


class _Cache(FunctionCache):
    """What `cache=True` installs, less two faults."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile, SciPy included: a second that loading does not need.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk only costs the next run time
            super().save_overload(signature, compiled)


class Kernel:
    """A compiled function that Python calls. It releases the GIL.

    Each combination of argument types gets a cache file of its own, named by a hash of those types
    and of all kernels' source. Numba alone notices only edits to the function's own file, and two
    processes that add different signatures to one cache index at once can mix them up.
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
            dispatcher.compile(signature)
        return dispatcher

    def _dispatcher(self, signature: tuple[Any, ...]) -> Any:
        digest = hashlib.sha256(_source() + repr(signature).encode()).hexdigest()[:16]
        function = types.FunctionType(self._function.__code__, self._function.__globals__)
        function.__qualname__ = f"{self._function.__name__}_{digest}"
        options = _OPTIONS | {"nogil": True, "parallel": self._parallel, "_nrt": self._parallel}
        dispatcher = njit(**options)(function)
        with contextlib.suppress(RuntimeError):  # no folder is writable
            dispatcher._cache = _Cache(function)
        return dispatcher
