"""How kernels are compiled."""

import types
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import config, njit, typeof
from numba.core import compiler

from fastcbow.system.threads import uninterrupted

from . import cache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so reference counts are off: they would be lines that all threads write.
# The fastmath flags are named because the full set assumes that NaN never occurs.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract", "nsz"}, "no_cfunc_wrapper": True}
_OPTIONS |= {"no_rewrites": True}  # they are for array expressions, and cost time to compile
_PARALLEL_OPTIONS = _OPTIONS | {"parallel": True, "_nrt": True, "no_rewrites": False}


class _InlinedOnly(compiler.Compiler):
    """Numba would optimise and assemble a function at each level of calls. Only the whole kernel needs that.

    It rests on Numba's private parts, and does nothing without them.
    """

    def define_pipelines(self) -> Any:
        library = self.state.targetctx.codegen().create_library("inlined")

        def keep_for_linking() -> None:
            library._shared_module = library._final_module.clone()
            for module, linkage in (
                (library._shared_module, "linkonce_odr"),
                (library._final_module, "available_externally"),
            ):
                for function in module.functions:
                    if not function.is_declaration:
                        function.linkage = linkage

        if hasattr(library, "_shared_module") and hasattr(library, "_final_module"):
            library._optimize_final_module, library._optimize_functions = keep_for_linking, lambda _: None
            self.state.library = library
        return super().define_pipelines()


INLINE_OPTIONS = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "pipeline_class": _InlinedOnly}


def inline(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return cast(Function, njit(**INLINE_OPTIONS)(function))


class Kernel:
    """A compiled function that Python calls. It releases the GIL.

    Each combination of argument types is a function with a name, and so a cache file, of its own.
    """

    def __init__(self, function: Callable[..., Any], parallel: bool = False) -> None:
        self.function = function
        self._options = _PARALLEL_OPTIONS if parallel else _OPTIONS
        self._variants: dict[tuple[Any, ...], Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.compile(*arguments).entry_point(*arguments)

    def compile(self, *arguments: Any) -> Any:
        """Numba's `CompileResult` for arguments like these, from memory, from the cache or made now."""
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
