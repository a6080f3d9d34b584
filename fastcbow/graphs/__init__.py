"""Graphs as a corpus: reading their edges, and walking on them."""

from .walks import Walks

__all__ = ["Walks"]
