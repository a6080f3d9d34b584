"""Encoding tokens that Python hands over: token lists, integer ids, or a function's results.

Each row is joined by spaces and goes through the compiled splitter, which is faster than a dict.
"""

import numbers
from collections.abc import Generator, Iterable, Mapping, Set
from typing import Any

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, Lexicon
from fastcbow.corpus.sources.iterables import bad_row
from fastcbow.corpus.tokenizers import LONGEST_TOKEN

from .table import Splitter, StringTable, with_room

_BATCH_BYTES = 1 << 20
# Bytes that UTF-8 never uses stand for an empty token, and for the separators inside a token.
_EMPTY = b"\xfc"
_HIDE = bytes.maketrans(b" \r\n", b"\xfd\xfe\xff")
_SHOW = bytes.maketrans(b"\xfd\xfe\xff", b" \r\n")


class _Spellings(dict[Any, bytes]):
    """Tokens as bytes that the splitter keeps whole. Only a token that is new costs Python code."""

    def __missing__(self, token: Any) -> bytes:
        text = str(int(token)) if isinstance(token, numbers.Integral) else token
        spelling = str.encode(text).translate(_HIDE) or _EMPTY
        if len(spelling) <= LONGEST_TOKEN:
            self[token] = spelling
        return spelling


class TokenEncoder:
    def __init__(self) -> None:
        self._words, self._splitter = StringTable(), Splitter(b" ", LONGEST_TOKEN)
        self._spellings = _Spellings()
        self._counts = np.zeros(FIRST_ID, np.int64)

    def compile(self) -> None:
        self._look_up(bytearray())

    def encode(self, rows: Iterable[object]) -> Generator[np.ndarray, None, None]:
        """Token ids, in arrays that are valid until the next is asked for."""
        text = bytearray()
        for number, row in enumerate(rows):
            if tokens := row if type(row) is list else _tokens_of(number, row):
                text += _joined_plainly(tokens) or self._joined_with_care(number, tokens)
                text += b"\n"
            if len(text) >= _BATCH_BYTES:
                yield self._look_up(text)
                text.clear()
        yield self._look_up(text)

    def _joined_with_care(self, number: int, tokens: list[Any]) -> bytes:
        remaining = iter(tokens)
        try:
            return b" ".join(map(self._spellings.__getitem__, remaining))
        except (TypeError, UnicodeEncodeError):
            token = tokens[-1 - sum(1 for _ in remaining)]
            raise ValueError(
                f"row {number} (counting from 0) holds the token {token!r:.80}; tokens must be text or integers"
            ) from None

    def _look_up(self, text: bytearray) -> np.ndarray:
        self._splitter.look_up(self._words, bytes(text))
        self._words.complete(self._splitter)
        self._counts = with_room(self._counts, self._words.size)
        np.add.at(self._counts, self._splitter.ids, 1)
        return self._splitter.ids

    def lexicon(self) -> Lexicon:
        self._counts[LINE_END] = 0
        lines = self._words.lines()
        hidden = Lexicon.of_lines(lines[lines != ord(_EMPTY)], self._counts)
        return hidden._replace(words=np.frombuffer(_SHOW, np.uint8)[hidden.words])


def _joined_plainly(tokens: list[Any]) -> bytes | None:
    """None unless splitting would give the same tokens again."""
    if not isinstance(tokens[0], str):
        return None
    try:
        line = " ".join(tokens).encode()
    except (TypeError, UnicodeEncodeError):
        return None
    splits_more = line.count(b" ") >= len(tokens) or b"\n" in line or b"\r" in line
    return line if all(tokens) and not splits_more else None


def _tokens_of(number: int, row: object) -> list[Any]:
    if isinstance(row, str | bytes | Mapping | Set) or not isinstance(row, Iterable):
        raise bad_row(number, row, "a list of tokens")
    return list(row.tolist() if hasattr(row, "tolist") else row)
