"""Word vectors in use: queries, other tools' files, evaluation and pictures. Importing it loads no Numba."""

from fastcbow.vectors.evaluation.scoring import Score

from .keyed import Vectors

__all__ = ["Score", "Vectors"]
