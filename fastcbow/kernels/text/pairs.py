"""Pairs of neighbouring tokens: hashing their joined spelling, and joining chosen ones.

A pair is one uint64, the first id above the second. Tokens and ids are uint32.
"""

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.compiling import Kernel

from .splitting import FIRST_ID, LINE_END, mix

_BASE, _UNDERSCORE = 0xD6E8FEB86659FD93, ord("_")


@Kernel
def hash_tokens(words: np.ndarray, word_ends: np.ndarray, hashes: np.ndarray) -> None:
    """`hashes` is uint64 (tokens, 2): a polynomial of "_" and a token's bytes, and the power that appends it."""
    for token in range(FIRST_ID, len(word_ends)):
        value, power = u64(_UNDERSCORE + 1), u64(_BASE)
        for at in range(word_ends[token - 1], word_ends[token]):
            value, power = value * u64(_BASE) + u64(words[at]) + u64(1), power * u64(_BASE)
        hashes[token, 0], hashes[token, 1] = value, power


@Kernel
def hash_pairs(hashes: np.ndarray, pairs: np.ndarray, spellings: np.ndarray) -> None:
    for at in range(len(pairs)):
        first, second = pairs[at] >> u64(32), pairs[at] & u64(0xFFFFFFFF)
        spellings[at] = mix(mix(hashes[first, 0] * hashes[second, 1] + hashes[second, 0]))


@Kernel
def join_pairs(
    tokens: np.ndarray,
    phrases: np.ndarray,
    starts: np.ndarray,
    new_ids: np.ndarray,
    counts: np.ndarray,
    size: int,
) -> tuple[int, int, int]:
    """Join from the left, in place, and give ids anew in order of appearance. The last token is only looked at.

    `phrases` has sorted rows of the first id, the second and their phrase's, and `starts` says where each first id's
    begin. `counts` goes by the new ids. Returns the tokens read and written, and the new ids in use.
    """
    read, written = 0, 0
    while read < len(tokens) - 1:
        token, following = tokens[read], tokens[read + 1]
        row, rows = starts[token], starts[token + 1] - starts[token]
        while rows > 1:
            row, rows = row + rows // 2 * (phrases[row + rows // 2, 1] <= following), rows - rows // 2
        if rows and phrases[row, 1] == following:
            token, read = phrases[row, 2], read + 1
        if new_ids[token] == LINE_END and token != LINE_END:
            new_ids[token], size = size, size + 1
        tokens[written] = new_ids[token]
        counts[new_ids[token]] += 1
        read, written = read + 1, written + 1
    return read, written, size
