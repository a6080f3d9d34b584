"""Finding phrases, by the score of Mikolov et al. (2013) and gensim's `Phrases`, and joining them in a token file.

All pairs go to buckets in a temporary file, and one bucket at a time is counted, so the counts are exact. They go by
the joined spelling, as gensim's do: "new_york city", "new york_city" and the token "new_york_city" add up. A pair is
one uint64, the first id above the second, and a single token is the pair (LINE_END, token).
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
from fastcbow.kernels.text.pairs import join_pairs, packed, spelling_hashes, token_hashes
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
    firsts, seconds, phrases = ids[packed(ids[:, 0], ids[:, 1]).argsort()].T
    renumbered, counts = np.zeros(len(lexicon.counts), np.uint32), np.zeros_like(lexicon.counts)
    keys = packed(firsts, seconds)
    sides = np.zeros((2, len(counts)), bool)  # whether an id starts a pair, and whether it ends one
    sides[0, firsts], sides[1, seconds], renumbered[OVERLONG] = True, True, OVERLONG
    buffer, read, written, size = np.empty(BLOCK + 1, np.uint32), 0, 0, FIRST_ID
    while len(block := read_into(buffer, tokens, read)) > 1:
        joined, used = join_pairs(block, keys, phrases, sides)
        new, places = np.unique(
            joined[(renumbered[joined] == LINE_END) & (joined != LINE_END)], return_index=True
        )
        renumbered[new[places.argsort()]], size = np.arange(size, size + len(new)), size + len(new)
        np.add.at(counts, joined, 1)
        tokens.seek(4 * written)
        write_all(tokens, renumbered[joined], folder)
        read, written = read + used, written + len(joined)
    tokens.seek(4 * written)
    write_all(tokens, block, folder)  # the last line end
    tokens.truncate()

    old_ids = np.zeros(size, np.int64)
    old_ids[renumbered] = np.arange(len(renumbered))
    old_ids[LINE_END] = counts[LINE_END] = 0
    return lexicon.picked(old_ids, counts[old_ids])


def _counted(buckets: Buckets, bucket: int, hashes: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, int]:
    """For each distinct pair a row of its two ids and its spelling's count; and the number of spellings."""
    parts = [
        np.unique(pairs, return_counts=True)
        for pairs in chain([np.zeros(0, np.uint64)], buckets.read(bucket))
    ]
    pairs, places = np.unique(np.concatenate([pairs for pairs, _ in parts]), return_inverse=True)
    firsts, seconds = pairs >> np.uint64(32), pairs.astype(np.uint32)
    own = np.bincount(places, np.concatenate([times for _, times in parts]))
    own = np.where(firsts == LINE_END, counts[seconds], own)
    spellings, places = np.unique(spelling_hashes(hashes, firsts, seconds), return_inverse=True)
    return np.column_stack([firsts, seconds, np.bincount(places, own)[places]]).astype(np.int64), len(
        spellings
    )


def find_phrases(tokens: BinaryIO, folder: Path, lexicon: Lexicon, read_options: Reading) -> Pairs:
    def above_threshold(rows: np.ndarray, counts: np.ndarray, spellings: int) -> np.ndarray:
        chance = counts[rows[:, 0]].astype(np.float64) * counts[rows[:, 1]]
        return rows[(rows[:, 2] - min_count) / chance * spellings > threshold]

    min_count, threshold = read_options.phrase_min_count, read_options.phrase_threshold
    distinct, entries = len(lexicon.counts), len(lexicon.counts) + int(lexicon.counts.sum())
    hashes = token_hashes(lexicon.words, lexicon.word_ends)
    with tempfile.TemporaryFile(buffering=0, dir=folder) as file:
        buckets = Buckets(file, folder, min(_MAX_BUCKETS, 1 + entries // _PAIRS_IN_A_BUCKET))

        def add(firsts: np.ndarray, seconds: np.ndarray, lowest_first: int) -> None:
            is_pair = (firsts >= lowest_first) & (seconds >= FIRST_ID)
            firsts, seconds = firsts[is_pair], seconds[is_pair]
            numbers = (spelling_hashes(hashes, firsts, seconds) >> np.uint64(48)).astype(
                np.uint16
            ) % buckets.count
            pairs = packed(firsts, seconds)
            buckets.add(
                pairs[numbers.argsort(kind="stable")], np.bincount(numbers, minlength=buckets.count).cumsum()
            )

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
