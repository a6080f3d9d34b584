"""gensim's `KeyedVectors`."""

from fastcbow.vectors.formats.gensim_reading import KEYED_VECTORS

from .keyed_queries import KeyedQueries
from .saveload import SaveLoad


class KeyedVectors(KeyedQueries, SaveLoad, gensim_class=KEYED_VECTORS):
    """Keys with their vectors, and gensim's queries on them."""
