"""The parameters and their mathematics, in NumPy."""

from .network import Network

__all__ = ["Network"]
