"""Encoding tokens that Python hands over: token lists, integer ids, or a function's results."""

import itertools
import numbers
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np

from .lexicon import FIRST_ID, LINE_END, OVERLONG, Lexicon
from .sources import bad_row
from .tokenizers import LONGEST_TOKEN

_BATCH = 1 << 18
_END_OF_ROW = object()


class _Ids(dict[Any, int]):
    """Each token's id. Only a token that is new costs Python code."""

    def __init__(self) -> None:
        super().__init__({_END_OF_ROW: LINE_END})
        self.words = [""] * FIRST_ID

    def __missing__(self, token: Any) -> int:
        if isinstance(token, numbers.Integral):
            self[token] = self[str(int(token))]
        elif not isinstance(token, str):
            raise TypeError
        elif len(token.encode()) > LONGEST_TOKEN:
            return OVERLONG
        else:
            self[token] = len(self.words)
            self.words.append(str(token))
        return self[token]


class TokenEncoder:
    def __init__(self) -> None:
        self._ids = _Ids()
        self._counts = np.zeros(FIRST_ID, np.int64)

    def encode(self, rows: Iterable[Any]) -> Iterator[np.ndarray]:
        # Tokens are copied out at once, because a generator may reuse its list.
        batch: list[Any] = []
        first_row = 0
        for number, row in enumerate(rows):
            batch += row if type(row) is list else _tokens_of(number, row)
            batch.append(_END_OF_ROW)
            if len(batch) >= _BATCH:
                yield self._encode_batch(batch, first_row)
                batch, first_row = [], number + 1
        yield self._encode_batch(batch, first_row)

    def _encode_batch(self, batch: list[Any], first_row: int) -> np.ndarray:
        remaining = iter(batch)
        try:
            ids = np.fromiter(map(self._ids.__getitem__, remaining), np.uint32, len(batch))
        except (TypeError, UnicodeEncodeError):
            place = len(batch) - sum(1 for _ in remaining) - 1
            row = first_row + sum(token is _END_OF_ROW for token in itertools.islice(batch, place))
            raise ValueError(
                f"row {row} (counting from 0) holds the token {batch[place]!r:.80}; tokens must be text or integers"
            ) from None
        if len(self._counts) < len(self._ids.words):
            self._counts = np.pad(self._counts, (0, len(self._ids.words)))
        np.add.at(self._counts, ids, 1)
        repeated_line_end = np.zeros(len(ids), bool)
        repeated_line_end[1:] = (ids[1:] | ids[:-1]) == LINE_END
        return ids[~repeated_line_end]

    def lexicon(self) -> Lexicon:
        self._counts[LINE_END] = 0
        return Lexicon.of(self._ids.words, self._counts[: len(self._ids.words)])


def _tokens_of(number: int, row: Any) -> Iterable[Any]:
    if isinstance(row, str | bytes | Mapping | Set) or not isinstance(row, Iterable):
        raise bad_row(number, row, "a list of tokens")
    return row.tolist() if hasattr(row, "tolist") else row
