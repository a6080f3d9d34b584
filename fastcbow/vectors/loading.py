"""Opening a vector file: telling its format and layout from its first lines."""

import codecs
import contextlib
import functools
import itertools
import operator
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fastcbow.network.stored import stored_vectors
from fastcbow.system.files import (
    PathLike,
    compression_suffix,
    format_suffix,
    is_stream,
    is_url,
    reading,
    shown,
)
from fastcbow.system.filetypes import SAFETENSORS, refuse_foreign
from fastcbow.system.storage import Stored

from .rows import BLOCK_BYTES, MAX_ROW_BYTES, NUMBER, RowReader

Contents = tuple[list[str], np.ndarray, np.ndarray | None]

_SAMPLE_LINES = 32
_HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*(?:\n|\Z)")
_CONTROL = re.compile(rb"[\x00-\x08]")


def _file_bytes(path: PathLike) -> int | None:
    """The size of the contents, where it is known without reading them."""
    file = os.path.expanduser(path)  # noqa: PTH111 (a Path would turn "./-" into "-")
    return None if is_url(path) or is_stream(file) or compression_suffix(path) else Path(file).stat().st_size


def _as_rows(lines: list[bytes], word_end: bytes) -> list[list[bytes]]:
    """The fields of the lines that are a word and numbers, if this byte ends a word."""
    rows = ([word, *numbers.split()] for word, _, numbers in (line.partition(word_end) for line in lines))
    return [row for row in rows if len(row) > 1 and all(map(NUMBER.fullmatch, row[1:4]))]


def _layout(lines: list[bytes]) -> tuple[int, bytes]:
    """The commonest vector size, and what ends a word: a space, or a tab, before which words may hold spaces."""
    seen = Counter((len(row) - 1, end) for end in (b" ", b"\t") for row in _as_rows(lines, end))
    return max(seen, key=lambda layout: (seen[layout], layout), default=(0, b" "))


def _check_headerless(name: str, lines: list[bytes], size: int, word_end: bytes) -> None:
    """Refuse the other kinds of file that resemble GloVe's."""
    rows = _as_rows(lines, word_end)
    if 2 * len(rows) < len(lines) and not _as_rows(lines[:1], word_end):
        raise ValueError(
            f"{name} is not a vector file, whose lines are a word and its numbers (like -0.25) with spaces or "
            f"tabs between them; it begins with {lines[0][:60].decode(errors='replace')!r}"
        )
    words, firsts = [row[0] for row in rows], [row[1] for row in rows]
    if size == 1 and (word_end == b"\t" or not any(b"." in first for first in firsts)):
        kind = "a vocabulary, with a count or a score for each word"
    elif all(map(NUMBER.fullmatch, words)) and 2 * sum(b"." in word for word in words) >= len(words):
        kind = "a matrix without words; use Vectors(words, numpy.loadtxt(path))"
    elif all(map(bytes.isdigit, words + firsts)) and len(set(words)) < len(words):
        kind = "a table of ids"
    else:
        return
    raise ValueError(
        f"{name} is not a vector file, but {kind}. If it does hold vectors, add a first line with the number of "
        "words and the vector size"
    )


def _read_binary(path: PathLike, head: bytes, blocks: Iterator[bytes], limit: int | None) -> RowReader:
    name, header = shown(path), _HEADER.match(head)
    body = head[header.end() :] if header else head
    if header is None and _CONTROL.search(body[:1000]):
        raise ValueError(
            f"{name} is not a vector file: it is neither text nor word2vec's binary, which begins with the "
            "number of words and the vector size; have the tool that made it write text"
        )
    # Text can have just the length of binary rows, and would then read as nonsense without an error.
    size, _ = (0, 0) if _CONTROL.search(body[:1000]) else _layout(body.lstrip().split(b"\n", 1)[:1])
    if header is None or size == int(header[2]):
        found = "has no word2vec header" if header is None else "holds text"
        raise ValueError(f"{name} was opened as binary, but {found}; for text, pass binary=False (--text)")
    rows = RowReader(name, int(header[2]), int(header[1]), limit)
    rows.reserve(_file_bytes(path), 4)
    rows.read_binary(itertools.chain([body], blocks))
    return rows


