"""Joining the lexicons of consecutive shares into that of the whole corpus."""

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, Lexicon
from fastcbow.kernels.text.splitting import PADDING

from .table import Splitter, StringTable, with_room


class JoinedLexicon:
    def __init__(self) -> None:
        self._table = StringTable()
        self._words: list[np.ndarray] = []
        self._lengths = [np.zeros(FIRST_ID, np.int64)]
        self._counts = np.zeros(FIRST_ID, np.int64)

    def add(self, lexicon: Lexicon) -> np.ndarray:
        """Take in the next share's lexicon, and return the joint id for each of its own."""
        ends = lexicon.word_ends[FIRST_ID:]
        lengths, known = np.diff(ends, prepend=0), self._table.size
        # A function's tokens may be empty, which the table's strings may not: each gets one more byte.
        strings, places = Splitter(b"", 0), np.arange(len(ends))
        # The table reserves as many bytes as the text has, so that must include a separator for each string.
        strings.text = np.pad(np.insert(lexicon.words, ends, 1), (0, len(ends) + PADDING))
        strings.misses = np.column_stack([FIRST_ID + places, ends - lengths + places, lengths + 1])
        ids = strings.ids = np.arange(len(lexicon.counts), dtype=np.uint32)
        self._table.complete(strings)

        is_new = ids[FIRST_ID:] >= known
        self._words.append(lexicon.words[np.repeat(is_new, lengths)])
        self._lengths.append(lengths[is_new])
        self._counts = with_room(self._counts, self._table.size)
        self._counts[ids] += lexicon.counts
        return ids

    def lexicon(self) -> Lexicon:
        ends = np.cumsum(np.concatenate(self._lengths))
        return Lexicon(np.concatenate(self._words), ends, self._counts[: len(ends)])
