"""Files and strings as a stream of UTF-8 parts that end between tokens."""

import codecs
import contextlib
import re
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastcbow.corpus.tokenizers import LINE_BREAK, LONGEST_TOKEN
from fastcbow.options import Reading
from fastcbow.system.files import STANDARD_INPUT, is_stream, reading

PART_BYTES = 2 << 20
LONGEST_PIECE = 16 << 20  # a longer run of bytes with no ASCII separator counts as one overlong token
_OVERLONG = b"x" * (LONGEST_TOKEN + 1)


class Part(NamedTuple):
    """Bytes that claim to be UTF-8, and where they start. Checking is left to whoever decodes them."""

    data: bytes
    name: str = ""
    offset: int = 0

    def decode(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            raise _undecodable(self.name, self.offset + error.start, "utf-8") from None


def part_bytes(bytes_before: int) -> int:
    """The first parts are small: most of their pieces are new, and only one thread can add those."""
    return min(PART_BYTES, max(1 << 15, bytes_before // 2))


def _chunks(name: str, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    with reading(name) as stream:
        if start:
            stream.seek(start)
        done, length = 0, sys.maxsize if stop is None else stop - start
        while chunk := stream.read(min(part_bytes(done), length - done)):
            done += len(chunk)
            yield chunk


def _shown(name: str) -> str:
    return "standard input" if name == STANDARD_INPUT else name


def _undecodable(name: str, offset: int, encoding: str) -> ValueError:
    place = f"byte {offset:,}"
    if not is_stream(name):
        line = 1 + sum(chunk.count(b"\n") for chunk in _chunks(name, stop=offset))
        place = f"line {line:,}, {place}"
    return ValueError(
        f"{_shown(name)} is not {encoding} text at {place}; name its encoding with --encoding (encoding= in "
        "Python), or pass over such bytes with --errors replace"
    )


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _as_utf8(chunks: Iterable[bytes], name: str, offset: int, how: Reading) -> Iterator[bytes]:
    if is_utf8(how.encoding) and how.errors == "strict":
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder("utf-8" if is_utf8(how.encoding) else how.encoding)(how.errors)
    try:
        for chunk in chunks:
            offset += len(chunk)
            yield decoder.decode(chunk).encode(errors="replace")
        yield decoder.decode(b"", final=True).encode(errors="replace")
    except UnicodeDecodeError as error:
        raise _undecodable(name, offset - len(error.object) + error.start, how.encoding) from None
    except UnicodeError:  # UTF-16 without its byte order mark
        raise _undecodable(name, 0, how.encoding) from None


def _last_cut(data: bytes, separators: bytes) -> int:
    """The place after the last separator, or 0."""
    if cut := max(data.rfind(b" ") if b" " in separators else -1, data.rfind(b"\n")) + 1:
        return cut
    places = np.flatnonzero(np.isin(np.frombuffer(data, np.uint8), list(separators)))
    return int(places[-1]) + 1 if len(places) else 0


def _cut(
    chunks: Iterable[bytes], separators: bytes, name: str, offset: int, longest: float
) -> Iterator[Part]:
    """The same bytes again, cut only after separators, and ending with a line end."""
    waiting: list[bytes] = []
    size = 0
    for chunk in chunks:
        cut = _last_cut(chunk, separators)
        if not cut:
            size += len(chunk)
            waiting.append(chunk if size <= longest else b"")
            continue
        if size > longest:
            rest = re.search(b"[%s]" % re.escape(separators), chunk).start()  # type: ignore[union-attr]
            yield Part(_OVERLONG + chunk[rest:cut], name, offset + size + rest - len(_OVERLONG))
        else:
            yield Part(b"".join([*waiting, memoryview(chunk)[:cut]]), name, offset)
        offset += size + cut
        waiting, size = [chunk[cut:]], len(chunk) - cut
    yield Part((_OVERLONG if size > longest else b"".join(waiting)) + b"\n", name, offset)


def file_parts(
    name: str,
    how: Reading,
    separators: bytes,
    start: int = 0,
    stop: int | None = None,
    whole_lines: bool = False,
) -> Iterator[Part]:
    """The text of a file, or of a range of its bytes."""
    with contextlib.closing(_chunks(name, start, stop)) as chunks:  # type: ignore[type-var]
        utf8 = _as_utf8(chunks, name, start, how)
        parts = _cut(utf8, separators, name, start, np.inf if whole_lines else LONGEST_PIECE)
        first = next(parts)
        if start == 0:
            if b"\0" in first.data[:8192]:
                raise ValueError(
                    f"{_shown(name)} holds NUL bytes, so it is binary, or text in another encoding; if it is "
                    "UTF-16, pass --encoding utf-16 (encoding= in Python)"
                )
            if first.data.startswith(codecs.BOM_UTF8):
                first = Part(first.data[3:], name, 3)
        yield first
        yield from parts


def file_lines(name: str, how: Reading, start: int = 0, stop: int | None = None) -> Iterator[str]:
    for part in file_parts(name, how, b"\r\n", start, stop, whole_lines=True):
        yield from filter(None, LINE_BREAK.split(part.decode()))


def string_parts(lines: Iterable[str], separators: bytes) -> Iterator[Part]:
    def chunks() -> Iterator[bytes]:
        batch = bytearray()
        for number, line in enumerate(lines):
            try:
                batch += line.encode()
            except UnicodeEncodeError:
                raise ValueError(
                    f"row {number} (counting from 0) holds half of a surrogate pair, which is not text; "
                    "decode its source with errors='replace'"
                ) from None
            batch += b"\n"
            if len(batch) >= PART_BYTES:
                yield from (bytes(batch[at : at + PART_BYTES]) for at in range(0, len(batch), PART_BYTES))
                batch = bytearray()
        yield bytes(batch)

    return _cut(chunks(), separators, "", 0, LONGEST_PIECE)
