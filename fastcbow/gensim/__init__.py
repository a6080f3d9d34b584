"""gensim's `Word2Vec` and `KeyedVectors`, with no need for gensim. docs/gensim.md is the guide."""

from .callbacks import CallbackAny2Vec
from .fasttext import load_facebook_vectors
from .keyedvectors import KeyedVectors
from .patching import patch
from .sentences import LineSentence, PathLineSentences, Text8Corpus
from .unavailable import ADVICE as _ADVICE
from .utils import simple_preprocess
from .word2vec import Word2Vec

__all__ = [
    "CallbackAny2Vec",
    "KeyedVectors",
    "LineSentence",
    "PathLineSentences",
    "Text8Corpus",
    "Word2Vec",
    "load_facebook_vectors",
    "patch",
    "simple_preprocess",
]


def __getattr__(name: str) -> object:
    if name in _ADVICE:
        raise ImportError(_ADVICE[name])  # `from ... import` would drop the message of an AttributeError
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
