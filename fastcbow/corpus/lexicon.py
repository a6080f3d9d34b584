"""Every distinct token of a corpus with its count, in compact arrays."""

from typing import NamedTuple

import numpy as np

# Token ids with a meaning of their own. The kernels and the stored format use the same.
LINE_END = 0
OVERLONG = 1  # a token that was skipped for its length
FIRST_ID = 2
_BLOCK = 1 << 14


class Lexicon(NamedTuple):
    """Tokens in the order of their first appearance. The reserved ids have empty text."""

    words: np.ndarray  # uint8: all tokens' UTF-8, with nothing between
    word_ends: np.ndarray  # int64
    counts: np.ndarray  # int64; line ends are not counted

    @classmethod
    def of_lines(cls, lines: np.ndarray, counts: np.ndarray) -> "Lexicon":
        """Make one from the tokens' bytes, each followed by a newline. `counts` may have room to spare."""
        is_newline = lines == ord("\n")
        newlines = np.flatnonzero(is_newline)
        word_ends = newlines - np.arange(len(newlines))
        return cls(words=lines[~is_newline], word_ends=word_ends, counts=counts[: len(newlines)])

    def picked(self, ids: np.ndarray, counts: np.ndarray) -> "Lexicon":
        """A lexicon of the tokens with these ids, in this order, and with these counts."""
        lengths = np.diff(self.word_ends, prepend=0)[ids]
        pieces = []
        for start in range(0, len(ids), _BLOCK):
            block_lengths = lengths[start : start + _BLOCK]
            old_ends = self.word_ends[ids[start : start + _BLOCK]]
            shifts = np.repeat(old_ends - np.cumsum(block_lengths), block_lengths)  # for each byte
            pieces.append(self.words[shifts + np.arange(len(shifts))])
        return Lexicon(np.concatenate(pieces), np.cumsum(lengths), counts)

    def spell(self, ids: np.ndarray) -> list[str]:
        """The text of each of these token ids."""
        text = self.words.data
        spans = zip(self.word_ends[ids - 1].tolist(), self.word_ends[ids].tolist(), strict=True)
        return [str(text[start:end], "utf-8") for start, end in spans]

    def most_frequent(self, min_count: int, limit: int | None = None) -> np.ndarray:
        """Token ids, most frequent first, ties by first appearance."""
        ids = FIRST_ID + np.flatnonzero(self.counts[FIRST_ID:] >= min_count)
        return ids[np.argsort(-self.counts[ids], kind="stable")][:limit]