def _read_text(path: PathLike, head: bytes, blocks: Iterator[bytes], limit: int | None) -> RowReader:
    if b"\n" not in head and b"\r" in head:
        head, blocks = head.replace(b"\r", b"\n"), (block.replace(b"\r", b"\n") for block in blocks)
    while b"\n" not in head.lstrip() and len(head) < MAX_ROW_BYTES and (block := next(blocks, b"")):
        head += block
    header = _HEADER.match(head)
    start = header.end() if header else 0
    lines = [line for line in head[start:].split(b"\n") if line.strip()]
    lines = (lines if head.endswith(b"\n") else lines[:-1] or lines)[:_SAMPLE_LINES]
    size, word_end = _layout(lines)
    if header:
        rows = RowReader(shown(path), int(header[2]), int(header[1]), limit)
        rows.reserve(_file_bytes(path), 2)
    else:
        _check_headerless(shown(path), lines, size, word_end)
        rows = RowReader(shown(path), size, None, limit)
    rows.read_text(itertools.chain([head[start:]], blocks), 1 + head.count(b"\n", 0, start), word_end)
    return rows


def _read_model(path: PathLike, limit: int | None) -> Contents:
    if _file_bytes(path) is None:
        raise ValueError(f"{shown(path)} is a saved model, which opens only as a local, uncompressed file")
    stored = Stored(path, "model", "checkpoint")
    matrix = stored_vectors(stored) if limit is None else stored_vectors(stored)[:limit].copy()
    return stored.words()[:limit], matrix, stored.tensor("counts")[:limit]


def _as_utf8(path: PathLike, blocks: Iterator[bytes], encoding: str, errors: str) -> Iterator[bytes]:
    try:
        yield from (text.encode() for text in codecs.iterdecode(blocks, encoding, errors))
    except UnicodeError as error:
        raise ValueError(f"{shown(path)} is not valid {encoding}; pass its encoding= (--encoding)") from error


def read_vectors(
    path: PathLike, binary: bool | None, limit: int | None, encoding: str, errors: str
) -> Contents:
    if limit is not None and operator.index(limit) < 1:
        raise ValueError(f"limit must be 1 or more, or None for all rows, not {limit}")
    try:
        is_wide = codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))
        codecs.lookup_error(errors)
    except LookupError as error:
        raise ValueError(f"{error}; encoding and errors take the same values as in Python's open()") from None
    if binary is None:
        binary = format_suffix(path) == ".bin"
    with reading(path) as stream:
        blocks: Iterator[bytes] = iter(functools.partial(stream.read, BLOCK_BYTES), b"")
        if is_wide and not binary:  # the parser looks for ASCII bytes
            blocks, encoding = _as_utf8(path, blocks, encoding, errors), "utf-8"
        head = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        if re.match(SAFETENSORS, head) or format_suffix(path) == ".safetensors":
            return _read_model(path, limit)
        if not head.strip():
            raise ValueError(f"{shown(path)} is empty; write or fetch it again")
        refuse_foreign(head, shown(path))
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise ValueError(f'{shown(path)} is in UTF-16; pass encoding="utf-16" (--encoding utf-16)')
        rows = (_read_binary if binary else _read_text)(path, head, blocks, limit)
    return *rows.finish(encoding, errors), None


def refuse_other_than_model(path: PathLike) -> None:
    """Refuse a sound file of another kind, which would else be called a damaged model."""
    head = b""
    if Path(path).expanduser().is_file():
        with contextlib.suppress(OSError, ValueError), reading(path) as stream:  # opening it will say why
            head = stream.read(1024).removeprefix(codecs.BOM_UTF8)
    if not re.match(SAFETENSORS, head):
        refuse_foreign(head, shown(path))
        if _HEADER.match(head) or _layout(head.splitlines()[:1])[0] > 1:
            raise ValueError(
                f"{shown(path)} holds word vectors, not a whole model; open it with fastcbow.Vectors.load"
            )
