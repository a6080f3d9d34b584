"""Finding phrases, by the score of Mikolov et al. (2013) and gensim's `Phrases`, and joining them in a token file.

All pairs go to buckets in a temporary file, and one bucket at a time is counted, so the counts are exact. They go by
the joined spelling, as gensim's do: "new_york city", "new york_city" and the token "new_york_city" add up. A
single token is the pair (LINE_END, token).
"""

import tempfile
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, OVERLONG, Lexicon
from fastcbow.corpus.sources.records import row_place
from fastcbow.corpus.tokenization import Pairs, Rereading
from fastcbow.corpus.tokenizers import LONGEST_TOKEN
from fastcbow.kernels.text.pairs import hash_pairs, hash_tokens, join_pairs
from fastcbow.options import Reading
from fastcbow.system.progress import Progress

from .token_encoder import TokenEncoder
from .token_file import Buckets, read_into, write_all

BLOCK = 1 << 21  # tokens
_PAIRS_IN_A_BUCKET = 1 << 16
_MAX_BUCKETS = 1024  # so that a block's share of each is worth a read


def join_phrases(
    tokens: BinaryIO, folder: Path, lexicon: Lexicon, read_options: Reading
) -> tuple[Lexicon, tuple[Pairs, ...]]:
    """Rewrite the file. The phrases are found in it, unless it is read like a model's text, which has its own."""
    passes: list[Pairs] = []
    with Progress("Phrases", read_options.phrases, read_options.progress) as bar:
        for number in range(read_options.phrases):
            if isinstance(read_options, Rereading):
                passes.append(read_options.like.phrases[number])
            else:
                passes.append(find_phrases(tokens, folder, lexicon, read_options))
            if passes[-1]:
                lexicon = _join(tokens, folder, lexicon, passes[-1])
            bar.update(number + 1, int(lexicon.counts.sum()), f"{sum(map(len, passes)):,} phrases")
    return lexicon, tuple(passes)


def _join(tokens: BinaryIO, folder: Path, lexicon: Lexicon, pairs: Pairs) -> Lexicon:
    """Ids are given anew, in order of appearance."""
    larger = TokenEncoder()
    larger.add(lexicon)
    words = [word for first, second in pairs for word in (first, second, f"{first}_{second}")]
    ids, lexicon = larger.ids(words, row_place).reshape(-1, 3), larger.lexicon()
    phrases, counts = ids[np.lexsort((ids[:, 1], ids[:, 0]))], np.zeros_like(lexicon.counts)
    starts, new_ids = phrases[:, 0].searchsorted(np.arange(len(counts) + 1)), np.zeros(len(counts), np.uint32)
    new_ids[OVERLONG] = OVERLONG
    buffer, read, written, size = np.empty(BLOCK + 1, np.uint32), 0, 0, FIRST_ID
    while len(block := read_into(buffer, tokens, read)) > 1:
        used, joined, size = join_pairs(block, phrases, starts, new_ids, counts, size)
        tokens.seek(4 * written)
        write_all(tokens, block[:joined], folder)
        read, written = read + used, written + joined
    tokens.seek(4 * written)
    write_all(tokens, block, folder)  # the last line end
    tokens.truncate()

    old_ids = np.zeros(size, np.int64)
    old_ids[new_ids] = np.arange(len(new_ids))
    old_ids[LINE_END] = counts[LINE_END] = 0
    return lexicon.picked(old_ids, counts[:size])


def _spellings(hashes: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    hash_pairs(hashes, pairs, spellings := np.empty_like(pairs))
    return spellings


def _counted(buckets: Buckets, bucket: int, hashes: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, int]:
    """For each distinct pair a row of its two ids and its spelling's count; and the number of spellings."""
    blocks = chain([np.zeros(0, np.uint64)], buckets.read(bucket))
    parts, times = zip(*(np.unique(block, return_counts=True) for block in blocks), strict=True)
    pairs, places = np.unique(np.concatenate(parts), return_inverse=True)
    firsts, seconds = pairs >> np.uint64(32), pairs.astype(np.uint32)
    own = np.where(firsts == LINE_END, counts[seconds], np.bincount(places, np.concatenate(times)))
    spellings, places = np.unique(_spellings(hashes, pairs), return_inverse=True)
    rows = np.column_stack([firsts, seconds, np.bincount(places, own)[places]])
    return rows.astype(np.int64), len(spellings)


def find_phrases(tokens: BinaryIO, folder: Path, lexicon: Lexicon, read_options: Reading) -> Pairs:
    def above_threshold(rows: np.ndarray, counts: np.ndarray, spellings: int) -> np.ndarray:
        chance = counts[rows[:, 0]].astype(np.float64) * counts[rows[:, 1]]
        return rows[(rows[:, 2] - min_count) / chance * spellings > threshold]

    min_count, threshold = read_options.phrase_min_count, read_options.phrase_threshold
    distinct, entries = len(lexicon.counts), len(lexicon.counts) + int(lexicon.counts.sum())
    hash_tokens(lexicon.words, lexicon.word_ends, hashes := np.zeros((distinct, 2), np.uint64))
    with tempfile.TemporaryFile(buffering=0, dir=folder) as file:
        buckets = Buckets(file, folder, min(_MAX_BUCKETS, 1 + entries // _PAIRS_IN_A_BUCKET))

        def add(firsts: np.ndarray, seconds: np.ndarray, lowest_first: int) -> None:
            is_pair = (firsts >= lowest_first) & (seconds >= FIRST_ID)
            pairs = (firsts.astype(np.uint64) << 32 | seconds)[is_pair]
            buckets.add(pairs, (_spellings(hashes, pairs) >> 48).astype(np.uint16) % buckets.count)

        for start in range(FIRST_ID, distinct, BLOCK):
            singles = np.arange(start, min(start + BLOCK, distinct), dtype=np.uint32)
            add(np.full_like(singles, LINE_END), singles, LINE_END)
        buffer, start = np.empty(BLOCK + 1, np.uint32), 0
        while len(block := read_into(buffer, tokens, start)) > 1:
            add(block[:-1], block[1:], FIRST_ID)
            start += BLOCK

        token_counts, candidates, spellings = np.zeros_like(lexicon.counts), [], 0
        for bucket in range(buckets.count):
            rows, more = _counted(buckets, bucket, hashes, lexicon.counts)
            is_single, spellings = rows[:, 0] == LINE_END, spellings + more
            token_counts[rows[is_single, 1]] = rows[is_single, 2]
            rows = rows[~is_single & (rows[:, 2] > min_count)]
            # Scores need the number of spellings, known only at the end. A hash spreads those evenly over the buckets,
            # so the ones seen give a safe bound, which keeps the list short.
            bound = (3 * spellings // 2 + 1000) * buckets.count // (bucket + 1)
            candidates.append(above_threshold(rows, lexicon.counts, bound))
    rows = above_threshold(np.concatenate(candidates), token_counts, spellings)
    rows = rows[np.diff(lexicon.word_ends, prepend=0)[rows[:, :2]].sum(axis=1) < LONGEST_TOKEN]
    # Each word is spelt once, however many pairs it is in.
    ids, places = np.unique(rows[np.lexsort((rows[:, 1], rows[:, 0])), :2].ravel(), return_inverse=True)
    words = np.array(lexicon.spell(ids), object)[places]
    return tuple(zip(words[::2], words[1::2], strict=True))
