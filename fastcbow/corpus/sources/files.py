"""Files of plain text, and how to tell whether they have changed."""

import hashlib
import os
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fastcbow.options import Reading
from fastcbow.system.files import is_compressed, is_stream, is_url, reading

from .protocol import Fingerprint
from .text import Part, file_lines, file_parts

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

    def token_rows(self) -> None:
        return None

    def parts(self, how: Reading, separators: bytes) -> Generator[Part, None, None]:
        for name, start, stop in self._spans:
            yield from file_parts(name, how, separators, start, stop)

    def lines(self, how: Reading) -> Iterator[str]:
        for name, start, stop in self._spans:
            yield from file_lines(name, how, start, stop)

    def size(self) -> int | None:
        if any(is_stream(name) or is_url(name) or is_compressed(name) for name in self._names):
            return None
        return sum((stop or Path(name).stat().st_size) - start for name, start, stop in self._spans)

    def fingerprints(self) -> list[Fingerprint] | None:
        return None if any(map(is_stream, self._names)) else list(map(fingerprint, self._names))

    def locations(self) -> list[str] | None:
        if any(map(is_stream, self._names)):
            return None
        return [name if is_url(name) else str(Path(name).absolute()) for name in self._names]


def fingerprint(name: str) -> Fingerprint:
    """A file's name, size and a hash of samples from it."""
    digest, size = hashlib.sha256(), None
    with reading(name, unpack=False) as stream:
        digest.update(stream.read(_SAMPLES * _SAMPLE_BYTES))
        if stream.seekable():
            size = stream.seek(0, os.SEEK_END)
            for sample in range(1, _SAMPLES + 1):
                stream.seek(max(0, size * sample // _SAMPLES - _SAMPLE_BYTES))
                digest.update(stream.read(_SAMPLE_BYTES))
    # The rest of a path changes with the working folder, and a URL's query may hold a secret.
    return {"name": Path(name.partition("?")[0]).name, "size": size, "sample": digest.hexdigest()[:16]}
