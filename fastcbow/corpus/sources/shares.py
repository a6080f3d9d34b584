"""Cutting text files into consecutive shares of about equal size."""

import codecs
import re

from fastcbow.options import Reading
from fastcbow.system.files import reading

from .files import FileSource, Span, plain_format

_STATEFUL_ENCODINGS = ("iso2022", "utf-7", "hz", "unicode-escape")
_LINE_END = re.compile(b"[\r\n]")


def _can_start_at_any_line(name: str, how: Reading) -> bool:
    """A table's record, a page and a paragraph may each take several lines."""
    has_ascii_line_ends = b"\r\n".decode(how.encoding, "replace") == "\r\n"
    if not has_ascii_line_ends or codecs.lookup(how.encoding).name.startswith(_STATEFUL_ENCODINGS):
        return False
    held = plain_format(name, how)
    return held == "jsonl" or (held == "text" and how.unit != "paragraph")


def rough_shares(names: list[str], sizes: list[int | None], count: int, how: Reading) -> list[list[Span]]:
    """Ranges that take no notice of lines yet. A file that must be read from its start stays whole."""
    known = [size for size in sizes if size is not None]
    weights = [max(1, sum(known) // max(1, len(known)) if size is None else size) for size in sizes]
    length = -(-sum(weights) // count)
    shares: list[list[Span]] = [[] for _ in range(count)]
    offset = 0
    for name, size, weight in zip(names, sizes, weights, strict=True):
        if size and _can_start_at_any_line(name, how):
            for share in range(offset // length, (offset + size - 1) // length + 1):
                start, stop = share * length - offset, (share + 1) * length - offset
                shares[share].append(Span(name, max(0, start), stop if stop < size else None))
        else:
            shares[(offset + weight // 2) // length].append(Span(name))
        offset += weight
    return shares


def _line_start(name: str, offset: int) -> int:
    """Where the first line starts at or after the offset, or else the end of the file."""
    if offset == 0:
        return 0
    with reading(name) as stream:
        offset = stream.seek(offset - 1)
        while block := stream.read(1 << 16):
            if found := _LINE_END.search(block):
                return offset + found.end()
            offset += len(block)
    return offset


def whole_lines(share: list[Span]) -> FileSource:
    """The lines that start inside the share."""
    spans = (
        Span(name, _line_start(name, start), stop and _line_start(name, stop)) for name, start, stop in share
    )
    return FileSource(span for span in spans if span.start != span.stop)
