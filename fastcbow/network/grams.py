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
        self._codes = np.frombuffer(f"<{'><'.join(cut)}>".encode("utf-32-le", "surrogatepass"), "<u4")
        self._lengths = np.fromiter(map(len, cut), np.int64, len(cut)) + 2

    def keys(self, length: int, id_bits: int) -> np.ndarray:
        """For each n-gram of each word in turn, its hash above the word's id. Sorting them groups the words."""
        keys = np.empty(np.maximum(self._lengths - length + 1, 0).sum(), np.uint64)
        hash_grams(self._codes, self._lengths, length, id_bits, keys)
        return keys


class Groups(NamedTuple):
    """For n-gram g, the words `members[starts[g] : starts[g + 1]]`. The n-grams are in the order of a hash."""

    members: np.ndarray
    starts: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    def sample(self, count: int) -> "Groups":
        return Groups(self.members, self.starts[: count + 1])

    def coherence(self, unit: np.ndarray) -> np.ndarray:
        """The mean cosine among each group's words, given rows of length 1."""

        def of_block(block: slice) -> np.ndarray:
            starts = self.starts[block.start : block.stop + 1]
            members = self.members[starts[0] : starts[-1]]
            sums = np.zeros((len(starts) - 1, unit.shape[1]), np.float32)
            sum_rows(unit, members, starts - starts[0], np.ones(len(members), np.float32), sums)
            return squares(sums)

        sizes = self.sizes.astype(np.float32)
        squared = np.concatenate([sizes[:0], *on_threads(of_block, row_blocks(len(sizes), unit.shape[1]))])
        return (squared - sizes) / (sizes * (sizes - 1))


def shared_grams(words: Sequence[str]) -> list[Groups]:
    """The n-grams that several words have, for each of GRAM_LENGTHS."""
    spellings, id_bits = Spellings(words), len(words).bit_length()

    def of_length(length: int) -> Groups:
        keys = spellings.keys(length, id_bits)
        keys.sort()
        members, starts = np.empty(len(keys), np.uint32), np.empty(len(keys) // 2 + 1, np.int64)
        count = group_words(keys, id_bits, members, starts)
        del keys
        return Groups(members[: starts[count]].copy(), starts[: count + 1].copy())

    return on_threads(of_length, GRAM_LENGTHS, most=2)  # the keys are large
