"""A fast CBOW word-vector trainer for CPUs."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Each name's module is imported on first use, so that a program that only queries vectors never loads Numba.
_HOMES = {
    "Corpus": "corpus",
    "Files": "corpus",
    "Model": "model",
    "Vectors": "vectors",
    "load": "model",
    "train": "api",
}
__all__ = ["Corpus", "Files", "Model", "Vectors", "load", "train"]

if TYPE_CHECKING:
    from .api import train
    from .corpus import Corpus, Files
    from .model import Model, load
    from .vectors import Vectors


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
