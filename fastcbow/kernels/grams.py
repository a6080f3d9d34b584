"""Passes vectors between words that are spelt alike.

`codes` holds the code points of all words, one after the other, and `lengths` (words,) says how many each has.
"""

import numpy as np

from .compiling import Kernel, inline

DIRECTORY_BITS = 16  # a directory says where the sorted keys with each value of these top bits begin
SHORTEST_INFERRED, LONGEST_INFERRED = 3, 8  # n-grams
_INFERRING_WORDS = 32  # of an n-gram's words, the first so many stand for it


@Kernel
def add_rows(
    target: np.ndarray,
    target_ids: np.ndarray,
    source: np.ndarray,
    source_ids: np.ndarray,
    weights: np.ndarray,
) -> None:
    """target[target_ids[k]] += weights[k] * source[source_ids[k]] for each k. Both matrices are (rows, size)."""
    for k in range(len(weights)):
        total, row, weight = target[target_ids[k]], source[source_ids[k]], np.float32(weights[k])
        for column in range(len(total)):
            total[column] += weight * row[column]


@inline
def _hashed(codes: np.ndarray, first: int, length: int) -> np.uint64:
    mixed = np.uint64(0)
    for at in range(first, first + length):
        mixed = (mixed + np.uint64(codes[at])) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed


@Kernel
def hash_grams(codes: np.ndarray, lengths: np.ndarray, length: int, id_bits: int, keys: np.ndarray) -> None:
    """A key for each run of `length` characters within a word: its hash, above the word's id."""
    start = filled = 0
    for word in range(len(lengths)):
        for first in range(start, start + lengths[word] - length + 1):
            keys[filled] = _hashed(codes, first, length) << np.uint64(id_bits) | np.uint64(word)
            filled += 1
        start += lengths[word]


@inline
def _first_at_least(keys: np.ndarray, directory: np.ndarray, key: np.uint64) -> int:
    page = np.int64(key >> np.uint64(64 - DIRECTORY_BITS))
    low, span = directory[page], directory[page + 1] - directory[page]
    while span:
        half = span // 2
        low += (span - half) * (keys[low + half] < key)  # no branch, as it could not be predicted
        span = half
    return low


@Kernel
def add_spelt_alike(
    codes: np.ndarray,
    lengths: np.ndarray,
    keys: np.ndarray,
    directory: np.ndarray,
    id_bits: int,
    matrix: np.ndarray,
    norms: np.ndarray,
    sums: np.ndarray,
) -> None:
    """For each n-gram of each word, add the mean of the rows that the sorted keys list for it, times n squared.

    Each row of `matrix` (known words, size) is first divided by its norm, and the mean counts one more row,
    of zeros. `sums` is (words, size).
    """
    start, shift = 0, np.uint64(id_bits)
    for word in range(len(lengths)):
        total, end = sums[word], start + lengths[word]
        for first in range(start, end):
            for length in range(SHORTEST_INFERRED, min(LONGEST_INFERRED, end - first) + 1):
                gram = _hashed(codes, first, length) << shift
                low = high = _first_at_least(keys, directory, gram)
                while high < min(len(keys), low + _INFERRING_WORDS) and keys[high] >> shift == gram >> shift:
                    high += 1
                if high == low:
                    break  # nor can a longer one be known
                for at in range(low, high):
                    known = keys[at] - gram
                    weight, row = np.float32(length * length / (high - low + 1)) / norms[known], matrix[known]
                    for column in range(len(total)):
                        total[column] += weight * row[column]
        start += lengths[word]
