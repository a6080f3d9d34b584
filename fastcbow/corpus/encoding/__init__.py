"""From a source to token ids and a lexicon."""

from .writing import Encoding, encode_into, with_phrases

__all__ = ["Encoding", "encode_into", "with_phrases"]
