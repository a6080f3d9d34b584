"""gensim's Word2Vec on fastcbow's engine. docs/gensim.md says what is covered."""

import importlib.util

if importlib.util.find_spec("gensim") is None:
    raise ImportError("fastcbow.gensim needs gensim: pip install gensim")

from .word2vec import Word2Vec, patch

__all__ = ["Word2Vec", "patch"]
