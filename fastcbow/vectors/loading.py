"""Opening a vector file: telling its format, and handing it to that format's reader."""

import codecs
import contextlib
import dataclasses
import functools
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from fastcbow.system.files import PathLike, format_suffix, is_stream, is_url, reading, shown
from fastcbow.system.filetypes import FASTTEXT, GENSIM, SAFETENSORS, refuse_foreign

from .formats import parquet, tables
from .formats.fasttext import read_fasttext
from .formats.rows import Contents, ReadOptions
from .formats.spreadsheets import DELIMITERS
from .formats.streams import File, Input, local_path, name_of, opened
from .formats.word2vec_binary import read_binary
from .formats.word2vec_text import HEADER, layout_of, read_text

BLOCK_BYTES = 1 << 20


def read_vectors(file: File, options: ReadOptions) -> Contents:
    """Read any format that `Vectors.load` takes. A ValueError says what is wrong with a file."""
    name = name_of(file)
    suffix = format_suffix(name)
    if options.binary is None:
        options = dataclasses.replace(options, binary=suffix == ".bin")
    with opened(file) as stream:
        blocks: Iterator[bytes] = iter(functools.partial(stream.read, BLOCK_BYTES), b"")
        is_wide = codecs.lookup(options.encoding).name.startswith(("utf-16", "utf-32"))
        if is_wide and not options.binary:  # the parsers look for ASCII bytes
            blocks = _as_utf8(name, blocks, options)
            options = dataclasses.replace(options, encoding="utf-8")
        head = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        source = Input(name=name, path=local_path(file), head=head, blocks=blocks)

        if re.match(SAFETENSORS, head) or suffix == ".safetensors":
            return _read_model(source, options.limit)
        if re.match(GENSIM, head, re.DOTALL):
            from .formats.gensim_vectors import read_gensim_vectors

            return read_gensim_vectors(_reopenable(file, source), options.limit)
        if re.match(FASTTEXT, head, re.DOTALL):
            return read_fasttext(source, options)
        if head.startswith(parquet.MAGIC):
            return parquet.read_parquet(source, options)
        _refuse_other_files(source)
        if options.binary:
            return read_binary(source, options)
        if suffix in DELIMITERS or tables.has_own_header(head):
            source.read_first_line()
            if layout := tables.table_layout(source.head):
                return tables.read_table(source, layout, options)
        return read_text(source, options)


def _as_utf8(name: str, blocks: Iterator[bytes], options: ReadOptions) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(blocks, options.encoding, options.errors):
            yield text.encode()
    except UnicodeError as error:
        raise ValueError(
            f"{name} is not valid {options.encoding}; pass its encoding= (--encoding)"
        ) from error


def _reopenable(file: File, source: Input) -> File:
    """Return the file if it can be read again from its start, and else a copy in memory."""
    if isinstance(file, str | os.PathLike) and (is_url(file) or not is_stream(os.path.expanduser(file))):  # noqa: PTH111
        return file
    return io.BytesIO(b"".join([source.head, *source.blocks]))


def _refuse_other_files(source: Input) -> None:
    if not source.head.strip():
        raise ValueError(f"{source.name} is empty; write or fetch it again")
    refuse_foreign(source.head, source.name)
    if source.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ValueError(f'{source.name} is in UTF-16; pass encoding="utf-16" (--encoding utf-16)')


def _read_model(source: Input, limit: int | None) -> Contents:
    from fastcbow.network.stored import stored_vectors
    from fastcbow.system.storage import Stored

    if source.path is None:
        raise ValueError(f"{source.name} is a saved model, which opens only as a local, uncompressed file")
    stored = Stored(source.name, "model", "checkpoint")
    matrix = stored_vectors(stored)
    if limit is not None:
        matrix = matrix[:limit].copy()
    return Contents(stored.words()[:limit], matrix, stored.tensor("counts")[:limit])


def refuse_other_than_model(path: PathLike) -> None:
    """Refuse a sound file of another kind, which would otherwise be called a damaged model."""
    head = b""
    if Path(path).expanduser().is_file():
        with contextlib.suppress(OSError, ValueError), reading(path) as stream:  # opening it will say why
            head = stream.read(1024).removeprefix(codecs.BOM_UTF8)
    if re.match(SAFETENSORS, head):
        return
    refuse_foreign(head, shown(path))
    size, _ = layout_of(head.splitlines()[:1])
    if HEADER.match(head) or size > 1 or tables.has_own_header(head):
        raise ValueError(
            f"{shown(path)} holds word vectors, not a whole model; open it with fastcbow.Vectors.load"
        )
