"""Files of any format, and how to tell whether they have changed."""

import functools
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fastcbow.options import Reading
from fastcbow.system.files import (
    STANDARD_INPUT,
    format_suffix,
    is_compressed,
    is_stream,
    is_url,
    reading,
    shown,
)

from .archives import ARCHIVES, Document, read_all
from .formats import document_content, named_format
from .protocol import Content, Fingerprint, Request
from .text import Origin

_SAMPLES, _SAMPLE_BYTES = 16, 4096


class Span(NamedTuple):
    """A file, or a range of its bytes that starts and ends with a line."""

    name: str
    start: int = 0
    stop: int | None = None


class FileSource:
    def __init__(self, spans: Iterable[Span]) -> None:
        self._spans = list(spans)
        self._names = [span.name for span in self._spans]

    def content(self, request: Request) -> Content:
        for name, start, stop in self._spans:
            with reading(name) as stream:
                if start:
                    stream.seek(start)
                origin, length = Origin.of_file(name, start), None if stop is None else stop - start
                document = Document(stream, origin, format_suffix(name), not is_compressed(name), length)
                yield from read_all(document, functools.partial(document_content, request))

    def size(self, how: Reading) -> int | None:
        # One name of each ending is enough, which counts in a folder of a million files.
        kinds = {name.rpartition(".")[2]: name for name in self._names}.values()
        if any(is_url(name) or name == STANDARD_INPUT for name in self._names):
            return None
        if any(is_stream(name) or plain_format(name, how) != "text" for name in kinds):
            return None
        sizes = [os.stat(name).st_size for name in self._names]  # noqa: PTH116 - a Path takes longer than the call
        return (
            sum((stop or size) - start for size, (_, start, stop) in zip(sizes, self._spans, strict=True))
            or None
        )

    def fingerprints(self) -> list[Fingerprint] | None:
        return None if any(map(is_stream, self._names)) else list(map(fingerprint, self._names))

    def locations(self) -> list[str] | None:
        if any(map(is_stream, self._names)):
            return None
        return [name if is_url(name) else str(Path(name).absolute()) for name in self._names]


def plain_format(name: str, how: Reading) -> str | None:
    """The format that the file's name gives it, unless it is packed."""
    suffix = format_suffix(name)
    return None if is_compressed(name) or suffix in ARCHIVES else named_format(suffix, how)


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
