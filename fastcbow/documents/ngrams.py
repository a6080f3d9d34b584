"""Which words share which character n-grams, so that "infect" and "infection" start with related rows."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from fastcbow.network.spelling import code_points

_LENGTHS = (4, 5, 6)
_SPELT_WORDS = 100_000  # the most frequent ones, which bounds the memory
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_has_digit = re.compile(r"\d").search


def shared_ngrams(words: Sequence[str]) -> csr_array:
    """Return a matrix of ones, with a row for each word and a column for each n-gram that several words have.

    A word with a digit has none: numbers and ids that look alike need not mean alike.
    """
    codes, lengths = code_points(["" if _has_digit(word) else word for word in words[:_SPELT_WORDS]])
    owners = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    all_hashes = []
    all_owners = []
    hashes = np.zeros(len(codes), np.uint64)  # of the n characters from each place on
    for n in range(1, max(_LENGTHS) + 1):
        last_codes = codes[n - 1 :]
        hashes = (hashes[: len(last_codes)] + last_codes) * _MULTIPLIER
        if n in _LENGTHS:
            starts = np.flatnonzero(owners[: len(hashes)] == owners[n - 1 :])  # of those within one word
            all_hashes.append(hashes[starts])
            all_owners.append(owners[starts])
    distinct, columns = np.unique(np.concatenate(all_hashes), return_inverse=True)
    places = (np.concatenate(all_owners), columns)
    matrix = csr_array((np.ones(len(columns), np.float32), places), shape=(len(words), len(distinct)))
    matrix.data[:] = 1  # a word may have an n-gram twice
    return matrix[:, np.flatnonzero(matrix.sum(axis=0) > 1)]
