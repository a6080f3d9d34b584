"""Each worker trains its own copy of the most used rows, so that threads do not fight over cache lines.

A weight matrix holds the shared rows, then for each worker `count` private rows and `count` snapshots
of what those were at the last merge.
"""

from typing import NamedTuple

from numba import int64 as i64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.simd.rows import add_product, copy, dot, new_row, row, subtract
from fastcbow.kernels.simd.scalars import smaller

MERGE_INTERVAL, ALWAYS_MERGED = 2048, 16  # tokens, and rows


class PrivateRows(NamedTuple):
    """Where one worker's copies are."""

    first: int
    size: int


@inline
def own_row(private: PrivateRows, number: int) -> int:
    return i64(number) + (private.first if number < private.size else 0)


@inline
def rows_due(private: PrivateRows, tokens_done: int) -> int:
    """How many rows to merge now: twice as many every second interval, four times every fourth, and so on.

    Words' frequencies fall as 1 / rank, so all rows see about as many updates between their merges.
    """
    if tokens_done == 0:
        return private.size
    return smaller(private.size, ALWAYS_MERGED * ((tokens_done & -tokens_done) // MERGE_INTERVAL))


@inline
def merge(weights: Matrix, private: PrivateRows, rows: int, damping: float) -> bool:
    """Add what the first private rows gained to the shared ones, and copy those back. False if they gained nothing.

    Workers that start from the same row tend to make the same correction, and the plain sum of many
    overshoots. So the part of a gain that other workers have added meanwhile, times `damping`, is left out.
    """
    gained, others, has_gained = new_row(weights), new_row(weights), False
    for number in range(rows):
        shared, mine = row(weights, number), row(weights, private.first + number)
        snapshot = row(mine, private.size)
        subtract(gained, mine, snapshot)
        subtract(others, shared, snapshot)
        squared = dot(gained, gained)
        overlap = damping * dot(gained, others) / squared if squared != 0 else 1.0
        has_gained |= squared != 0
        if overlap < 1:
            add_product(shared, gained, 1 - overlap if overlap > 0 else 1.0)
        copy(mine, shared)
        copy(snapshot, mine)
    return has_gained
