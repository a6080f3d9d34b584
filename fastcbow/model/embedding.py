"""A vector for each text: its words' directions, weighted by smooth inverse frequency (Arora et al. 2017)."""

import io
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fastcbow.corpus import Vocabulary
from fastcbow.corpus.lexicon import LINE_END
from fastcbow.corpus.sources.records import as_list, bad_row, can_be_tokens, row_place
from fastcbow.corpus.sources.text import Origin, chunks_of, cut, in_batches
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.corpus.tokenizers import LINE_BREAK, LONGEST_TOKEN
from fastcbow.corpus.vocabulary import words_in
from fastcbow.vectors import Vectors
from fastcbow.vectors.geometry import unit

TextOrTokens = str | tuple[str, ...]  # unlike lists, tuples cost the garbage collector nothing

HALVING_SHARE = 1e-3  # a word with this share of the corpus gets weight 0.5
# Sizes are in characters. Each text adds about as many as take the time of one more call of the tokenizer.
_BATCH_SIZE, _WORTH_ENCODING, _TEXT_SIZE, _TOKEN_SIZE = 1 << 24, 1 << 17, 256, 8


def embed_texts(
    texts: Iterable[TextOrTokens], tokenization: Tokenization, vocabulary: Vocabulary, vectors: Vectors
) -> np.ndarray:
    result = bytearray()  # it grows in place, where joining blocks would need twice the memory
    for batch in in_batches(texts, _size_of, _BATCH_SIZE, _BATCH_SIZE):
        result += unit(_weighted_sums(*_word_ids(batch, tokenization, vocabulary), vocabulary, vectors)).data
    matrix = np.frombuffer(result, np.float32).reshape(-1, vectors.vector_size)
    if len(empty := np.flatnonzero(~matrix.any(axis=1))):
        warnings.warn(
            f"{len(empty):,} of {len(matrix):,} text(s) have no word that the model knows, and get zeros (the first "
            f"is row {empty[0]}); model.tokenize shows a text's tokens, and a lower min_count keeps more words",
            stacklevel=3,
        )
    return matrix


def _weighted_sums(ids: np.ndarray, ends: np.ndarray, vocabulary: Vocabulary, vectors: Vectors) -> np.ndarray:
    """Only the words that occur are scaled, so that one short text takes little time."""
    from fastcbow.kernels.sums import add_rows  # loads Numba

    occurs = np.zeros(len(vocabulary) + 1, bool)
    occurs[ids] = True
    known = np.flatnonzero(occurs[:-1])
    weights = HALVING_SHARE / (HALVING_SHARE + vocabulary.counts[known] / vocabulary.counts.sum())
    table = np.zeros((1 + len(known), vectors.vector_size), np.float32)  # row 0 is for all other tokens
    table[1:] = unit(vectors[[vocabulary.words[word] for word in known.tolist()]])
    table[1:] *= weights[:, None]
    row_of = np.zeros(len(occurs), np.uint32)
    row_of[known] = np.arange(1, len(table))
    sums = np.zeros((len(ends), vectors.vector_size))  # float32 would lose a long text's last words
    texts = np.repeat(np.arange(len(ends), dtype=np.uint32), np.diff(ends, prepend=0))
    add_rows(sums, texts, table, row_of[ids], np.ones(len(texts), np.float32))
    return sums.astype(np.float32)


def tokens_of(text: TextOrTokens, tokenization: Tokenization) -> list[str]:
    """The tokens that training would make of it."""
    if not isinstance(text, str):
        return tokenization.joined(text)  # type: ignore[return-value]
    lines = filter(None, LINE_BREAK.split(text.removeprefix("\ufeff")))
    tokens = (str(token) for line in lines for token in tokenization(line))
    return [token for token in tokens if len(token.encode(errors="replace")) <= LONGEST_TOKEN]


def checked_texts(given: Any, field: str | None = None) -> Iterator[TextOrTokens]:
    """Each row as a string or a tuple of strings."""
    for number, row in enumerate(_text_column(given, field or "text")):
        if isinstance(row, str):
            yield row
        elif can_be_tokens(row):
            tokens = tuple(as_list(row))
            yield tokens if set(map(type, tokens)) <= {str} else tuple(_token_text(t, number) for t in tokens)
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


def _token_text(token: object, number: int) -> str:
    if not isinstance(token, str | int | np.integer):
        raise ValueError(
            f"{row_place(number)} holds the token {token!r:.80}, of type {type(token).__name__}; tokens must be "
            "text or integers"
        )
    return str(token)


def _size_of(text: TextOrTokens) -> int:
    return _TEXT_SIZE + len(text) * (1 if isinstance(text, str) else _TOKEN_SIZE)


def _word_ids(
    batch: list[TextOrTokens], tokenization: Tokenization, vocabulary: Vocabulary
) -> tuple[np.ndarray, np.ndarray]:
    """Each token's word, or the vocabulary's size for a token outside it; and where each text ends."""
    strings = [text.removeprefix("\ufeff") for text in batch if isinstance(text, str)]
    is_large = sum(map(len, strings)) + _TEXT_SIZE * len(strings) >= _WORTH_ENCODING
    if is_large and not callable(tokenization.option) and len(strings) == len(batch):
        return _word_ids_by_encoder(strings, tokenization, vocabulary)
    if strings or tokenization.phrases:
        batch = [tuple(tokens_of(text, tokenization)) for text in batch]
    ends = np.cumsum(list(map(len, batch)), dtype=np.int64)
    return vocabulary.ids(itertools.chain.from_iterable(batch)), ends


def _word_ids_by_encoder(
    texts: list[str], tokenization: Tokenization, vocabulary: Vocabulary
) -> tuple[np.ndarray, np.ndarray]:
    """By training's own encoder, which gives a line end for each line break. Counting those finds a text's end."""
    from fastcbow.corpus.encoding.phrases import join_phrases  # these load Numba
    from fastcbow.corpus.encoding.text_encoder import TextEncoder

    read_options, rules, file = tokenization.reading({"progress": False}), tokenization.rules, io.BytesIO()
    encoder = TextEncoder(rules, read_options.threads, keeps_empty_lines=True)
    chunks = chunks_of(io.BytesIO("\n".join([*texts, ""]).encode(errors="replace")))
    file.writelines(ids.data for ids in encoder.encode(cut(chunks, rules.separators, None, Origin())))
    lexicon, _ = join_phrases(file, Path(), encoder.lexicon(), read_options)
    tokens = np.frombuffer(file.getbuffer(), np.uint32)
    last_lines = np.cumsum([1 + text.count("\n") + text.count("\r") for text in texts]) - 1
    return words_in(vocabulary, lexicon)[tokens], np.flatnonzero(tokens == LINE_END)[last_lines]
