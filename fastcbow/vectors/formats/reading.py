"""Opening a vector file of any format."""

import codecs
import functools
import itertools
import operator
import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fastcbow.network.stored import stored_vectors
from fastcbow.system.files import PathLike, format_suffix, is_compressed, is_url, reading, shown
from fastcbow.system.storage import Stored

from .binary_rows import read_binary_rows
from .layout import SAMPLE_LINES, find_size, find_word_end
from .recognising import SAFETENSORS, refuse_foreign
from .rows import BLOCK_BYTES, HEADER, Rows

Contents = tuple[list[str], np.ndarray, np.ndarray | None]

_HEAD_BYTES = 1 << 16
_TEXT_ROW = re.compile(rb"\s*+[^ \t\n]*[ \t]([-+.,\w \t]+)\r?(?:\n|\Z)")
_CONTROL = re.compile(rb"[\x00-\x08]")


def _file_bytes(path: PathLike) -> int | None:
    """The size of the contents, where it is known without reading them."""
    if os.fspath(path) == "-" or is_url(path) or is_compressed(path):
        return None
    file = Path(path).expanduser()
    return file.stat().st_size if file.is_file() else None


def _read_model(path: PathLike, limit: int | None) -> Contents:
    if _file_bytes(path) is None:
        raise ValueError(
            f"{shown(path)} holds a saved model, which opens only from a local file that is not compressed"
        )
    stored = Stored(path, "model", "checkpoint")
    matrix = stored_vectors(stored)
    if limit is not None:
        matrix = matrix[:limit].copy()
    return stored.words()[:limit], matrix, stored.tensor("counts")[:limit]


def _starts_like_text(body: bytes, size: int) -> bool:
    """Text can have just the length of binary rows, and would then read as nonsense without an error."""
    row = _TEXT_ROW.match(body)
    if row is None or len(row[1].split()) != size or _CONTROL.search(body[:1000]):
        return False
    return all(re.match(rb"[-+]?\.?\d", field) for field in row[1].split())


def _read_binary(path: PathLike, head: bytes, blocks: Iterator[bytes], limit: int | None) -> Rows:
    header = HEADER.match(head)
    if header is None and _CONTROL.search(head[:1000]):
        raise ValueError(
            f"{shown(path)} is not a vector file: it is neither text nor word2vec's binary, which begins with the "
            "number of words and the vector size; have the tool that made it write text"
        )
    if header is None or _starts_like_text(head[header.end() :], int(header[2])):
        found = "has no word2vec header" if header is None else "holds text"
        raise ValueError(
            f"{shown(path)} was opened as binary, but {found}; for a text file, pass binary=False (--text)"
        )
    rows = Rows(shown(path), int(header[2]), int(header[1]), limit)
    rows.reserve(_file_bytes(path), 4 * rows.size + 1)
    read_binary_rows(rows, itertools.chain([head[header.end() :]], blocks))
    return rows


def _read_text(path: PathLike, head: bytes, blocks: Iterator[bytes], limit: int | None) -> Rows:
    from .text_rows import read_text_rows  # loads Numba

    if b"\n" not in head and b"\r" in head:
        head, blocks = head.replace(b"\r", b"\n"), (block.replace(b"\r", b"\n") for block in blocks)
    while b"\n" not in head.lstrip() and len(head) < 32 * BLOCK_BYTES and (block := next(blocks, b"")):
        head += block
    header = HEADER.match(head)
    start = header.end() if header else 0
    lines = [line for line in head[start:].split(b"\n") if line.strip()]
    lines = (lines if head.endswith(b"\n") else lines[:-1] or lines)[:SAMPLE_LINES]
    word_end = find_word_end(lines)
    if header:
        rows = Rows(shown(path), int(header[2]), int(header[1]), limit)
        rows.reserve(_file_bytes(path), 2 * rows.size + 1)
    else:
        rows = Rows(shown(path), find_size(shown(path), lines, word_end), None, limit)
    read_text_rows(rows, itertools.chain([head[start:]], blocks), 1 + head.count(b"\n", 0, start), word_end)
    return rows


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
        head = b"".join(itertools.islice(blocks, _HEAD_BYTES // BLOCK_BYTES + 1)).removeprefix(
            codecs.BOM_UTF8
        )
        if SAFETENSORS.match(head) or format_suffix(path) == ".safetensors":
            return _read_model(path, limit)
        if not head.strip():
            raise ValueError(f"{shown(path)} is empty; write or fetch it again")
        refuse_foreign(path, head)
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise ValueError(f'{shown(path)} is in UTF-16; pass encoding="utf-16" (--encoding utf-16)')
        rows = (_read_binary if binary else _read_text)(path, head, blocks, limit)
    return *rows.finish(encoding, errors), None
