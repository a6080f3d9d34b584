"""Finding the pairs of tokens that are phrases, by the score of word2vec's tool and gensim's `Phrases`.

All pairs go to a temporary file in groups, and one group at a time is counted. The counts are thus exact, and
the table is small enough for the cache.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, Lexicon
from fastcbow.corpus.tokenization import Pairs
from fastcbow.corpus.tokenizers import LONGEST_TOKEN
from fastcbow.kernels.text import pairs as kernels
from fastcbow.options import Reading

from .token_file import read_into, write_all

BLOCK = 1 << 21  # tokens
_PAIRS_IN_A_GROUP = 1 << 16
_MOST_GROUPS = 1024  # so that a block's share of each is worth a read
_FIRST_SLOTS = 1 << 16


class _Groups:
    """Pairs in a file: block after block, and in each block group after group."""

    def __init__(self, file: BinaryIO, folder: Path, hashes: np.ndarray, count: int) -> None:
        self._file, self._folder, self._hashes, self.count = file, folder, hashes, count
        self._pairs, self._groups = np.empty(BLOCK, np.uint64), np.empty(BLOCK, np.uint16)
        self._edges: list[np.ndarray] = []

    def add(self, firsts: np.ndarray, seconds: np.ndarray, lowest_first: int) -> None:
        ends = np.zeros(self.count + 1, np.int64)
        kernels.distribute(firsts, seconds, lowest_first, self._hashes, self._groups, ends, self._pairs)
        self._edges.append(self._file.tell() // 8 + np.append(0, ends[:-1]))
        write_all(self._file, self._pairs[: ends[-2]], self._folder)

    def pairs(self, group: int) -> Iterator[np.ndarray]:
        filled = 0
        for edges in self._edges:
            start, stop = edges[group : group + 2].tolist()
            if filled + stop - start > BLOCK:
                yield self._pairs[:filled]
                filled = 0
            filled += len(read_into(self._pairs[filled : filled + stop - start], self._file, start))
        yield self._pairs[:filled]


class _Table:
    def __init__(self, hashes: np.ndarray, counts: np.ndarray) -> None:
        self._hashes, self._counts = hashes, counts
        self.token_counts, self.spellings = np.zeros_like(counts), 0
        self._make_room(_FIRST_SLOTS)

    def _make_room(self, slots: int) -> None:
        self._slots, self._used = np.zeros((slots, 3), np.uint64), np.empty(slots // 2, np.uint64)
        self._frequent = np.empty((slots // 2, 2), np.uint64)

    def frequent(self, groups: _Groups, group: int, min_count: int) -> np.ndarray:
        """A row of the first id, the second and the count, for each of the group's pairs above `min_count`."""
        size = 0
        for pairs in groups.pairs(group):
            if (size := kernels.tally(pairs, self._hashes, self._counts, self._slots, self._used, size)) < 0:
                self._make_room(2 * len(self._slots))
                return self.frequent(groups, group, min_count)
        spellings, found = kernels.harvest(
            self._slots, self._used[:size], min_count, self.token_counts, self._frequent
        )
        self.spellings += spellings
        pairs, counts = self._frequent[:found].astype(np.int64).T
        return np.column_stack([pairs >> 32, pairs & 0xFFFFFFFF, counts])


def _above_threshold(rows: np.ndarray, counts: np.ndarray, spellings: int, how: Reading) -> np.ndarray:
    chance = counts[rows[:, 0]].astype(np.float64) * counts[rows[:, 1]]
    return rows[(rows[:, 2] - how.phrase_min_count) / chance * spellings > how.phrase_threshold]


def find_phrases(tokens: BinaryIO, folder: Path, lexicon: Lexicon, how: Reading) -> Pairs:
    distinct, entries = len(lexicon.counts), len(lexicon.counts) + int(lexicon.counts.sum())
    hashes = np.zeros((distinct, 2), np.uint64)
    kernels.hash_tokens(lexicon.words, lexicon.word_ends, hashes)
    with tempfile.TemporaryFile(buffering=0, dir=folder) as file:
        groups = _Groups(file, folder, hashes, min(_MOST_GROUPS, 1 + entries // _PAIRS_IN_A_GROUP))
        for start in range(FIRST_ID, distinct, BLOCK):
            singles = np.arange(start, min(start + BLOCK, distinct), dtype=np.uint32)
            groups.add(np.full_like(singles, LINE_END), singles, LINE_END)
        buffer, start = np.empty(BLOCK + 1, np.uint32), 0
        while len(block := read_into(buffer, tokens, start)) > 1:
            groups.add(block[:-1], block[1:], FIRST_ID)
            start += BLOCK

        table, candidates = _Table(hashes, lexicon.counts), []
        for group in range(groups.count):
            rows = table.frequent(groups, group, how.phrase_min_count)
            # Scores need the number of spellings, known only at the end. A hash spreads those evenly over the groups,
            # so the ones seen give a safe bound, which keeps the list short.
            most_spellings = (3 * table.spellings // 2 + 1000) * groups.count // (group + 1)
            candidates.append(_above_threshold(rows, lexicon.counts, most_spellings, how))
    rows = np.concatenate(candidates)
    rows = _above_threshold(rows, table.token_counts, table.spellings, how)
    rows = rows[np.diff(lexicon.word_ends, prepend=0)[rows[:, :2]].sum(axis=1) < LONGEST_TOKEN]
    # Each word is spelt once, however many pairs it is in.
    ids, places = np.unique(rows[np.lexsort((rows[:, 1], rows[:, 0])), :2].ravel(), return_inverse=True)
    words = np.array(lexicon.spell(ids), object)[places]
    return tuple(zip(words[::2], words[1::2], strict=True))
