"""gensim's `KeyedVectors`."""

from .keyed_queries import KeyedQueries


class KeyedVectors(KeyedQueries):
    """Keys with their vectors, and gensim's queries on them."""
