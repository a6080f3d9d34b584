"""Writing the rows of word2vec's text and binary formats."""

import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np

from fastcbow.system.threads import map_ahead

_BLOCK_NUMBERS = 1 << 17
_WHITE_SPACE = re.compile(r"[ \t\n\r\v\f]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORTH_COMPILING = 1_000_000  # numbers


def check_encodable(words: Sequence[str]) -> None:
    """Refuse, by name, a word that has no UTF-8 form."""
    if _SURROGATE.search("".join(words)):
        word = next(filter(_SURROGATE.search, words))
        raise ValueError(f"cannot write the token {word!r} as UTF-8; decode its text with errors='replace'")


def check_words(words: Sequence[str], cure: str) -> None:
    """Refuse, by name, a word that would not read back from a word2vec file. `cure` ends the message."""
    check_encodable(words)
    if not all(words) or _WHITE_SPACE.search("".join(words)):
        word = next(word for word in words if not word or _WHITE_SPACE.search(word))
        raise ValueError(
            f"cannot write the token {word!r} to a file in which white space ends a word; {cure}"
        )


def finite_blocks(
    words: Sequence[str], matrix: np.ndarray, block_numbers: int | None = None
) -> Iterator[tuple[Sequence[str], np.ndarray]]:
    """Yield the words and their rows a block at a time. A value that is not finite raises ValueError."""
    step = max(1, (block_numbers or _BLOCK_NUMBERS) // matrix.shape[1])
    for start in range(0, len(words), step):
        rows = matrix[start : start + step]
        if not np.isfinite(rows).all():
            word = words[start + int(np.isfinite(rows).all(axis=1).argmin())]
            raise ValueError(f"cannot write the vector of {word!r}: it holds a value that is not finite")
        yield words[start : start + step], rows


def text_blocks(
    words: Sequence[str], matrix: np.ndarray, separator: str = " ", labelled: bool = True
) -> Iterator[tuple[Sequence[str], memoryview]]:
    """Yield blocks of words with a line of numbers for each. If `labelled`, a line starts with its word."""
    if matrix.size < _WORTH_COMPILING:
        from .number_lines import format_block
    else:
        from fastcbow.kernels.text.formatting import format_block  # loads Numba

    def formatted(block: tuple[Sequence[str], np.ndarray]) -> tuple[Sequence[str], memoryview]:
        labels, rows = block
        return labels, format_block(labels, np.ascontiguousarray(rows, np.float32), separator, labelled).data

    return map_ahead(formatted, finite_blocks(words, matrix))


def write_text_rows(stream: BinaryIO, words: Sequence[str], matrix: np.ndarray) -> None:
    """Write a line for each word, with the shortest decimals that read back to the same bits."""
    if matrix.dtype.itemsize <= 4:
        stream.writelines(text for _, text in text_blocks(words, matrix))
        return
    for labels, rows in finite_blocks(words, matrix):  # gensim's vectors may be float64
        for word, row in zip(labels, rows.tolist(), strict=True):
            stream.write(f"{word} {' '.join(map(repr, row))}\n".encode())


def write_binary_rows(stream: BinaryIO, words: Sequence[str], matrix: np.ndarray, row_end: bytes) -> None:
    """Write each word and its float32s. The original tool ends a row with a newline, and gensim with nothing."""
    for labels, rows in finite_blocks(words, matrix):
        pairs = zip(labels, rows.astype("<f4", copy=False), strict=True)
        stream.write(b"".join([b"%b %b%b" % (word.encode(), row.tobytes(), row_end) for word, row in pairs]))
