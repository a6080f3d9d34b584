"""Encoding tokens that Python hands over: token lists, integer ids, or a function's results.

Rows of strings are joined and go through the compiled splitter, which is twice as fast as a dict. Other rows are
numbered by a dict, and only an object that is new is checked, spelt and looked up.
"""

import itertools
import numbers
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

import numpy as np

from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, Lexicon
from fastcbow.corpus.sources.protocol import Place, TokenRows
from fastcbow.corpus.sources.records import as_tokens, bad_row, can_be_tokens, is_missing
from fastcbow.corpus.tokenizers import LONGEST_TOKEN

from .numbering import Numbering
from .table import Splitter, StringTable, with_room

_BATCH_BYTES = 1 << 20
_BATCH_TOKENS = 1 << 17
_MAX_NUMBERED = 1 << 20  # the dict is only a cache, and takes far more memory for a token than the table
# The table splits at spaces and line ends. Bytes that UTF-8 never uses stand for those, and for an empty token.
_EMPTY = b"\xfc"
_HIDE = bytes.maketrans(b" \r\n", b"\xfd\xfe\xff")
_HIDE_AND_SPACE = bytes.maketrans(b" \r\n\0", b"\xfd\xfe\xff ")
_SHOW = bytes.maketrans(b"\xfd\xfe\xff", b" \r\n")


class TokenEncoder:
    """Gives ids to tokens in the order of their first appearance, and counts them. 7 and "7" are one token."""

    def __init__(self) -> None:
        self._words = StringTable()
        self._splitter = Splitter(b" ", LONGEST_TOKEN)
        self._counts = np.zeros(FIRST_ID, np.int64)
        self._forget_objects()

    def _forget_objects(self) -> None:
        self._numbering = Numbering()
        self._id_of_number = np.arange(FIRST_ID, dtype=np.uint32)
        self._known_numbers = FIRST_ID

    def compile(self) -> None:
        """Compile the kernels that it needs, or load them."""
        self._look_up(b"")

    def encode(self, batches: Iterable[TokenRows]) -> Generator[np.ndarray, None, None]:
        """Token ids, with a line end after each row. Each array is valid until the next is asked for."""
        for rows, place in batches:
            checked = _CheckedRows(rows, place)
            yield from self._encode_strings(checked)
            yield from self._encode_objects(checked, place)

    def _encode_strings(self, checked: "_CheckedRows") -> Iterator[np.ndarray]:
        """Encode rows until one cannot be joined, which is put back."""
        text = bytearray()
        for row in checked.rows:
            if (line := _joined(row)) is None:
                checked.put_back()
                break
            text += line
            text += b"\n"
            if len(text) >= _BATCH_BYTES:
                yield self._counted(self._look_up(bytes(text)))
                text.clear()
        yield self._counted(self._look_up(bytes(text)))

    def _encode_objects(self, checked: "_CheckedRows", place: Place) -> Iterator[np.ndarray]:
        while True:
            first_row = checked.count
            try:
                row_numbers = self._numbering.encode(checked.rows, _BATCH_TOKENS)
            except TypeError:
                checked.refuse_unhashable()
                raise
            if not len(row_numbers):
                return
            yield self._counted(self._ids_of(row_numbers, place, first_row))

    def ids(self, tokens: list[str], place: Place) -> np.ndarray:
        """Count these tokens in, and return their ids. The array is valid until the next call."""
        if (line := _joined(tokens)) is not None:
            return self._counted(self._look_up(line))
        row_numbers = self._numbering.encode(iter([tokens]))
        return self._counted(self._ids_of(row_numbers, place, first_row=0)[:-1])

    def _counted(self, ids: np.ndarray) -> np.ndarray:
        np.add.at(self._counts, ids, 1)
        return ids

    def _ids_of(self, row_numbers: np.ndarray, place: Place, first_row: int) -> np.ndarray:
        """The token id for each number that the dict gave."""
        known = self._known_numbers

        def place_of_new(index: int) -> str:
            first_use = np.argmax(row_numbers == known + index)
            return place(first_row + int(np.count_nonzero(row_numbers[:first_use] == LINE_END)))

        if new_tokens := self._numbering.tokens_from(known):
            self._known_numbers += len(new_tokens)
            self._id_of_number = with_room(self._id_of_number, self._known_numbers)
            self._id_of_number[known : self._known_numbers] = self._look_up(_spelt(new_tokens, place_of_new))
        ids = self._id_of_number.take(row_numbers)
        if self._known_numbers > _MAX_NUMBERED:
            self._forget_objects()
        return ids

    def add(self, lexicon: Lexicon) -> np.ndarray:
        """Take in the tokens and counts of another corpus, and return the id here for each of its own."""
        hidden = np.frombuffer(_HIDE, np.uint8)[lexicon.words]
        spaced = b" " + np.insert(hidden, lexicon.word_ends[FIRST_ID:], ord(" ")).tobytes()
        own_ids = self._look_up(spaced.replace(b"  ", b" %s " % _EMPTY))
        ids = np.append(np.arange(FIRST_ID, dtype=np.uint32), own_ids)
        np.add.at(self._counts, ids, lexicon.counts)
        return ids

    def _look_up(self, spellings: bytes) -> np.ndarray:
        """The ids of tokens with spaces between them. The array is valid until the next call."""
        self._splitter.look_up(self._words, [spellings])
        self._words.complete(self._splitter)
        self._counts = with_room(self._counts, self._words.size)
        return self._splitter.ids

    def lexicon(self) -> Lexicon:
        """The tokens so far, with their counts."""
        self._counts[LINE_END] = 0
        lines = self._words.lines()
        hidden = Lexicon.of_lines(lines[lines != ord(_EMPTY)], self._counts)
        return hidden._replace(words=np.frombuffer(_SHOW, np.uint8)[hidden.words])


