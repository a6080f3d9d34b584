"""A number for each word, in a table that stays in cache."""

from typing import Any

import numpy as np

from fastcbow.kernels.simd.scalars import smaller
from fastcbow.kernels.structs import Struct


class WordTable(Struct):
    """Words are numbered from the most frequent, and the table may end early: its last entry serves all rarer ones."""

    entries: np.ndarray
    last: int

    def of(self, word: int) -> Any:
        return self.entries[smaller(word, self.last)]


def word_table(values: np.ndarray) -> WordTable:
    """Make a table of these values, without the repeats of the last one."""
    last = int(np.flatnonzero(values != values[-1]).max(initial=-1)) + 1
    return WordTable(entries=values[: last + 1].copy(), last=last)
