"""Finding phrases, by the score of Mikolov et al. (2013) and gensim's `Phrases`, and joining them in a token file.

All pairs go to buckets in a temporary file, and one bucket at a time is counted. The counts are thus exact, and
the table is small enough for the cache.
"""

import tempfile
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, OVERLONG, Lexicon
from fastcbow.corpus.tokenization import Pairs, Rereading
from fastcbow.corpus.tokenizers import LONGEST_TOKEN
from fastcbow.kernels.text import pairs as kernels
from fastcbow.options import Reading
from fastcbow.system.progress import Progress, announcing_compiles

from .table import JoinedLexicon
from .token_file import Buckets, read_into, write_all

BLOCK = 1 << 21  # tokens
_PAIRS_IN_A_BUCKET = 1 << 16
_MOST_BUCKETS = 1024  # so that a block's share of each is worth a read
_FIRST_SLOTS = 1 << 16


def join_phrases(
    tokens: BinaryIO, folder: Path, lexicon: Lexicon, read_options: Reading
) -> tuple[Lexicon, tuple[Pairs, ...]]:
    """Rewrite the file. The phrases are found in it, unless it is read like a model's text, which has its own."""
    passes: list[Pairs] = []
    with (
        announcing_compiles("the search for phrases", read_options.progress),
        Progress("Phrases", read_options.phrases, read_options.progress) as bar,
    ):
        for number in range(read_options.phrases):
            if isinstance(read_options, Rereading):
                passes.append(read_options.like.phrases[number])
            else:
                passes.append(find_phrases(tokens, folder, lexicon, read_options))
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
    buffer, read, written, size = np.empty(BLOCK + 1, np.uint32), 0, 0, FIRST_ID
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


class _PairCounter:
    def __init__(self, hashes: np.ndarray, counts: np.ndarray) -> None:
        self._hashes, self._counts = hashes, counts
        self.token_counts, self.spellings = np.zeros_like(counts), 0
        self._make_room(_FIRST_SLOTS)

    def _make_room(self, slots: int) -> None:
        self._slots, self._used = np.zeros((slots, 3), np.uint64), np.empty(slots // 2, np.uint64)
        self._frequent = np.empty((slots // 2, 2), np.uint64)

    def frequent(self, buckets: Buckets, bucket: int, min_count: int) -> np.ndarray:
        """A row of the first id, the second and the count, for each of the bucket's pairs above `min_count`."""
        size = 0
        for pairs in buckets.read(bucket, BLOCK):
            if (size := kernels.tally(pairs, self._hashes, self._counts, self._slots, self._used, size)) < 0:
                self._make_room(2 * len(self._slots))
                return self.frequent(buckets, bucket, min_count)
        spellings, found = kernels.harvest(
            self._slots, self._used[:size], min_count, self.token_counts, self._frequent
        )
        self.spellings += spellings
        pairs, counts = self._frequent[:found].astype(np.int64).T
        return np.column_stack([pairs >> 32, pairs & 0xFFFFFFFF, counts])


def _above_threshold(
    rows: np.ndarray, counts: np.ndarray, spellings: int, read_options: Reading
) -> np.ndarray:
    chance = counts[rows[:, 0]].astype(np.float64) * counts[rows[:, 1]]
    return rows[
        (rows[:, 2] - read_options.phrase_min_count) / chance * spellings > read_options.phrase_threshold
    ]


def find_phrases(tokens: BinaryIO, folder: Path, lexicon: Lexicon, read_options: Reading) -> Pairs:
    distinct, entries = len(lexicon.counts), len(lexicon.counts) + int(lexicon.counts.sum())
    hashes = np.zeros((distinct, 2), np.uint64)
    kernels.hash_tokens(lexicon.words, lexicon.word_ends, hashes)
    with tempfile.TemporaryFile(buffering=0, dir=folder) as file:
        buckets, count = Buckets(file, folder), min(_MOST_BUCKETS, 1 + entries // _PAIRS_IN_A_BUCKET)
        pairs, numbers = np.empty(BLOCK, np.uint64), np.empty(BLOCK, np.uint16)

        def add(firsts: np.ndarray, seconds: np.ndarray, lowest_first: int) -> None:
            ends = np.zeros(count + 1, np.int64)
            kernels.distribute(firsts, seconds, lowest_first, hashes, numbers, ends, pairs)
            buckets.add(pairs[: ends[-2]], ends[:-1])

        for start in range(FIRST_ID, distinct, BLOCK):
            singles = np.arange(start, min(start + BLOCK, distinct), dtype=np.uint32)
            add(np.full_like(singles, LINE_END), singles, LINE_END)
        buffer, start = np.empty(BLOCK + 1, np.uint32), 0
        while len(block := read_into(buffer, tokens, start)) > 1:
            add(block[:-1], block[1:], FIRST_ID)
            start += BLOCK

        table, candidates = _PairCounter(hashes, lexicon.counts), []
        for bucket in range(count):
            rows = table.frequent(buckets, bucket, read_options.phrase_min_count)
            # Scores need the number of spellings, known only at the end. A hash spreads those evenly over the buckets,
            # so the ones seen give a safe bound, which keeps the list short.
            most_spellings = (3 * table.spellings // 2 + 1000) * count // (bucket + 1)
            candidates.append(_above_threshold(rows, lexicon.counts, most_spellings, read_options))
    rows = np.concatenate(candidates)
    rows = _above_threshold(rows, table.token_counts, table.spellings, read_options)
    rows = rows[np.diff(lexicon.word_ends, prepend=0)[rows[:, :2]].sum(axis=1) < LONGEST_TOKEN]
    # Each word is spelt once, however many pairs it is in.
    ids, places = np.unique(rows[np.lexsort((rows[:, 1], rows[:, 0])), :2].ravel(), return_inverse=True)
    words = np.array(lexicon.spell(ids), object)[places]
    return tuple(zip(words[::2], words[1::2], strict=True))
