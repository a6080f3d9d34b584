"""Giving token ids to Python objects, in the order in which they first appear."""

import array
import collections
import itertools
import math
from collections.abc import Hashable, Iterable, Iterator

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END


class Numbering:
    """Token ids for rows of any hashable objects. Objects that are equal get the same id."""

    def __init__(self) -> None:
        self._ids: dict[Hashable, int] = collections.defaultdict(itertools.count(FIRST_ID).__next__)

    @property
    def tokens(self) -> list[Hashable]:
        """The distinct tokens so far. The first has the id `FIRST_ID`."""
        return list(self._ids)

    def tokens_from(self, first_id: int) -> list[Hashable]:
        """The tokens from this id on, in a time that follows their number."""
        count = FIRST_ID + len(self._ids) - first_id
        return list(itertools.islice(reversed(self._ids), count))[::-1]

    def encode(self, rows: Iterator[Iterable[Hashable]], enough: float = math.inf) -> np.ndarray:
        """Return the ids of the next rows as uint32, with `LINE_END` after each row.

        It takes rows until there are `enough` ids, and returns none once the rows are used up.
        """
        id_of = self._ids.__getitem__
        ids = array.array("I")
        for row in rows:
            ids.fromlist([*map(id_of, row), LINE_END])
            if len(ids) >= enough:
                break
        return np.frombuffer(ids, np.uint32)
