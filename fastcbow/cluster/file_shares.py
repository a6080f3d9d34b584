"""Dividing a corpus's files among the workers, so that each reads its share as one machine would."""

import codecs
import dataclasses
import re
from typing import BinaryIO, NamedTuple

from fastcbow.corpus.sources.files import FileSource, format_by_name
from fastcbow.corpus.sources.protocol import Content, Reader, Source
from fastcbow.corpus.sources.text import Origin, chunks_of, text_of
from fastcbow.corpus.sources.text_content import text_content
from fastcbow.options import Reading
from fastcbow.system.files import reading, shown

_STATEFUL_ENCODINGS = ("iso2022", "utf-7", "hz", "unicode-escape")


class Span(NamedTuple):
    """A file, or the lines that start in a range of its bytes."""

    name: str
    start: int = 0
    stop: int | None = None


def _may_be_cut(name: str, read_options: Reading) -> bool:
    has_ascii_line_ends = b"\r\n".decode(read_options.encoding, "replace") == "\r\n"
    is_stateful = codecs.lookup(read_options.encoding).name.startswith(_STATEFUL_ENCODINGS)
    return has_ascii_line_ends and not is_stateful and format_by_name(name, read_options) in ("text", "jsonl")


def shares_of(
    names: list[str], sizes: list[int | None], count: int, read_options: Reading
) -> list[list[Span]]:
    """Consecutive shares of about equal size. The rows of one group may stand anywhere, so events are one share."""
    shares: list[list[Span]] = [[] for _ in range(count)]
    if read_options.group_by:
        shares[0] = list(map(Span, names))
        return shares
    known_sizes = [size for size in sizes if size is not None]
    mean_size = sum(known_sizes) // max(1, len(known_sizes))
    weights = [max(1, mean_size if size is None else size) for size in sizes]
    share_size = -(-sum(weights) // count)
    offset = 0  # of the file, if all were joined
    for name, size, weight in zip(names, sizes, weights, strict=True):
        if size and _may_be_cut(name, read_options):
            for share in range(offset // share_size, (offset + size - 1) // share_size + 1):
                start = share * share_size - offset
                stop = start + share_size
                shares[share].append(Span(name, max(0, start), stop if stop < size else None))
        else:
            shares[(offset + weight // 2) // share_size].append(Span(name))
        offset += weight
    return shares


def _line_start(stream: BinaryIO, offset: int) -> int:
    """Where the first line starts at or after the offset, or else the end of the file."""
    if offset == 0:
        return 0
    offset = stream.seek(offset - 1)
    while block := stream.read(1 << 16):
        if found := re.search(b"[\r\n]", block):
            line_end = stream.seek(offset + found.start())
            return line_end + (2 if stream.read(2) == b"\r\n" else 1)
        offset += len(block)
    return offset


class Share(Source):
    """Some spans of a corpus. If a file's lines cannot be read alone, the share with its start reads all of it.

    `first_file` is the whole corpus's, whose verdict decides how all is split.
    """

    def __init__(
        self, spans: list[Span], files_are_documents: bool = False, first_file: str | None = None
    ) -> None:
        self._spans = spans
        self._first_file = first_file
        self.files_are_documents = files_are_documents

    def content(self, reader: Reader) -> Content:
        reader.files_are_documents = self.files_are_documents
        if self._first_file and self._spans and self._spans[0].name != self._first_file:
            self._judge(self._first_file, reader)
        for span in self._spans:
            is_range = bool(span.start or span.stop)
            if is_range:
                self._judge(span.name, reader)
            if is_range and reader.line_format:
                yield from self._lines_in(span, reader)
            elif not span.start:
                yield from FileSource([span.name], self.files_are_documents).content(reader)

    def _judge(self, name: str, reader: Reader) -> None:
        """Read a file's start for its verdict alone."""
        empty_before = reader.empty_records
        reader.line_format = None
        next(FileSource([name], self.files_are_documents).content(reader), None)
        reader.empty_records = empty_before

    def _lines_in(self, span: Span, reader: Reader) -> Content:
        options = dataclasses.replace(
            reader.options, format=reader.line_format, unit=reader.options.unit or "line"
        )
        partial = dataclasses.replace(
            reader, options=options, is_partial=True, file_goes_on=span.stop is not None
        )
        with reading(span.name) as stream:
            start = _line_start(stream, span.start)
            length = None if span.stop is None else _line_start(stream, span.stop) - start
            stream.seek(start)
            origin = Origin(shown(span.name), span.name, start)
            yield from text_content(text_of(chunks_of(stream, length), origin, options), "", partial)
        reader.empty_records = partial.empty_records
