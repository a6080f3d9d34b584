"""From the texts that a user holds to the ids of their words, a batch at a time."""

import io
import itertools
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastcbow.corpus import Vocabulary
from fastcbow.corpus.encoding import encode_into, with_phrases
from fastcbow.corpus.lexicon import FIRST_ID
from fastcbow.corpus.sources.iterables import IterableSource
from fastcbow.corpus.sources.records import bad_row, can_be_tokens, row_place
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.corpus.tokenizers import LINE_BREAK, LONGEST_TOKEN
from fastcbow.corpus.vocabulary import words_in

Text = str | tuple[str, ...]  # unlike lists, these cost the garbage collector nothing

# Sizes are in characters. Each text adds about as many as take the time of one more call of the tokenizer.
_BATCH_SIZE, _WORTH_ENCODING, _TEXT_SIZE, _TOKEN_SIZE = 1 << 24, 1 << 17, 256, 8


class Words(NamedTuple):
    ids: np.ndarray  # uint32: each token's word, or the vocabulary's size for a token outside it
    ends: np.ndarray  # int64: where each text ends


def tokens_of(text: Text, tokenization: Tokenization) -> list[str]:
    """The tokens that training would make of it."""
    if not isinstance(text, str):
        return tokenization.joined(text)  # type: ignore[return-value]
    lines = filter(None, LINE_BREAK.split(text.removeprefix("\ufeff")))
    tokens = (str(token) for line in lines for token in tokenization(line))
    return [token for token in tokens if len(token.encode(errors="replace")) <= LONGEST_TOKEN]


def checked_texts(given: Any, field: str | None = None) -> Iterator[Text]:
    """Each row as a string or a tuple of strings."""
    for number, row in enumerate(_rows(given, field or "text")):
        if isinstance(row, str):
            yield row
        elif can_be_tokens(row):
            tokens = tuple(row.tolist() if hasattr(row, "tolist") else row)
            yield tokens if set(map(type, tokens)) <= {str} else tuple(_spelt(t, number) for t in tokens)
        elif isinstance(row, os.PathLike):
            raise TypeError(f"{row_place(number)} is a path; pass the file's text, such as path.read_text()")
        else:
            raise bad_row(row_place(number), row, "a string or a list of tokens")


def _rows(given: Any, field: str) -> Iterable[Any]:
    columns = getattr(given, "column_names", getattr(given, "columns", None))
    if isinstance(given, Mapping | bytes) or (columns is None and not isinstance(given, Iterable)):
        raise TypeError(
            f"the texts must be an iterable of strings or of token lists, not {type(given).__name__}"
        )
    if columns is not None:  # looping over a table would give these names
        names = list(columns)
        if len(names) != 1 and names.count(field) != 1:
            raise ValueError(
                f"the table needs one column {field!r}, and has {names!r:.200}; pass its column of text"
            )
        given = given[field if field in names else names[0]]
    if isinstance(given, np.ndarray) and given.shape[1:] == (1,) and given.dtype.kind in "OUT":
        return given[:, 0]  # a column, as scikit-learn's imputers hand it on
    return given.to_pylist() if hasattr(given, "to_pylist") else given


def _spelt(token: object, number: int) -> str:
    if not isinstance(token, str | int | np.integer):
        raise ValueError(
            f"{row_place(number)} holds the token {token!r:.80}, of type {type(token).__name__}; tokens must be "
            "text or integers"
        )
    return str(token)


def batches_of(texts: Iterable[Text]) -> Iterator[list[Text]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += _TEXT_SIZE + len(text) * (1 if isinstance(text, str) else _TOKEN_SIZE)
        if size >= _BATCH_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def words_of(batch: list[Text], tokenization: Tokenization, vocabulary: Vocabulary) -> Words:
    strings = [text for text in batch if isinstance(text, str)]
    is_large = sum(map(len, strings)) + _TEXT_SIZE * len(strings) >= _WORTH_ENCODING
    if is_large and tokenization.is_built_in and len(strings) == len(batch):
        return _encoded(strings, tokenization, vocabulary)
    rows = (
        [tuple(tokens_of(text, tokenization)) for text in batch] if strings or tokenization.phrases else batch
    )
    ends = np.cumsum(list(map(len, rows)), dtype=np.int64)
    return Words(vocabulary.ids(itertools.chain.from_iterable(rows)), ends)


def _encoded(texts: list[str], tokenization: Tokenization, vocabulary: Vocabulary) -> Words:
    """By training's own reader. That knows only lines, so a line with a word that no text has stands between them."""
    mark, file = uuid.uuid4().hex, io.BytesIO()
    source = IterableSource([mark, *(line for text in texts for line in (text, mark))])
    how = tokenization.reading({"format": "text", "unit": "line", "errors": "replace", "progress": False})
    lexicon = with_phrases(file, Path(), encode_into(file, Path(), source, how), how).lexicon
    tokens = np.frombuffer(file.getbuffer(), np.uint32)
    return Words(words_in(vocabulary, lexicon)[tokens], np.flatnonzero(tokens == FIRST_ID)[1:])
