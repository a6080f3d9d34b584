"""Encoding rows of integers that a source hands over as arrays, with no Python object for a token."""

from collections.abc import Generator, Iterable, Sequence
from typing import Any

import numpy as np

from fastcbow.corpus.lexicon import LINE_END
from fastcbow.corpus.sources.protocol import PADDING
from fastcbow.corpus.sources.records import row_place

from .token_encoder import TokenEncoder

_UNSEEN = np.iinfo(np.uint32).max


class NumberEncoder(TokenEncoder):
    """Encodes `NumberedRows`. Only a number that is new is looked up by its name."""

    def encode(self, batches: Iterable[Any]) -> Generator[np.ndarray, None, None]:
        """Token ids, with a line end after each row."""
        known_names = None
        for names, rows in batches:
            if names is not known_names:
                known_names = names
                id_of = np.full(len(names) + 1, _UNSEEN, np.uint32)
                id_of[PADDING] = LINE_END
            numbers = _with_one_padding(rows)
            ids = id_of[numbers]
            if (is_new := ids == _UNSEEN).any():
                new_numbers = _in_order_of_appearance(numbers[is_new])
                id_of[new_numbers] = self._new_ids(names, new_numbers)
                ids = id_of[numbers]
            np.add.at(self._counts, ids, 1)
            yield ids

    def _new_ids(self, names: Sequence[str], numbers: np.ndarray) -> np.ndarray:
        ids = self.ids([names[number] for number in numbers.tolist()], row_place)
        np.subtract.at(self._counts, ids, 1)  # they are counted with the rest of their rows
        return ids


def _with_one_padding(rows: np.ndarray) -> np.ndarray:
    """The rows end to end, each followed by exactly one PADDING."""
    padded = np.column_stack([rows, np.full(len(rows), PADDING, rows.dtype)])
    is_kept = padded != PADDING
    is_kept[:, -1] = True
    return padded[is_kept]


def _in_order_of_appearance(numbers: np.ndarray) -> np.ndarray:
    distinct, first_places = np.unique(numbers, return_index=True)
    return distinct[np.argsort(first_places)]
