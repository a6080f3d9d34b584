"""Character n-grams: finding the words that share one, and passing vectors between those words."""

import numpy as np

from .compiling import Kernel, inline
from .simd import rows
from .simd.matrix import Matrix

_AHEAD = 32  # rows are fetched so many places before their use
DIRECTORY_BITS = 16  # a directory says where the sorted keys with each value of these top bits begin
SHORTEST_INFERRED, LONGEST_INFERRED = 3, 8  # n-grams
_INFERRING_WORDS = 32  # of an n-gram's words, the first so many stand for it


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


@Kernel
def group_words(keys: np.ndarray, id_bits: int, members: np.ndarray, starts: np.ndarray) -> int:
    """From sorted keys, list the words of each n-gram that several have. Returns the number of such n-grams."""
    shift = np.uint64(id_bits)
    groups = filled = starts[0] = 0
    for at in range(len(keys)):
        gram = keys[at] >> shift
        if at == 0 or keys[at] != keys[at - 1]:
            members[filled] = keys[at] - (gram << shift)
            filled += 1
        if at == len(keys) - 1 or keys[at + 1] >> shift != gram:
            if filled - starts[groups] > 1:
                groups += 1
                starts[groups] = filled
            filled = starts[groups]
    return groups


@Kernel
def sum_rows(matrix: np.ndarray, members: np.ndarray, starts: np.ndarray, sums: np.ndarray) -> None:
    """Add each group's rows to its row of `sums`."""
    for group in range(len(sums)):
        for at in range(starts[group], starts[group + 1]):
            word = members[at]
            for column in range(sums.shape[1]):
                sums[group, column] += matrix[word, column]


@Kernel
def share_means(
    source: Matrix,
    target: Matrix,
    members: np.ndarray,
    starts: np.ndarray,
    gains: np.ndarray,
    weights: np.ndarray,
    prior: np.float32,
) -> None:
    """Group by group, add the mean of its rows of `source`, times its gain, to its rows of `target`.

    The mean is weighted by word, and counts a row of zeros with the weight `prior`. The two matrices may be one.
    """
    total = rows.new_row(source)
    for group in range(len(gains)):
        rows.clear(total)
        weight = prior
        for at in range(starts[group], starts[group + 1]):
            coming = members[min(at + _AHEAD, len(members) - 1)]
            rows.prefetch(source, coming)
            rows.prefetch(target, coming)
            rows.add_product(total, rows.row(source, members[at]), weights[members[at]])
            weight += weights[members[at]]
        share = gains[group] / weight
        for at in range(starts[group], starts[group + 1]):
            rows.add_product(rows.row(target, members[at]), total, share)


@Kernel
def blend_strip(
    matrix: np.ndarray, first: int, kept: np.ndarray, strip: np.ndarray, taken: np.ndarray
) -> None:
    """From the column `first` on, each row becomes kept * itself + taken * its row of `strip`."""
    for word in range(len(matrix)):
        row, keep, take = matrix[word, first:], kept[word], taken[word]
        for column in range(min(len(row), strip.shape[1])):
            row[column] = keep * row[column] + take * strip[word, column]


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

    Each row is first divided by its norm, and the mean counts one more row, of zeros.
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
