"""Reading files, also inside archives, in the format that their options, their name or their start gives."""

import contextlib
import hashlib
import itertools
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, cast

from fastcbow.options import Reading
from fastcbow.system.compression import ARCHIVES, members
from fastcbow.system.files import compression_suffix, format_suffix, is_stream, is_url, reading, shown

from . import checks, tables
from .columns import parquet_records
from .paths import BY_SUFFIX, Skipped
from .protocol import Content, Fingerprint, Fingerprints, Reader, Records, Source
from .records import Fields, batched, record_content
from .text import Block, Origin, TextStream, as_one_document, chunks_of, lines_as_documents, peek, text_of

_DEEPEST = 3  # archives in archives
_SAMPLES, _SAMPLE_BYTES = 16, 4096
_JSON = r"""\s*(\[\s*)*(\{\s*("[^"\n]*"|'[^'\n]*')\s*:|\[\s*("[^"\n]*"\s*[,\]]|\d+(, ?\d+)+\]\s*[,\n\]]))"""
_STARTS = re.compile(rf"(?P<jsonl>{_JSON})|(?P<mediawiki>\s*(<[?!][^>]*>\s*)*<mediawiki)")


class FileSource(Source):
    def __init__(self, names: list[str], files_are_documents: bool = False) -> None:
        self._names = names
        self.files_are_documents = files_are_documents

    def content(self, reader: Reader) -> Content:
        reader.files_are_documents = self.files_are_documents
        for name in self._names:
            with reading(name) as stream:
                yield from _content(stream, Origin(shown(name), name), reader, 0)

    def size(self, read_options: Reading) -> int | None:
        # One name of each ending is enough, which counts in a folder of a million files.
        kinds = {name.rpartition(".")[2]: name for name in self._names}.values()
        are_plain = all(format_by_name(name, read_options) == "text" for name in kinds)
        is_known = are_plain and all(map(os.path.isfile, self._names))
        return sum(map(os.path.getsize, self._names)) if is_known else None

    def fingerprints(self) -> Fingerprints:
        return None if any(map(is_stream, self._names)) else list(map(fingerprint, self._names))

    def locations(self) -> list[str] | None:
        places = [name if is_url(name) else str(Path(name).absolute()) for name in self._names]
        return None if any(map(is_stream, self._names)) else places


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


def format_by_name(name: str, read_options: Reading) -> str | None:
    """None for a file that is packed."""
    is_packed = compression_suffix(name) or (suffix := format_suffix(name)) in ARCHIVES
    return None if is_packed else read_options.format or BY_SUFFIX.get(suffix, "text")


def format_by_start(head: str) -> str | None:
    return found.lastgroup if (found := _STARTS.match(head)) else None


def named_field(read_options: Reading) -> str | None:
    """A field that the source must have. Validation text may be plain, beside a corpus of records."""
    return None if getattr(read_options, "is_held_out", 0) else read_options.field or read_options.group_by


@contextlib.contextmanager
def _seekable(stream: BinaryIO, chunks: Iterable[bytes], origin: Origin) -> Iterator[BinaryIO]:
    """Zip and Parquet have their index at the end, so a stream goes to a temporary file first."""
    if origin.path and not compression_suffix(origin.path) and stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        copy.writelines(chunks)
        yield cast(BinaryIO, copy)


def _content(stream: BinaryIO, origin: Origin, reader: Reader, depth: int) -> Content:
    options, name, suffix = reader.options, origin.name, format_suffix(origin.name)
    if suffix not in ARCHIVES:
        head, rest = peek(chunks_of(stream))
        chunks, by_start = itertools.chain([head], rest), head.startswith(b"PAR1\x15") and "parquet"
        if (options.format or by_start or BY_SUFFIX.get(suffix)) == "parquet":
            with _seekable(stream, chunks, origin) as file:
                records = parquet_records(file, name, Fields(options, name, reader.id_field))
                yield from _naming_rows(record_content(records, name, reader), name, reader)
        else:
            yield from text_content(text_of(chunks, origin, options), suffix, reader)
        return
    if depth == _DEEPEST:
        raise ValueError(f"{name} is an archive inside {depth} others, which is past the limit; unpack it")
    reader.files_are_documents = True
    skipped, is_zip = Skipped(among_records=bool(options.field)), suffix == ".zip"
    with _seekable(stream, chunks_of(stream), origin) if is_zip else contextlib.nullcontext(stream) as file:
        for path, open_member in members(file, suffix, name):
            if skipped.keeps(path):
                with open_member() as data:
                    yield from _content(data, Origin(f"{name}/{path}"), reader, depth + 1)
    skipped.report(name)


