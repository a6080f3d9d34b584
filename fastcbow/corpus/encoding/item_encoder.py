"""Encoding lines of items with a separator between them, as fast as text."""

from collections.abc import Generator, Iterable

import numpy as np

from fastcbow.corpus.items import HIDDEN_SPACE, spaced_items, stripped_items
from fastcbow.corpus.lexicon import Lexicon
from fastcbow.corpus.sources.text import Block
from fastcbow.corpus.tokenizers import WHITE_SPACE, Tokenizer

from .text_encoder import TextEncoder


class ItemEncoder(TextEncoder):
    """Gives the tokens of `items.split_items`, by hiding the spaces in an item from the text encoder."""

    def __init__(self, separator: str, threads: int) -> None:
        super().__init__(Tokenizer(WHITE_SPACE, stripped_items), threads, keeps_empty_lines=True)
        self._separator = separator

    def encode(self, blocks: Iterable[Block]) -> Generator[np.ndarray, None, None]:
        """The token ids of blocks that hold whole lines."""
        return super().encode(map(self._spaced, blocks))

    def _spaced(self, block: Block) -> Block:
        block.decode()  # raises if it is not UTF-8, while its offsets are still the file's
        return Block(spaced_items(block.data, self._separator))

    def lexicon(self) -> Lexicon:
        """The items so far, with their spaces."""
        lexicon = super().lexicon()
        lexicon.words[lexicon.words == ord(HIDDEN_SPACE)] = ord(" ")
        return lexicon
