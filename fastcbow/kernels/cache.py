"""Machine code on disk, never stale. It rests on Numba's private parts, so any failure here is only a miss."""

import contextlib
import functools
import hashlib
import importlib.util
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from fastcbow.system.files import writing

_DIGEST_BYTES = 32
_IMPORT = re.compile(r"^from ((?:fastcbow\.kernels)?\.[\w.]+) import", re.MULTILINE)


@functools.cache
def source_hash(module: str) -> str:
    """Hash the source of a module and of the modules of `kernels` that it imports, at any depth.

    Numba notices only edits to a function's own file. Without sources, as in a frozen program, this is empty.
    """
    path = Path(__file__).parents[2].joinpath(*module.split(".")).with_suffix(".py")
    if not path.is_file():
        return ""
    source = path.read_text("utf-8")
    package = module.rpartition(".")[0]
    names = [importlib.util.resolve_name(name, package) for name in _IMPORT.findall(source)]
    return _hash((sys.version, numba.__version__, source, [source_hash(name) for name in names]))


def _hash(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def name_for(function: Callable[..., object], signature: tuple[numba.types.Type, ...]) -> str:
    """Return a name that changes with the function's source and its arguments' types."""
    return f"{function.__name__}_{source_hash(function.__module__)}_{_hash(signature)}"


def install(dispatcher: Any) -> None:
    """Make a Numba function keep its machine code on disk."""
    if source_hash(dispatcher.py_func.__module__):
        with contextlib.suppress(Exception):  # such as no writable folder
            dispatcher._cache = _cache_class()(dispatcher.py_func)


@functools.cache
def _cache_class() -> type:
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys
    from numba.core.serialize import dumps

    class Cache(FunctionCache):
        """One file with a checksum for each variant: damaged machine code would crash, not raise."""

        def _file(self, codegen: Any) -> Path:
            return Path(self.cache_path) / f"{self._py_func.__qualname__}_{_hash(codegen.magic_tuple())}.nbc"

        def load_overload(self, signature: Any, context: Any) -> Any:
            with contextlib.suppress(Exception):
                data = self._file(context.codegen()).read_bytes()
                if hashlib.sha256(data[_DIGEST_BYTES:]).digest() == data[:_DIGEST_BYTES]:
                    # Numba would first import all that it can compile: a second that loading does not need.
                    rtsys.initialize(context)
                    return self._impl.rebuild(context, pickle.loads(data[_DIGEST_BYTES:]))
            return None

        def save_overload(self, signature: Any, compiled: Any) -> None:
            with contextlib.suppress(Exception):
                if self._impl.check_cachable(compiled):
                    data = dumps(self._impl.reduce(compiled))
                    with writing(self._file(compiled.codegen)) as file:
                        file.write(hashlib.sha256(data).digest() + data)

    return Cache
