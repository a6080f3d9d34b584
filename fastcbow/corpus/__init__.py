"""From text to int arrays: sources, tokenizers, the encoded corpus and its vocabulary."""

from .encoded import Corpus
from .sources import Files
from .vocabulary import Vocabulary

__all__ = ["Corpus", "Files", "Vocabulary"]
