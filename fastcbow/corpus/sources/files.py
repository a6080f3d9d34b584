"""Reading files, also inside archives."""

import contextlib
import hashlib
import io
import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, cast

from fastcbow.options import Reading
from fastcbow.system.archives import ARCHIVES, members
from fastcbow.system.files import compression_suffix, format_suffix, is_stream, is_url, reading, shown

from .columns import parquet_records
from .fields import Fields
from .paths import BY_SUFFIX, Skipped
from .protocol import Content, Fingerprint, Fingerprints, Reader, Source
from .record_content import record_content
from .text import Origin, chunks_of, peek, text_of
from .text_content import naming_rows, text_content

_DEEPEST = 3  # archives in archives
_SAMPLES = 16
_SAMPLE_BYTES = 4096
_PARQUET_START = b"PAR1\x15"


class FileSource(Source):
    """Files by their paths or URLs, one after another."""

    def __init__(self, names: list[str], files_are_documents: bool = False) -> None:
        self._names = names
        self.files_are_documents = files_are_documents

    def content(self, reader: Reader) -> Content:
        reader.files_are_documents = self.files_are_documents
        for name in self._names:
            with reading(name) as stream:
                yield from _content(stream, Origin(shown(name), name), reader, depth=0)

    def size(self, read_options: Reading) -> int | None:
        # One name with each extension is enough, which counts in a folder of a million files.
        examples = {name.rpartition(".")[2]: name for name in self._names}.values()
        are_plain = all(format_by_name(name, read_options) == "text" for name in examples)
        is_known = are_plain and all(map(os.path.isfile, self._names))
        return sum(map(os.path.getsize, self._names)) if is_known else None

    def fingerprints(self) -> Fingerprints:
        if any(map(is_stream, self._names)):
            return None
        return list(map(fingerprint, self._names))

    def locations(self) -> list[str] | None:
        if any(map(is_stream, self._names)):
            return None
        return [name if is_url(name) else str(Path(name).absolute()) for name in self._names]


def fingerprint(name: str) -> Fingerprint:
    """A file's name, size, times and a hash of samples from it."""
    digest = hashlib.sha256()
    size = None
    with reading(name, unpack=False) as stream:
        head = stream.read(_SAMPLES * _SAMPLE_BYTES)
        digest.update(head)
        if stream.seekable():
            size = stream.seek(0, os.SEEK_END)
            whole = io.BytesIO(head) if size == len(head) else stream  # a small file is not read again
            for sample in range(1, _SAMPLES + 1):
                whole.seek(max(0, size * sample // _SAMPLES - _SAMPLE_BYTES))
                digest.update(whole.read(_SAMPLE_BYTES))
    status = None if is_url(name) else os.stat(os.path.expanduser(name))  # noqa: PTH111, PTH116 - quicker
    times = [status.st_mtime_ns, status.st_ctime_ns] if status else None  # no program can set the second
    # The rest of a path changes with the working folder, and a URL's query may hold a secret.
    short_name = Path(shown(name).partition("?")[0]).name
    return {"name": short_name, "size": size, "sample": digest.hexdigest()[:16], "times": times}


def format_by_name(name: str, read_options: Reading) -> str | None:
    """The format that a file's name and the options give, or None for a file that is packed."""
    suffix = format_suffix(name)
    if compression_suffix(name) or suffix in ARCHIVES:
        return None
    return read_options.format or BY_SUFFIX.get(suffix, "text")


@contextlib.contextmanager
def _seekable(stream: BinaryIO, chunks: Iterable[bytes], origin: Origin) -> Iterator[BinaryIO]:
    """The stream, or a temporary copy of it if it cannot seek. Zip and Parquet have their index at the end."""
    if origin.path and not compression_suffix(origin.path) and stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        for chunk in chunks:
            try:
                copy.write(chunk)
                copy.flush()
            except OSError as error:
                problem = (
                    f"cannot copy {origin.name} to {tempfile.gettempdir()} (TMPDIR chooses another folder)"
                )
                raise OSError(error.errno, f"{problem}: {error.strerror}") from error
        yield cast(BinaryIO, copy)


def _content(stream: BinaryIO, origin: Origin, reader: Reader, depth: int) -> Content:
    """What one file holds, which lies inside `depth` archives."""
    name = origin.name
    suffix = format_suffix(name)
    if suffix in ARCHIVES:
        yield from _archive_content(stream, origin, reader, depth)
        return
    head, rest = peek(chunks_of(stream))
    chunks = itertools.chain([head], rest)
    shown_format = "parquet" if head.startswith(_PARQUET_START) else BY_SUFFIX.get(suffix)
    if (reader.options.format or shown_format) != "parquet":
        yield from text_content(text_of(chunks, origin, reader.options), suffix, reader)
        return
    with _seekable(stream, chunks, origin) as file:
        fields = Fields(reader, name)
        content = record_content(parquet_records(file, name, fields), fields, reader)
        yield from naming_rows(content, name, reader)


def _archive_content(stream: BinaryIO, origin: Origin, reader: Reader, depth: int) -> Content:
    name = origin.name
    suffix = format_suffix(name)
    if depth == _DEEPEST:
        raise ValueError(f"{name} is an archive inside {depth} others, which is past the limit; unpack it")
    reader.files_are_documents = True
    skipped = Skipped(among_records=bool(reader.options.field))
    with contextlib.ExitStack() as stack:
        if suffix == ".zip":
            stream = stack.enter_context(_seekable(stream, chunks_of(stream), origin))
        for path, open_member in members(stream, suffix, name):
            if skipped.keeps(path):
                with open_member() as member:
                    yield from _content(member, Origin(f"{name}/{path}"), reader, depth + 1)
    skipped.report(name)
