"""Which chunks of the corpus each replica trains, and in what order."""

import math

import numpy as np

from fastcbow.training.position import RunPosition

_BLOCK_TOKENS = 1 << 19  # systems read and map 2 MB at a time
_BLOCKS_PER_SECTION = 16


class Shares:
    """Each replica keeps to one stretch of the corpus, its share.

    It finishes one section of its share before it starts the next, so it needs no more of the corpus in memory.
    A section is blocks from all over the share, to mix topics.
    """

    def __init__(self, position: RunPosition, replicas: int) -> None:
        self.length = math.ceil(len(position.done) / replicas)  # of a share, in chunks
        self._replicas = replicas
        self._block_length = math.ceil(_BLOCK_TOKENS / position.chunk_size)
        self._sections = math.ceil(self.length / (self._block_length * _BLOCKS_PER_SECTION))  # in a share

    def section_of(self, chunks: np.ndarray) -> np.ndarray:
        """Return each chunk's section. Those of all shares are numbered in a row."""
        shares, places = np.divmod(chunks, self.length)
        return shares * self._sections + places // self._block_length % self._sections

    def queues(self, position: RunPosition) -> list[np.ndarray]:
        """Return each replica's chunks for the rest of the epoch, section by section in a random order."""
        random = np.random.default_rng([position.options.seed, position.epoch, self._sections])
        turns = np.concatenate(
            [share * self._sections + random.permutation(self._sections) for share in range(self._replicas)]
        )
        remaining = position.remaining()
        in_turn = remaining[np.argsort(turns[self.section_of(remaining)], kind="stable")]
        sizes = np.bincount(remaining // self.length, minlength=self._replicas)
        return np.split(in_turn, np.cumsum(sizes)[:-1])
