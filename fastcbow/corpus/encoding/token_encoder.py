"""Encoding tokens that Python hands over: token lists, integer ids, or a function's results.

Each row is joined by spaces and goes through the compiled splitter, which is faster than a dict.
"""

import numbers
from collections.abc import Generator, Iterable
from typing import Any

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, Lexicon
from fastcbow.corpus.sources.protocol import Place, TokenRows
from fastcbow.corpus.sources.records import as_list, bad_row, can_be_tokens, is_missing
from fastcbow.corpus.tokenizers import LONGEST_TOKEN

from .table import Splitter, StringTable, with_room

_BATCH_BYTES, _SLICE = 1 << 20, 1 << 16  # a long row is joined a slice of tokens at a time
# Bytes that UTF-8 never uses stand for an empty token, and for the separators inside a token.
_EMPTY = b"\xfc"
_HIDE = bytes.maketrans(b" \r\n", b"\xfd\xfe\xff")
_HIDE_AND_SPACE = bytes.maketrans(b" \r\n\0", b"\xfd\xfe\xff ")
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
        self._first_types: set[type] = set()
        self._counts = np.zeros(FIRST_ID, np.int64)

    @property
    def are_integers(self) -> bool:
        return {issubclass(kind, str) for kind in self._first_types} == {False}

    def compile(self) -> None:
        self._look_up(b"")

    def encode(self, batches: Iterable[TokenRows]) -> Generator[np.ndarray, None, None]:
        """Token ids, in arrays that are valid until the next is asked for."""
        text = bytearray()
        for rows, place in batches:
            for number, row in enumerate(rows):
                if type(row) is not list and not can_be_tokens(row):
                    raise bad_row(place(number), row, "a list of tokens")
                if tokens := as_list(row):
                    self._first_types.add(type(tokens[0]))
                    for start in range(0, len(tokens), _SLICE):
                        some = tokens if len(tokens) <= _SLICE else tokens[start : start + _SLICE]
                        text += self._joined(some, place, number)
                        text += b" " if start + _SLICE < len(tokens) else b"\n"
                        if len(text) >= _BATCH_BYTES:
                            yield self._look_up(text)
                            text.clear()
                else:
                    text += b"\n"
        yield self._look_up(text)

    def ids(self, tokens: list[str], place: Place) -> np.ndarray:
        """Count these tokens in. Their ids are valid until the next call."""
        return self._look_up(self._joined(tokens, place, 0) if tokens else b"")

    def _joined(self, tokens: list[Any], place: Place, number: int) -> bytes:
        try:
            line = "\0".join(tokens).encode() if isinstance(tokens[0], str) else b""
            if line and line.count(0) < len(tokens) and line[0] and line[-1] and b"\0\0" not in line:
                return line.translate(_HIDE_AND_SPACE)
        except (TypeError, UnicodeEncodeError):
            pass  # one token at a time shows which it is
        remaining = iter(tokens)
        try:
            return b" ".join(map(self._spellings.__getitem__, remaining))
        except (TypeError, UnicodeEncodeError):
            token = tokens[-1 - sum(1 for _ in remaining)]
            raise ValueError(
                f"{place(number)} holds the token {token!r:.80}, of type "
                f"{type(token).__name__}; tokens must be text or integers, so {_cure(token)}"
            ) from None

    def add(self, lexicon: Lexicon) -> np.ndarray:
        """Take in the tokens and counts of another corpus, and return the id here for each of its own."""
        hidden = np.frombuffer(_HIDE, np.uint8)[lexicon.words]
        spaced = b" " + np.insert(hidden, lexicon.word_ends[FIRST_ID:], ord(" ")).tobytes()
        ids = self._look_up(spaced.replace(b"  ", b" %s " % _EMPTY), lexicon.counts[FIRST_ID:])
        self._counts[:FIRST_ID] += lexicon.counts[:FIRST_ID]
        return np.append(np.arange(FIRST_ID, dtype=np.uint32), ids)

    def _look_up(self, text: bytes | bytearray, counts: np.ndarray | int = 1) -> np.ndarray:
        self._splitter.look_up(self._words, [bytes(text)])
        self._words.complete(self._splitter)
        self._counts = with_room(self._counts, self._words.size)
        np.add.at(self._counts, self._splitter.ids, counts)
        return self._splitter.ids

    def lexicon(self) -> Lexicon:
        self._counts[LINE_END] = 0
        lines = self._words.lines()
        hidden = Lexicon.of_lines(lines[lines != ord(_EMPTY)], self._counts)
        return hidden._replace(words=np.frombuffer(_SHOW, np.uint8)[hidden.words])


def _cure(token: object) -> str:
    cures = {
        "drop the missing ones": is_missing(token),
        "pass [token.text for token in row]": hasattr(token, "text"),  # as spaCy's and Stanza's
        "decode each, with errors='replace' if need be": isinstance(token, bytes | str),
        "convert ids with astype(int)": isinstance(token, numbers.Real),
        "make each inner list a row of its own, or keep one item of it": isinstance(token, Iterable),
    }
    return next((cure for cure, applies in cures.items() if applies), "pass [str(token) for token in row]")
