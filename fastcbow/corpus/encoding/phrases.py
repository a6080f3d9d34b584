"""Joining phrases in a token file, with the very result that a text with joined phrases would give."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, OVERLONG, Lexicon
from fastcbow.corpus.sources.records import row_place
from fastcbow.corpus.tokenization import ModelReading, Pairs
from fastcbow.kernels.text.pairs import enter_phrases, join_pairs
from fastcbow.options import Reading
from fastcbow.system.progress import Progress

from . import phrase_finding
from .token_encoder import TokenEncoder
from .token_file import read_into, write_all


def join_phrases(
    tokens: BinaryIO, folder: Path, lexicon: Lexicon, read_options: Reading
) -> tuple[Lexicon, tuple[Pairs, ...]]:
    """Rewrite a token file with its phrases joined, and return its new lexicon and each pass's phrases.

    The phrases are found in the file, unless it is more text for a model, which has its own. All line ends stay.
    """
    passes: list[Pairs] = []
    with Progress("Phrases", read_options.phrases, read_options.progress) as bar:
        for number in range(read_options.phrases):
            if isinstance(read_options, ModelReading):
                pairs = read_options.like.phrases[number]
            else:
                pairs = phrase_finding.find_phrases(tokens, folder, lexicon, read_options)
            if pairs:
                lexicon = _join(tokens, folder, lexicon, pairs)
            passes.append(pairs)
            bar.update(number + 1, int(lexicon.counts.sum()), f"{sum(map(len, passes)):,} phrases")
    return lexicon, tuple(passes)


def _table_of(pairs: Pairs, lexicon: Lexicon) -> tuple[np.ndarray, Lexicon]:
    """Return the slots that lead from two ids to their phrase's, and the lexicon with all words of these added."""
    larger = TokenEncoder()
    larger.add(lexicon)
    words = [word for first, second in pairs for word in (first, second, f"{first}_{second}")]
    slots = np.zeros((4 << len(pairs).bit_length(), 2), np.uint64)
    enter_phrases(larger.ids(words, row_place).reshape(-1, 3), slots)
    return slots, larger.lexicon()


def _join(tokens: BinaryIO, folder: Path, lexicon: Lexicon, pairs: Pairs) -> Lexicon:
    """Join these pairs in the file, and return its lexicon. Ids are given anew, in order of appearance."""
    slots, lexicon = _table_of(pairs, lexicon)
    counts = np.zeros_like(lexicon.counts)
    new_ids = np.zeros(len(counts), np.uint32)
    new_ids[OVERLONG] = OVERLONG
    size = FIRST_ID

    buffer = np.empty(phrase_finding.BLOCK + 1, np.uint32)
    read = 0
    written = 0
    while len(block := read_into(buffer, tokens, read)) > 1:
        more_read, more_written, size = join_pairs(block, slots, new_ids, counts, size)
        tokens.seek(written * buffer.itemsize)
        write_all(tokens, block[:more_written], folder)
        read += more_read
        written += more_written
    tokens.seek(written * buffer.itemsize)
    write_all(tokens, block, folder)  # the last line end
    tokens.truncate()

    old_ids = np.zeros(size, np.int64)
    old_ids[new_ids] = np.arange(len(new_ids))
    old_ids[LINE_END] = LINE_END
    counts[LINE_END] = 0
    return lexicon.picked(old_ids, counts[old_ids])
