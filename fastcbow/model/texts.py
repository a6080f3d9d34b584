"""Texts that Python holds, as `Model.embed` takes them: checked, and turned into the model's words."""

import io
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fastcbow.corpus import Vocabulary
from fastcbow.corpus.lexicon import LINE_END
from fastcbow.corpus.sources.iterables import refuse_paths
from fastcbow.corpus.sources.records import as_list, bad_row, can_be_tokens, row_place
from fastcbow.corpus.sources.text import Origin, chunks_of, cut, in_batches
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.corpus.tokenizers import LINE_BREAK, LONGEST_TOKEN
from fastcbow.corpus.vocabulary import Indexed, words_in

TextOrTokens = str | tuple[str, ...]  # unlike lists, tuples cost the garbage collector nothing

# Sizes are in characters.
_BATCH_SIZE = 1 << 24
_WORTH_ENCODING = 1 << 17  # a smaller batch is split in Python
_TEXT_SIZE = 256  # what each text adds: so many take the time of one more call of the tokenizer
_TOKEN_SIZE = 8

_looks_like_a_path = re.compile(r"\w\.\w|\w[/\\]|[/\\]\w").search


def checked_texts(given: Any, field: str | None = None) -> Iterator[TextOrTokens]:
    """Give each row as a string or a tuple of strings. `field` names a table's column of text."""
    for number, row in enumerate(_text_column(given, field or "text")):
        if isinstance(row, str):
            yield row
        elif can_be_tokens(row):
            yield _checked_tokens(tuple(as_list(row)), number)
        elif isinstance(row, os.PathLike):
            raise TypeError(f"{row_place(number)} is a path; pass the file's text, such as path.read_text()")
        else:
            raise bad_row(row_place(number), row, "a string or a list of tokens")


def _text_column(given: Any, field: str) -> Iterable[Any]:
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
    if isinstance(given, np.ndarray) and given.ndim == 2 and given.dtype.kind in "OUT":
        if given.shape[1] == 1:
            return given[:, 0]  # a column, as scikit-learn's imputers hand it on
        if any(len(str(cell).split()) > 1 for cell in given[:1000].flat):
            raise ValueError(
                f"the array has {given.shape[1]} columns, and a row can hold only one text; pass one column, or join "
                "them. If each cell is one token, pass array.tolist()"
            )
    return given.to_pylist() if hasattr(given, "to_pylist") else given


def _checked_tokens(tokens: tuple[Any, ...], row_number: int) -> tuple[str, ...]:
    if set(map(type, tokens)) <= {str}:
        return tokens
    for token in tokens:
        if not isinstance(token, str | int | np.integer):
            raise ValueError(
                f"{row_place(row_number)} holds the token {token!r:.80}, of type {type(token).__name__}; tokens "
                "must be text or integers"
            )
    return tuple(map(str, tokens))


def refuse_file_name(text: str) -> None:
    """Refuse a string that is a file's name, and so was hardly meant as a text. A plain word may be either."""
    if _looks_like_a_path(text) and os.path.exists(text):  # noqa: PTH110 - Path raises for a long text
        raise ValueError(
            f"{text!r} names a file, but a string is embedded as text; pass pathlib.Path({text!r}) for the "
            "file's documents, or format='text' for these words"
        )


def without_file_names(texts: Iterator[TextOrTokens]) -> Iterator[TextOrTokens]:
    """Return the same texts, unless they begin like a list of paths or URLs."""
    head = list(itertools.islice(texts, 2))
    strings = [text for text in head if isinstance(text, str)]
    is_one_word = len(strings) == 1 and not _looks_like_a_path(strings[0])
    has_prose = any(" " in text and not os.path.exists(text) for text in strings)  # noqa: PTH110
    if strings and not is_one_word and not has_prose:
        refuse_paths(strings)
    return itertools.chain(head, texts)


def tokens_of(text: TextOrTokens, tokenization: Tokenization) -> list[str]:
    """Return the tokens that training would make of a text."""
    if not isinstance(text, str):
        return tokenization.joined(text)  # type: ignore[return-value]
    lines = filter(None, LINE_BREAK.split(text.removeprefix("\ufeff")))
    tokens = (str(token) for line in lines for token in tokenization(line))
    return [token for token in tokens if len(token.encode(errors="replace")) <= LONGEST_TOKEN]


def batches_of(texts: Iterable[TextOrTokens]) -> Iterator[list[TextOrTokens]]:
    return in_batches(texts, _size_of, _BATCH_SIZE, _BATCH_SIZE)


def _size_of(text: TextOrTokens) -> int:
    return _TEXT_SIZE + len(text) * (1 if isinstance(text, str) else _TOKEN_SIZE)


def as_words(
    batch: list[TextOrTokens], tokenization: Tokenization, vocabulary: Vocabulary, threads: int
) -> tuple[Indexed, np.ndarray]:
    """Return the texts' tokens and their edges: text k is tokens[edges[k] : edges[k + 1]]."""
    strings = [text.removeprefix("\ufeff") for text in batch if isinstance(text, str)]
    is_large = sum(map(_size_of, strings)) >= _WORTH_ENCODING
    is_plain = tokenization.splits_at_bytes and tokenization.function is None
    if is_large and is_plain and len(strings) == len(batch):
        return _encoded(strings, tokenization, vocabulary, threads)
    if strings or tokenization.phrases:
        batch = [tuple(tokens_of(text, tokenization)) for text in batch]
    words = vocabulary.ids(itertools.chain.from_iterable(batch))
    edges = np.cumsum([0, *map(len, batch)], dtype=np.int64)
    return Indexed(tokens=words, word_of=np.arange(len(vocabulary) + 1, dtype=np.uint32)), edges


def _encoded(
    texts: list[str], tokenization: Tokenization, vocabulary: Vocabulary, threads: int
) -> tuple[Indexed, np.ndarray]:
    """Split the texts by training's own encoder. It keeps each line break, so counting those finds a text's end."""
    from fastcbow.corpus.encoding.phrases import join_phrases  # these load Numba
    from fastcbow.corpus.encoding.text_encoder import TextEncoder

    rules = tokenization.rules
    encoder = TextEncoder(rules, threads, keeps_empty_lines=True)
    chunks = chunks_of(io.BytesIO("\n".join([*texts, ""]).encode(errors="replace")))
    file = io.BytesIO()
    for ids in encoder.encode(cut(chunks, rules.separators, None, Origin())):
        file.write(ids.data)
    read_options = tokenization.reading({"progress": False, "workers": threads})
    lexicon, _ = join_phrases(file, Path(), encoder.lexicon(), read_options)
    tokens = np.frombuffer(file.getbuffer(), np.uint32)
    last_lines = np.cumsum([1 + text.count("\n") + text.count("\r") for text in texts]) - 1
    edges = np.append(0, np.flatnonzero(tokens == LINE_END)[last_lines])
    return Indexed(tokens=tokens, word_of=words_in(vocabulary, lexicon)), edges
