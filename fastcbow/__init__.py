"""Train word vectors on a CPU, fast. Start with `fastcbow.train`, or `fastcbow.Vectors.load` for a file."""

import importlib

from .system.version import __version__ as __version__

TYPE_CHECKING = False  # without the time that importing `typing` takes
if TYPE_CHECKING:  # never run: PyInstaller and other freezers find modules only by import statements
    from .api import train
    from .corpus import Corpus, Files
    from .graphs import Walks
    from .model import Model, load
    from .vectors import Vectors

# Each name's module is imported on first use, so that a program that only queries vectors never loads Numba.
# Editors and type checkers read __init__.pyi instead.
_HOMES = {
    "Corpus": "corpus",
    "Files": "corpus",
    "Model": "model",
    "Vectors": "vectors",
    "Walks": "graphs",
    "load": "model",
    "train": "api",
}
__all__ = ["Corpus", "Files", "Model", "Vectors", "Walks", "load", "train"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = importlib.import_module(f".{_HOMES[name]}", __name__)
    return getattr(module, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