class _CheckedRows:
    """Gives each row as a list, and remembers the latest for a message."""

    def __init__(self, rows: Iterable[object], place: Place) -> None:
        self._place = place
        self._latest: list[Any] = []
        self.count = 0
        self.rows: Iterator[list[Any]] = self._as_lists(rows)

    def _as_lists(self, rows: Iterable[Any]) -> Iterator[list[Any]]:
        for row in rows:
            if type(row) is not list:
                if not can_be_tokens(row):
                    raise bad_row(self._place(self.count), row, "a list of tokens")
                row = as_tokens(row)
            self._latest = row
            self.count += 1
            yield row

    def put_back(self) -> None:
        """Let `rows` give the latest row again."""
        self.count -= 1
        self.rows = itertools.chain(self._as_lists([self._latest]), self.rows)

    def refuse_unhashable(self) -> None:
        """Raise for the first token of the latest row that is neither text nor an integer."""
        for token in self._latest:
            if not isinstance(token, str | numbers.Integral):
                raise _bad_token(self._place(self.count - 1), token) from None


def _joined(tokens: list[Any]) -> bytes | None:
    """The tokens in the form that `_spelt` gives, made at once. None unless all are text, without NUL and not empty."""
    try:
        line = "\0".join(tokens).encode()
    except (TypeError, UnicodeEncodeError):
        return None
    if not all(tokens) or line.count(0) > max(0, len(tokens) - 1):
        return None
    return line.translate(_HIDE_AND_SPACE)


def _spelt(tokens: list[Any], place: Callable[[int], str]) -> bytes:
    """The tokens' UTF-8 with spaces between them, in a form that the splitter keeps whole."""
    spellings = []
    for index, token in enumerate(tokens):
        is_integer = type(token) is not str and isinstance(token, numbers.Integral)
        try:
            spelling = str.encode(str(int(token)) if is_integer else token)
        except (TypeError, UnicodeEncodeError):
            raise _bad_token(place(index), token) from None
        spellings.append(spelling.translate(_HIDE) or _EMPTY)
    return b" ".join(spellings)


def _bad_token(place: str, token: object) -> ValueError:
    if is_missing(token):
        cure = "drop the missing ones"
    elif hasattr(token, "text"):  # as spaCy's and Stanza's
        cure = "pass [token.text for token in row]"
    elif isinstance(token, bytes | str):
        cure = "decode each, with errors='replace' if need be"
    elif isinstance(token, numbers.Real):
        cure = "convert ids with astype(int)"
    elif isinstance(token, Iterable):
        cure = "make each inner list a row of its own, or keep one item of it"
    else:
        cure = "pass [str(token) for token in row]"
    return ValueError(
        f"{place} holds the token {token!r:.80}, of type {type(token).__name__}; tokens must be text or integers, "
        f"so {cure}"
    )
