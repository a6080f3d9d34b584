"""From a source to token ids and a lexicon."""

from .writing import encode_into

__all__ = ["encode_into"]
