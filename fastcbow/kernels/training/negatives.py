"""Drawing negative samples. A chunk draws one pool of them, which its examples reuse while it is in cache."""

import numpy as np
from numba import int64 as i64
from numba import uint64 as u64

from fastcbow.kernels.randomness import below, random_bits
from fastcbow.kernels.simd.scalars import choose, larger, smaller
from fastcbow.kernels.structs import Struct

from .private_rows import PrivateRows
from .word_table import WordTable

_SMALLEST_POOL = 16  # sets; neighbouring examples that shared their negatives would give worse vectors
# A row of `noise` has a run's first word and length, the same for its alias, and a threshold.
_NOISE_COLUMNS = 5
_ALIAS = 2
_THRESHOLD = 4


class Negatives(Struct):
    """One worker's pool of sets of negatives."""

    noise: np.ndarray  # uint32 (runs, 5): Walker's alias table over runs of equally likely words
    runs: int
    per_example: int  # the negatives in a set
    word_rates: WordTable  # float32: how fast each word's row of W' learns
    # For each negative of each set:
    rows: np.ndarray  # uint32
    rates: np.ndarray  # float32

    def draw(self, w_out: PrivateRows, users: int, slots: int, reuse: int, seed: np.uint64) -> int:
        """Draw sets for so many examples or groups, which fill so many slots. Return the number of sets."""
        sets = smaller(users, larger(_SMALLEST_POOL, (slots + reuse - 1) // reuse))
        for k in range(sets * self.per_example):
            bits = random_bits(seed + u64(k + 1))
            scaled = (bits >> u64(32)) * u64(self.runs)
            entry = i64(scaled >> u64(32)) * _NOISE_COLUMNS
            takes_alias = scaled & u64(0xFFFFFFFF) >= self.noise[entry + _THRESHOLD]
            run = choose(takes_alias, entry + _ALIAS, entry)
            self.rows[k] = self.noise[run] + below(bits, self.noise[run + 1])
        for k in range(
            sets * self.per_example
        ):  # a loop this short has many of the table's lines under way at once
            word = self.rows[k]
            self.rates[k] = self.word_rates.of(word)
            self.rows[k] = w_out.row_of(word)
        return sets
