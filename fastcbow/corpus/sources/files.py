"""Reading files of any format, also inside archives, and telling whether they have changed."""

import contextlib
import hashlib
import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, cast

from fastcbow.options import Reading
from fastcbow.system.archives import ARCHIVES, members
from fastcbow.system.files import (
    STANDARD_INPUT,
    format_suffix,
    is_compressed,
    is_stream,
    is_url,
    reading,
    shown,
)

from .arrow import parquet_records
from .formats import BY_SUFFIX, text_content
from .paths import Skipped
from .protocol import Content, Fingerprint, Reader
from .records import Fields, record_content
from .text import Origin, chunks_of, peek, text_of

_DEEPEST = 3  # archives in archives
_SAMPLES, _SAMPLE_BYTES = 16, 4096


class FileSource:
    def __init__(self, names: list[str]) -> None:
        self._names = names

    def content(self, reader: Reader) -> Content:
        for name in self._names:
            yield from file_content(name, reader)

    def size(self, read_options: Reading) -> int | None:
        if any(is_url(name) or name == STANDARD_INPUT for name in self._names):
            return None
        # One name of each ending is enough, which counts in a folder of a million files.
        kinds = {name.rpartition(".")[2]: name for name in self._names}.values()
        if any(is_stream(name) or format_by_name(name, read_options) != "text" for name in kinds):
            return None
        return sum(map(os.path.getsize, self._names)) or None

    def fingerprints(self) -> list[Fingerprint] | None:
        return None if any(map(is_stream, self._names)) else list(map(fingerprint, self._names))

    def locations(self) -> list[str] | None:
        if any(map(is_stream, self._names)):
            return None
        return [name if is_url(name) else str(Path(name).absolute()) for name in self._names]


def format_by_name(name: str, read_options: Reading) -> str | None:
    """None for a file that is packed."""
    suffix = format_suffix(name)
    return (
        None
        if is_compressed(name) or suffix in ARCHIVES
        else read_options.format or BY_SUFFIX.get(suffix, "text")
    )


def file_content(name: str, reader: Reader) -> Content:
    with reading(name) as stream:
        yield from _content(stream, Origin(shown(name), name), format_suffix(name), reader, 0)


@contextlib.contextmanager
def _seekable(stream: BinaryIO, chunks: Iterable[bytes], origin: Origin) -> Iterator[BinaryIO]:
    """Zip and Parquet have their index at the end, so a stream goes to a temporary file first."""
    if origin.path and not is_compressed(origin.path) and stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        copy.writelines(chunks)
        yield cast(BinaryIO, copy)


def _content(stream: BinaryIO, origin: Origin, suffix: str, reader: Reader, depth: int) -> Content:
    options, name = reader.options, origin.name
    if suffix in ARCHIVES:
        yield from _archive_content(stream, origin, suffix, reader, depth)
        return
    head, rest = peek(chunks_of(stream))
    chunks = itertools.chain([head], rest)
    if (
        options.format or ("parquet" if head.startswith(b"PAR1\x15") else BY_SUFFIX.get(suffix))
    ) == "parquet":
        with _seekable(stream, chunks, origin) as whole:
            yield from record_content(parquet_records(whole, name, Fields(options, name)), name, reader)
    else:
        yield from text_content(text_of(chunks, origin, options), suffix, reader)


def _archive_content(stream: BinaryIO, origin: Origin, suffix: str, reader: Reader, depth: int) -> Content:
    name, options = origin.name, reader.options
    if depth == _DEEPEST:
        raise ValueError(
            f"{name} is an archive inside {_DEEPEST} others, which is past the limit; unpack it first"
        )
    skipped, is_empty = Skipped(), True
    among_records = bool(options.field or options.group_by)
    opened = (
        _seekable(stream, chunks_of(stream), origin) if suffix == ".zip" else contextlib.nullcontext(stream)
    )
    with opened as archive:
        for path, open_member in members(archive, suffix, name):
            if skipped.keeps(path, among_records):
                is_empty = False
                with open_member() as member:
                    yield from _content(
                        member, Origin(f"{name}/{path}"), format_suffix(path), reader, depth + 1
                    )
    skipped.report(name, is_empty, warn_of_folders=True)


def fingerprint(name: str) -> Fingerprint:
    """A file's name, size, times and a hash of samples from it."""
    digest, size = hashlib.sha256(), None
    with reading(name, unpack=False) as stream:
        digest.update(stream.read(_SAMPLES * _SAMPLE_BYTES))
        if stream.seekable():
            size = stream.seek(0, os.SEEK_END)
            for sample in range(1, _SAMPLES + 1):
                stream.seek(max(0, size * sample // _SAMPLES - _SAMPLE_BYTES))
                digest.update(stream.read(_SAMPLE_BYTES))
    status = None if is_url(name) else Path(name).expanduser().stat()
    times = [status.st_mtime_ns, status.st_ctime_ns] if status else None  # no program can set the second
    # The rest of a path changes with the working folder, and a URL's query may hold a secret.
    short_name = Path(shown(name).partition("?")[0]).name
    return {"name": short_name, "size": size, "sample": digest.hexdigest()[:16], "times": times}
