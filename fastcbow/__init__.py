"""A fast CBOW word-vector trainer for CPUs."""

import importlib

from .system.version import __version__ as __version__

# Each name's module is imported on first use, so that a program that only queries vectors never loads Numba.
# Editors and type checkers read __init__.pyi instead.
_HOMES = {
    "Corpus": "corpus",
    "Files": "corpus",
    "Model": "model",
    "Vectors": "vectors",
    "load": "model",
    "train": "api",
}
__all__ = ["Corpus", "Files", "Model", "Vectors", "load", "train"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
