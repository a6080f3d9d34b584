"""Evaluation sets, and the scores of vectors on them."""

from .scoring import Score

__all__ = ["Score"]
