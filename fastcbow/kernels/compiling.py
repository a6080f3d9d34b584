"""How kernels are compiled."""

import types
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import config, njit, typeof
from numba.types import unliteral

from fastcbow.system.threads import uninterrupted

from . import cache
from .pipelines import AsWritten, InlinedOnly

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "_nrt": False,  # kernels allocate nothing, and reference counts would be cache lines that all threads write
    "error_model": "numpy",
    "fastmath": {"contract", "nsz"},  # the full set would assume that NaN never occurs
    "no_cfunc_wrapper": True,
    "no_rewrites": True,  # they are for array expressions, and cost time to compile
}
_PARALLEL_OPTIONS = _OPTIONS | {"parallel": True, "_nrt": True, "no_rewrites": False}


_INLINE_OPTIONS = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "pipeline_class": InlinedOnly}


def inline(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    if config.DISABLE_JIT:  # a `Kernel` then says that it cannot run
        return function
    dispatcher = njit(**_INLINE_OPTIONS)(function)
    for_types = dispatcher.get_call_template
    # Numba would compile it anew for each constant that it is called with, such as a counter's first value.
    dispatcher.get_call_template = lambda kinds, keywords: for_types(list(map(unliteral, kinds)), keywords)
    return cast(Function, dispatcher)


class Kernel:
    """A compiled function that Python calls. It releases the GIL.

    Each combination of argument types is a function with a name, and so a cache file, of its own.

    parallel: whether it uses `prange`.
    vectorize: whether LLVM should make vector instructions of its plain loops, which takes longer to compile.
    """

    def __init__(self, function: Callable[..., Any], parallel: bool = False, vectorize: bool = True) -> None:
        self.function = function
        self._options = _PARALLEL_OPTIONS if parallel else _OPTIONS
        if not vectorize:
            self._options = self._options | {"pipeline_class": AsWritten}
        self._variants: dict[tuple[Any, ...], Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.compile(*arguments).entry_point(*arguments)

    def compile(self, *arguments: Any) -> Any:
        """Return Numba's `CompileResult` for arguments like these, from memory, from the cache or made now."""
        signature = tuple(map(typeof, arguments))
        if signature not in self._variants:
            self._variants.setdefault(signature, self._dispatcher(signature))
        dispatcher = self._variants[signature]
        if not dispatcher.overloads:
            with uninterrupted():  # LLVM's callbacks would lose a Ctrl-C
                dispatcher.compile(signature)
        (compiled,) = dispatcher.overloads.values()
        return compiled

    def _dispatcher(self, signature: tuple[Any, ...]) -> Any:
        if config.DISABLE_JIT:
            raise ValueError("fastcbow's kernels exist only as machine code; unset NUMBA_DISABLE_JIT")
        function = types.FunctionType(self.function.__code__, self.function.__globals__)
        function.__qualname__ = cache.name_for(self.function, signature)
        dispatcher = njit(nogil=True, **self._options)(function)
        cache.install(dispatcher)
        return dispatcher
