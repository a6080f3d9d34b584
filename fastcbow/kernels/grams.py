"""Character n-grams: finding the words that share one, and passing vectors between those words."""

import numpy as np

from .compiling import Kernel
from .simd import rows
from .simd.matrix import Matrix


@Kernel
def hash_grams(codes: np.ndarray, lengths: np.ndarray, length: int, id_bits: int, keys: np.ndarray) -> None:
    """A key for each run of `length` characters within a word: its hash, above the word's id."""
    start = filled = 0
    for word in range(len(lengths)):
        for first in range(start, start + lengths[word] - length + 1):
            mixed = np.uint64(0)
            for at in range(first, first + length):
                mixed = (mixed + np.uint64(codes[at])) * np.uint64(0x9E3779B97F4A7C15)
                mixed ^= mixed >> np.uint64(29)
            keys[filled] = mixed << np.uint64(id_bits) | np.uint64(word)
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
def sum_rows(
    matrix: np.ndarray, members: np.ndarray, starts: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    """Add each group's rows, times the weights that stand parallel to `members`, to its row of `sums`."""
    for group in range(len(sums)):
        for at in range(starts[group], starts[group + 1]):
            word, weight = members[at], weights[at]
            for column in range(sums.shape[1]):
                sums[group, column] += weight * matrix[word, column]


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
    for group in range(len(gains)):
        total, weight = rows.zeros(source), prior
        for at in range(starts[group], starts[group + 1]):
            total = rows.plus(total, weights[members[at]], rows.load(source, members[at]))
            weight += weights[members[at]]
        share = gains[group] / weight
        for at in range(starts[group], starts[group + 1]):
            rows.store(target, members[at], rows.plus(rows.load(target, members[at]), share, total))