def _records(stream: TextStream, suffix: str, reader: Reader) -> Iterator[Records] | None:
    """None for plain text. Slow imports are made only where they are needed, so that it starts quickly."""
    options, name, head = reader.options, stream.origin.name, stream.head
    kind = options.format or format_by_start(head) or BY_SUFFIX.get(suffix)
    fields, field = Fields(options, name, reader.id_field), named_field(options) or reader.id_field
    if kind in ("text", "mediawiki") and field:
        raise ValueError(f"{name} is read as {kind}, which has no field {field!r}; leave out that option")
    if kind == "mediawiki":
        from .mediawiki import articles

        return batched(articles(stream, options.errors))
    if kind == "jsonl" or (not kind and suffix == ".json" and re.search(r'\A\s*"|(?m:^) *[\[{]', head)):
        from .json_files import json_records

        # A list is the whole file's, unless each line has one of tokens.
        has_lines = "jsonl" in (options.format, BY_SUFFIX.get(suffix)) or re.search(r"\]\s*\n\s*\[", head)
        is_array = bool(re.match(r"\s*\[[ \t]*[\[{\r\n]" if has_lines else r"\s*\[", head))
        reader.line_format = "jsonl" if not is_array and re.match(r'\s*\S.*[}\]"]\s*\n', head) else None
        fields.unseen = set() if reader.is_partial else fields.unseen
        return json_records(stream, fields, is_array)
    if kind == "text" or not head.strip():
        return None
    first_row, delimiters = tables.start_of(head, name), tables.DELIMITERS[kind or "csv"]
    is_likely = kind or options.field or first_row
    if is_likely and (header := tables.find_header(head, delimiters, fields.names[0])):
        return tables.TableRecords(stream, header, fields)
    if first_row or field or options.format:
        rows = (next(iter(tables.first_rows(head, delimiter).values()), []) for delimiter in delimiters)
        hint = ", and for events --group-by too. If those are not names, the table has no header; add one"
        raise fields.missing(fields.names[0], first_row or max(rows, key=len), f"{hint}. {checks.IF_PLAIN}")
    return None


def text_content(stream: TextStream, suffix: str, reader: Reader, is_whole: bool = True) -> Content:
    options, name, head, reader.line_format = reader.options, stream.origin.name, stream.head, None
    if (records := _records(stream, suffix, reader)) is not None:
        yield from _naming_rows(record_content(records, name, reader), name, reader)
        return
    if options.format is None:
        checks.refuse_syntax(head, name)
    unit, has_html = checks.judged_unit(head, name, options), checks.judges_words(options) and "<br" in head
    reader.line_format = "text" if unit == "line" and not has_html else None
    if not head.strip() and (suffix in BY_SUFFIX or named_field(options)) and len(head) < 100:
        return  # an empty table has no documents
    blocks = lines_as_documents(stream.blocks(reader.separators, unit))
    if has_html:
        blocks = map(_without_html, blocks)
    if not reader.files_are_documents:
        yield from _naming_rows(blocks, name, reader)
        return
    yield from as_one_document(blocks, is_whole)
    if reader.ids is not None:
        reader.ids.append(name)


def _without_html(block: Block) -> Block:
    *documents, rest = block.decode().split("\n")
    texts = [checks.without_html(text).replace("\n", "\r") for text in [*documents, rest]]
    return Block("\n".join(texts).encode())


def _naming_rows(content: Iterable[Any], name: str, reader: Reader) -> Content:
    """The same content. If its documents need ids and have none, each is named by its file and row."""
    if reader.ids is None or reader.id_field or reader.options.group_by:
        yield from content
        return
    rows = 0
    for part in content:
        rows += part.data.count(b"\n") if isinstance(part, Block) else len(part.rows)
        yield part
    reader.ids += (f"{name}:{row}" for row in range(1, rows + 1))
