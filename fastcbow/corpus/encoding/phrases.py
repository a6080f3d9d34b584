"""Joining phrases in a file of tokens, with the result that text with joined phrases would give."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, OVERLONG, Lexicon
from fastcbow.corpus.tokenization import Pairs, Rereading
from fastcbow.kernels.text import pairs as kernels
from fastcbow.options import Reading
from fastcbow.system.progress import Progress, announcing_compiles

from . import scoring
from .joining import JoinedLexicon
from .token_file import read_into, write_all


def join_phrases(
    tokens: BinaryIO, folder: Path, lexicon: Lexicon, how: Reading
) -> tuple[Lexicon, tuple[Pairs, ...]]:
    """Rewrite the file. The phrases are found in it, unless it is read like a model's text, which has its own."""
    passes: list[Pairs] = []
    with (
        announcing_compiles("the search for phrases", how.progress),
        Progress("Phrases", how.phrases, how.progress) as bar,
    ):
        for number in range(how.phrases):
            if isinstance(how, Rereading):
                passes.append(how.like.phrases[number])
            else:
                passes.append(scoring.find_phrases(tokens, folder, lexicon, how))
            if passes[-1]:
                lexicon = _join(tokens, folder, lexicon, passes[-1])
            bar.update(number + 1, int(lexicon.counts.sum()), f"{sum(map(len, passes)):,} phrases")
    return lexicon, tuple(passes)


def _table_of(pairs: Pairs, lexicon: Lexicon) -> tuple[np.ndarray, Lexicon]:
    """The slots that lead from a pair to its phrase, and the lexicon with all words of these added."""
    numbers: dict[str, int] = {}
    words = (word for first, second in pairs for word in (first, second, f"{first}_{second}"))
    places = np.fromiter(
        (numbers.setdefault(word, len(numbers)) for word in words), np.uint32, 3 * len(pairs)
    )
    larger = JoinedLexicon()
    larger.add(lexicon)
    ids = larger.add(Lexicon.of_words(numbers))[FIRST_ID:]
    firsts, seconds, joined = (ids[places[column::3]] for column in range(3))
    slots = np.zeros((4 << len(pairs).bit_length(), 2), np.uint64)
    kernels.enter(firsts, seconds, joined, slots)
    return slots, larger.lexicon()


def _join(tokens: BinaryIO, folder: Path, lexicon: Lexicon, pairs: Pairs) -> Lexicon:
    slots, lexicon = _table_of(pairs, lexicon)
    renumbered, counts = np.zeros(len(lexicon.counts), np.uint32), np.zeros_like(lexicon.counts)
    renumbered[OVERLONG] = OVERLONG
    buffer, read, written, size = np.empty(scoring.BLOCK + 1, np.uint32), 0, 0, FIRST_ID
    while len(block := read_into(buffer, tokens, read)) > 1:
        more_read, more_written, size = kernels.join(block, slots, renumbered, counts, size)
        tokens.seek(4 * written)
        write_all(tokens, block[:more_written], folder)
        read, written = read + more_read, written + more_written
    tokens.seek(4 * written)
    write_all(tokens, block, folder)  # the last line end
    tokens.truncate()

    old_ids = np.zeros(size, np.int64)
    old_ids[renumbered] = np.arange(len(renumbered))
    old_ids[LINE_END] = counts[LINE_END] = 0
    return lexicon.picked(old_ids, counts[old_ids])
