"""Finding the pairs of tokens that are phrases, by the score of Mikolov et al. (2013) and gensim's `Phrases`.

All pairs go to buckets in a temporary file, and one bucket at a time is counted. The counts are thus exact at any
size, and the table that holds them fits the CPU's cache.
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

from .token_file import Buckets, read_into

BLOCK = 1 << 21  # tokens
_PAIRS_IN_A_BUCKET = 1 << 16
_MAX_BUCKETS = 1024  # so that a block's share of each is worth a read
_FIRST_SLOTS = 1 << 16


def find_phrases(tokens: BinaryIO, folder: Path, lexicon: Lexicon, options: Reading) -> Pairs:
    """Return the pairs of a token file whose score is above the threshold. The temporary file lies in `folder`."""
    hashes = np.zeros((len(lexicon.counts), 2), np.uint64)
    kernels.hash_tokens(lexicon.words, lexicon.word_ends, hashes)
    counter = _PairCounter(hashes, lexicon.counts, options.phrase_min_count)
    entries = len(lexicon.counts) + int(lexicon.counts.sum())
    candidates = []
    with tempfile.TemporaryFile(buffering=0, dir=folder) as file:
        buckets = Buckets(file, folder, min(_MAX_BUCKETS, 1 + entries // _PAIRS_IN_A_BUCKET))
        _fill(buckets, tokens, hashes)
        for number in range(buckets.count):
            rows = counter.frequent_pairs(buckets, number)
            # Scores need the number of spellings, known only at the end. A hash spreads those evenly over the buckets,
            # so the ones seen give a safe bound, which keeps the list short.
            most_spellings = (3 * counter.spellings // 2 + 1000) * buckets.count // (number + 1)
            candidates.append(_above_threshold(rows, lexicon.counts, most_spellings, options))
    rows = _above_threshold(np.concatenate(candidates), counter.token_counts, counter.spellings, options)
    return _spelt(rows[:, :2], lexicon)


def _neighbours(tokens: BinaryIO, distinct: int) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    """Give blocks of first ids and second ids, and the lowest first id that counts: single tokens, and then pairs."""
    for start in range(FIRST_ID, distinct, BLOCK):
        singles = np.arange(start, min(start + BLOCK, distinct), dtype=np.uint32)
        yield np.full_like(singles, LINE_END), singles, LINE_END
    buffer = np.empty(BLOCK + 1, np.uint32)
    start = 0
    while len(block := read_into(buffer, tokens, start)) > 1:
        yield block[:-1], block[1:], FIRST_ID
        start += BLOCK


def _fill(buckets: Buckets, tokens: BinaryIO, hashes: np.ndarray) -> None:
    pairs = np.empty(BLOCK, np.uint64)
    numbers = np.empty(BLOCK, np.uint16)
    for firsts, seconds, lowest_first in _neighbours(tokens, len(hashes)):
        ends = np.zeros(buckets.count + 1, np.int64)
        kernels.sort_into_buckets(firsts, seconds, lowest_first, hashes, numbers, ends, pairs)
        ends = ends[:-1]  # the last bucket holds what is no pair
        buckets.add_sorted(pairs[: ends[-1]], ends)


class _PairCounter:
    """Counts one bucket after another, in a table that grows when it must."""

    def __init__(self, hashes: np.ndarray, counts: np.ndarray, min_count: int) -> None:
        self.token_counts = np.zeros_like(counts)  # with those of the pairs that are spelt the same
        self.spellings = 0  # the distinct tokens and pairs so far
        self._hashes = hashes
        self._counts = counts
        self._min_count = min_count
        self._buffer = np.empty(BLOCK, np.uint64)
        self._make_table(_FIRST_SLOTS)

    def _make_table(self, slots: int) -> None:
        self._slots = np.zeros((slots, 3), np.uint64)
        self._used = np.empty(slots // 2, np.uint64)
        self._frequent = np.empty((slots // 2, 3), np.int64)

    def frequent_pairs(self, buckets: Buckets, number: int) -> np.ndarray:
        """Return a row of the first id, the second and the count for each of a bucket's pairs above `min_count`."""
        size = 0
        for pairs in buckets.read_joined(number, self._buffer):
            size = kernels.count_pairs(pairs, self._hashes, self._counts, self._slots, self._used, size)
            if size == kernels.FULL:
                self._make_table(2 * len(self._slots))
                return self.frequent_pairs(buckets, number)
        spellings, rows = kernels.take_counts(
            self._slots, self._used[:size], self._min_count, self.token_counts, self._frequent
        )
        self.spellings += spellings
        return self._frequent[:rows]


def _above_threshold(rows: np.ndarray, counts: np.ndarray, spellings: int, options: Reading) -> np.ndarray:
    firsts, seconds, together = rows.T
    chance = counts[firsts].astype(np.float64) * counts[seconds]
    return rows[(together - options.phrase_min_count) / chance * spellings > options.phrase_threshold]


def _spelt(pairs: np.ndarray, lexicon: Lexicon) -> Pairs:
    """Return the words of these rows of two ids, in the order of the ids, unless they make too long a token."""
    lengths = np.diff(lexicon.word_ends, prepend=0)
    pairs = pairs[lengths[pairs].sum(axis=1) < LONGEST_TOKEN]
    pairs = pairs[np.lexsort((pairs[:, 1], pairs[:, 0]))]
    # Each word is spelt once, however many pairs it is in.
    ids, places = np.unique(pairs.ravel(), return_inverse=True)
    words = np.array(lexicon.spell(ids), object)[places]
    return tuple(zip(words[::2], words[1::2], strict=True))
