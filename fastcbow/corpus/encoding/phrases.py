"""Finding phrases, by the score of Mikolov et al. (2013) and gensim's `Phrases`, and joining them in a token file.

All pairs go to buckets in a temporary file, and one bucket at a time is counted. The counts are thus exact, and
the table is small enough for the cache.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, OVERLONG, Lexicon
from fastcbow.corpus.sources.records import row_place
from fastcbow.corpus.tokenization import Pairs, Rereading
from fastcbow.corpus.tokenizers import LONGEST_TOKEN
from fastcbow.kernels.text import pairs as kernels
from fastcbow.options import Reading
from fastcbow.system.progress import Progress, announcing_compiles

from .token_encoder import TokenEncoder
from .token_file import Buckets, read_into, write_all

BLOCK = 1 << 21  # tokens
_PAIRS_IN_A_BUCKET = 1 << 16
_MAX_BUCKETS = 1024  # so that a block's share of each is worth a read
_FIRST_SLOTS = 1 << 16


def join_phrases(
    tokens: BinaryIO, folder: Path, lexicon: Lexicon, read_options: Reading
) -> tuple[Lexicon, tuple[Pairs, ...]]:
    """Rewrite the file. The phrases are found in it, unless it is read like a model's text, which has its own."""
    passes: list[Pairs] = []
    bar = Progress("Phrases", read_options.phrases, read_options.progress)
    with announcing_compiles("the search for phrases", read_options.progress), bar:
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
    words = [word for first, second in pairs for word in (first, second, f"{first}_{second}")]
    larger = TokenEncoder()
    larger.add(lexicon)
    ids = larger.ids(words, row_place)
    slots = np.zeros((4 << len(pairs).bit_length(), 2), np.uint64)
    kernels.insert_pairs(*ids.reshape(-1, 3).T.copy(), slots)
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


def _frequent_pairs(
    buckets: Buckets, hashes: np.ndarray, counts: np.ndarray, token_counts: np.ndarray, min_count: int
) -> Iterator[tuple[np.ndarray, int]]:
    """For each bucket: rows of two ids and a count, and the spellings seen so far. It fills `token_counts`."""
    bucket, spellings, slots = 0, 0, np.zeros((_FIRST_SLOTS, 3), np.uint64)
    while bucket < buckets.count:
        size, used, frequent = 0, np.empty(len(slots) // 2, "u8"), np.empty((len(slots) // 2, 2), "u8")
        for pairs in buckets.read(bucket):
            if (size := kernels.count_pairs(pairs, hashes, counts, slots, used, size)) < 0:
                slots = np.zeros((2 * len(slots), 3), np.uint64)  # and the bucket is counted again
                break
        else:
            more, found = kernels.collect_frequent(slots, used[:size], min_count, token_counts, frequent)
            bucket, spellings, (pairs, totals) = bucket + 1, spellings + more, frequent[:found].astype("i8").T
            yield np.column_stack([pairs >> 32, pairs & 0xFFFFFFFF, totals]), spellings


def find_phrases(tokens: BinaryIO, folder: Path, lexicon: Lexicon, read_options: Reading) -> Pairs:
    def above_threshold(rows: np.ndarray, counts: np.ndarray, spellings: int) -> np.ndarray:
        chance = counts[rows[:, 0]].astype(np.float64) * counts[rows[:, 1]]
        return rows[(rows[:, 2] - min_count) / chance * spellings > threshold]

    min_count, threshold = read_options.phrase_min_count, read_options.phrase_threshold
    distinct, entries = len(lexicon.counts), len(lexicon.counts) + int(lexicon.counts.sum())
    hashes = np.zeros((distinct, 2), np.uint64)
    kernels.hash_tokens(lexicon.words, lexicon.word_ends, hashes)
    with tempfile.TemporaryFile(buffering=0, dir=folder) as file:
        buckets = Buckets(file, folder, min(_MAX_BUCKETS, 1 + entries // _PAIRS_IN_A_BUCKET))
        pairs, numbers = np.empty(BLOCK, np.uint64), np.empty(BLOCK, np.uint16)

        def add(firsts: np.ndarray, seconds: np.ndarray, lowest_first: int) -> None:
            ends = np.zeros(buckets.count + 1, np.int64)
            kernels.distribute(firsts, seconds, lowest_first, hashes, numbers, ends, pairs)
            buckets.add(pairs[: ends[-2]], ends[:-1])

        for start in range(FIRST_ID, distinct, BLOCK):
            singles = np.arange(start, min(start + BLOCK, distinct), dtype=np.uint32)
            add(np.full_like(singles, LINE_END), singles, LINE_END)
        buffer, start = np.empty(BLOCK + 1, np.uint32), 0
        while len(block := read_into(buffer, tokens, start)) > 1:
            add(block[:-1], block[1:], FIRST_ID)
            start += BLOCK

        token_counts, candidates = np.zeros_like(lexicon.counts), list[np.ndarray]()
        for rows, spellings in _frequent_pairs(buckets, hashes, lexicon.counts, token_counts, min_count):
            # Scores need the number of spellings, known only at the end. A hash spreads those evenly over the buckets,
            # so the ones seen give a safe bound, which keeps the list short.
            bound = (3 * spellings // 2 + 1000) * buckets.count // (len(candidates) + 1)
            candidates.append(above_threshold(rows, lexicon.counts, bound))
    rows = above_threshold(np.concatenate(candidates), token_counts, spellings)
    rows = rows[np.diff(lexicon.word_ends, prepend=0)[rows[:, :2]].sum(axis=1) < LONGEST_TOKEN]
    # Each word is spelt once, however many pairs it is in.
    ids, places = np.unique(rows[np.lexsort((rows[:, 1], rows[:, 0])), :2].ravel(), return_inverse=True)
    words = np.array(lexicon.spell(ids), object)[places]
    return tuple(zip(words[::2], words[1::2], strict=True))
