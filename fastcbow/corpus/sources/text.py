"""Text as a stream of UTF-8 parts that end between tokens."""

import codecs
import itertools
import re
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from fastcbow.corpus.tokenizers import LINE_BREAK, LONGEST_TOKEN
from fastcbow.options import Reading
from fastcbow.system.files import is_stream, reading, shown
from fastcbow.system.filetypes import refuse_binary

PART_BYTES = 2 << 20
HEAD_BYTES = 1 << 15
LONGEST_PIECE = 16 << 20  # a longer run of bytes with no ASCII separator counts as one overlong token
LINES = b"\r\n"  # as separators: parts hold whole lines, of any length
_OVERLONG = b"x" * (LONGEST_TOKEN + 1)
_LONGEST_GAP = 1 << 20
_WRAP = re.compile(rb"\n(?![ \t\f\v]*\n)")


class Origin(NamedTuple):
    """Where some bytes come from, for messages."""

    name: str = ""
    path: str | None = None  # unless they are inside another file
    start: int = 0

    @classmethod
    def of_file(cls, path: str, start: int = 0) -> "Origin":
        return cls(shown(path), path, start)

    def line(self, number: int) -> str:
        """Names the line with this number, counted from 1 at `start`."""
        return f"{self.name}, line {self._lines_before(self.start) + number:,}"

    def undecodable(self, offset: int, encoding: str) -> ValueError:
        line = f"line {1 + self._lines_before(offset):,}, " if self.path and not is_stream(self.path) else ""
        return ValueError(
            f"{self.name} is not {encoding} text at {line}byte {offset:,}; name its encoding with --encoding "
            "(encoding= in Python), or pass over such bytes with --errors replace"
        )

    def _lines_before(self, offset: int) -> int:
        if not (self.path and offset):
            return 0
        with reading(self.path) as stream:
            return sum(chunk.count(b"\n") for chunk in chunks_of(stream, offset))


class Part(NamedTuple):
    """Bytes that claim to be UTF-8, and where they start. Checking is left to whoever decodes them."""

    data: bytes
    origin: Origin = Origin()
    offset: int = 0
    taken_from: "Part | None" = None  # the records that it is the field of

    def decode(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            if self.taken_from:
                self.taken_from.decode()
            raise self.origin.undecodable(self.offset + error.start, "utf-8") from None


class Text(NamedTuple):
    """A file's UTF-8 in chunks of any size, without its byte order mark."""

    origin: Origin
    offset: int
    head: str  # its start, to tell what it holds; the last line may be cut short
    chunks: Iterator[bytes]

    def parts(self, separators: bytes, unit: str | None = None) -> Iterator[Part]:
        return cut(self.chunks, separators, unit, self.origin, self.offset)


def part_bytes(bytes_before: int) -> int:
    """The first parts are small: most of their pieces are new, and only one thread can add those."""
    return min(PART_BYTES, max(1 << 15, bytes_before // 2))


def chunks_of(stream: BinaryIO, length: int | None = None) -> Iterator[bytes]:
    done, length = 0, sys.maxsize if length is None else length
    while chunk := stream.read(min(part_bytes(done), length - done)):
        done += len(chunk)
        yield chunk


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    first, size = [], 0
    while size < HEAD_BYTES and (chunk := next(chunks, None)) is not None:
        first.append(chunk)
        size += len(chunk)
    return b"".join(first)[:HEAD_BYTES], itertools.chain(first, chunks)


def _after(skipped: int, chunks: Iterator[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[skipped:]
        skipped = max(0, skipped - len(chunk))


def text_of(chunks: Iterator[bytes], origin: Origin, how: Reading) -> Text:
    if origin.start:
        return Text(origin, origin.start, "", _as_utf8(chunks, origin, how))
    head, chunks = _peek(chunks)
    refuse_binary(head, origin.name)
    head, chunks = _peek(_as_utf8(chunks, origin, how))
    if b"\0" in head[:8192]:
        raise ValueError(
            f"{origin.name} holds NUL bytes, so it is binary, or text in another encoding; if it is "
            "UTF-16, pass --encoding utf-16 (encoding= in Python)"
        )
    mark = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
    return Text(origin, mark, head[mark:].decode(errors="replace"), _after(mark, chunks))


def _as_utf8(chunks: Iterable[bytes], origin: Origin, how: Reading) -> Iterator[bytes]:
    is_utf8, offset = codecs.lookup(how.encoding).name in ("utf-8", "utf-8-sig"), origin.start
    if is_utf8 and how.errors == "strict":
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder("utf-8" if is_utf8 else how.encoding)(how.errors)
    try:
        for chunk in chunks:
            offset += len(chunk)
            yield decoder.decode(chunk).encode(errors="replace")
        yield decoder.decode(b"", final=True).encode(errors="replace")
    except UnicodeDecodeError as error:
        raise origin.undecodable(offset - len(error.object) + error.start, how.encoding) from None
    except UnicodeError:  # UTF-16 without its byte order mark
        raise origin.undecodable(0, how.encoding) from None


def _unwrapped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Line ends become spaces unless a blank line follows. Every byte keeps its offset."""
    gap = b""
    for chunk in chunks:
        data = gap + chunk
        end = max(len(data.rstrip()), len(data) - _LONGEST_GAP)  # what trailing space means is not known yet
        data, gap = data[:end], data[end:]
        yield _WRAP.sub(b" ", data.replace(b"\r\n", b" \n").replace(b"\r", b"\n"))


def _last_cut(data: bytes, separators: bytes) -> int:
    """The place after the last separator, or 0."""
    if cut := max(data.rfind(b" ") if b" " in separators else -1, data.rfind(b"\n")) + 1:
        return cut
    places = np.flatnonzero(np.isin(np.frombuffer(data, np.uint8), list(separators)))
    return int(places[-1]) + 1 if len(places) else 0


def cut(
    chunks: Iterable[bytes], separators: bytes, unit: str | None, origin: Origin, offset: int = 0
) -> Iterator[Part]:
    """The same bytes again, cut only after separators, and ending with a line end."""
    waiting: list[bytes] = []
    size, longest = 0, np.inf if separators == LINES else LONGEST_PIECE
    for chunk in _unwrapped(chunks) if unit == "paragraph" else chunks:
        end = _last_cut(chunk, separators)
        if not end:
            size += len(chunk)
            waiting.append(chunk if size <= longest else b"")
            continue
        if size > longest:
            rest = re.search(b"[%s]" % re.escape(separators), chunk).start()  # type: ignore[union-attr]
            yield Part(_OVERLONG + chunk[rest:end], origin, offset + size + rest - len(_OVERLONG))
        else:
            yield Part(b"".join([*waiting, memoryview(chunk)[:end]]), origin, offset)
        offset += size + end
        waiting, size = [chunk[end:]], len(chunk) - end
    yield Part((_OVERLONG if size > longest else b"".join(waiting)) + b"\n", origin, offset)


def lines_of(parts: Iterable[Part], unit: str | None = None) -> Iterator[str]:
    """The lines that are not empty, of parts that were cut at LINES."""
    lines = (line for part in parts for line in LINE_BREAK.split(part.decode()))
    if unit == "paragraph":
        lines = (re.sub("  +", " ", line).strip(" ") for line in lines)
    return filter(None, lines)


def file_lines(name: str, how: Reading) -> Iterator[str]:
    with reading(name) as stream:
        yield from lines_of(text_of(chunks_of(stream), Origin.of_file(name), how).parts(LINES))
