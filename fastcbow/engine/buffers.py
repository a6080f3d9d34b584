"""Working space for one worker."""

import numpy as np

from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.training.chunk import GROUP, LONGEST_RUN, Examples, Slots
from fastcbow.kernels.training.weighted_windows import BLOCK

_MARGIN = 64  # elements


def buffer(length: int, dtype: type[np.generic]) -> np.ndarray:
    """Return zeros that share no cache line with other threads' data, and reach a little beyond `length`."""
    return np.zeros(length + 3 * _MARGIN, dtype)[_MARGIN:-_MARGIN]


def new_examples(chunk_size: int, window: tuple[int, int]) -> Examples:
    """Make room for the examples of one chunk."""
    places = chunk_size + sum(window) + 2 * LONGEST_RUN  # prefetching looks ahead
    return Examples(
        words=buffer(places, np.uint32),
        rows=buffer(places, np.uint32),
        rates=buffer(places, np.float32),
        line_stops=buffer(chunk_size, np.int32),
        starts=buffer(chunk_size, np.int32),
        centres=buffer(chunk_size, np.int32),
        stops=buffer(chunk_size, np.int32),
        line_ends=buffer(chunk_size, np.int32),
        divisors=buffer(chunk_size, np.float32),
        shares=buffer(chunk_size, np.float32),
    )


def new_slots(chunk_size: int, vector_size: int) -> Slots:
    """Make room for the slots of one chunk."""
    return Slots(
        targets=buffer(chunk_size, np.int32),
        scales=buffer(chunk_size, np.float32),
        hidden_rows=buffer(chunk_size, np.int32),
        upcoming=buffer(chunk_size, np.uint32),
        hidden=Matrix(GROUP * LONGEST_RUN + BLOCK, vector_size),
    )
