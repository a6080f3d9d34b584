"""Word vectors in use: queries, other tools' files and evaluation. Importing it loads no Numba."""

from .keyed import Vectors

__all__ = ["Vectors"]
