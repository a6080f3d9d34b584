"""The character n-grams of "<word>", and which words share them. Importing this loads Numba."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcbow.kernels.grams import group_words, hash_grams, sum_rows

from .blocks import on_threads, row_blocks, squares

GRAM_LENGTHS = (6, 5, 4, 3)
_SPELT_CHARACTERS = 40  # of a longer token, such as a URL, only so many count


class Spellings:
    """Words as one array of code points."""

    def __init__(self, words: Sequence[str]) -> None:
        cut = [word[:_SPELT_CHARACTERS] for word in words]
        self.codes = np.frombuffer(f"<{'><'.join(cut)}>".encode("utf-32-le", "surrogatepass"), "<u4")
        self.lengths = np.fromiter(map(len, cut), np.int64, len(cut)) + 2
        self.id_bits = len(words).bit_length()

    def sorted_keys(self, *gram_lengths: int) -> np.ndarray:
        """For each n-gram of each word, its hash above the word's id. So an n-gram's words stand together."""
        ends = np.cumsum([np.maximum(self.lengths - length + 1, 0).sum() for length in gram_lengths])
        keys = np.empty(ends[-1], np.uint64)
        for length, part in zip(gram_lengths, np.split(keys, ends[:-1]), strict=True):
            hash_grams(self.codes, self.lengths, length, self.id_bits, part)
        keys.sort()
        return keys


class Groups(NamedTuple):
    """For n-gram g, the words `members[starts[g] : starts[g + 1]]`. The n-grams are in the order of a hash."""

    members: np.ndarray
    starts: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts).astype(np.float32)

    def sample(self, count: int) -> "Groups":
        return Groups(self.members, self.starts[: count + 1])

    def coherence(self, unit: np.ndarray) -> np.ndarray:
        """The mean cosine among each group's words, given rows of length 1."""

        def of_block(block: slice) -> np.ndarray:
            sums = np.zeros((block.stop - block.start, unit.shape[1]), np.float32)
            sum_rows(unit, self.members, self.starts[block.start :], sums)
            return squares(sums)

        sizes = self.sizes
        squared = np.concatenate([sizes[:0], *on_threads(of_block, row_blocks(len(sizes), unit.shape[1]))])
        return (squared - sizes) / (sizes * (sizes - 1))


def shared_grams(words: Sequence[str]) -> list[Groups]:
    """The n-grams that several words have, for each of GRAM_LENGTHS."""
    spellings = Spellings(words)

    def of_length(length: int) -> Groups:
        keys = spellings.sorted_keys(length)
        members, starts = np.empty(len(keys), np.uint32), np.empty(len(keys) // 2 + 1, np.int64)
        count = group_words(keys, spellings.id_bits, members, starts)
        del keys
        return Groups(members[: starts[count]].copy(), starts[: count + 1].copy())

    return on_threads(of_length, GRAM_LENGTHS, most=2)  # the keys are large
