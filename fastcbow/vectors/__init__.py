"""Word vectors in use: queries, other tools' files, evaluation and pictures. Importing it loads no Numba."""

from .keyed import Vectors

__all__ = ["Vectors"]
