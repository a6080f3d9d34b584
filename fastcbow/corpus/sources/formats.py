"""Choosing a file's format, and reading it in that. A new format is a reader of batches, and a line here."""

import re
from collections.abc import Iterator

from fastcbow.options import Reading

from .archives import Document, seekable
from .protocol import Content, Request
from .records import Batch, Texts, record_content
from .text import Text, chunks_of, text_of

_BY_SUFFIX = {
    ".jsonl": "jsonl", ".ndjson": "jsonl", ".jsonlines": "jsonl", ".json": "json", ".csv": "csv", ".tsv": "tsv",
    ".tab": "tsv", ".parquet": "parquet", ".pq": "parquet", ".xml": "xml",
}  # fmt: skip
_RECORD_ON_A_LINE = re.compile(r'\s*\{ *"[^\n]*(\}[ \r]*\n|\Z)')


def named_format(suffix: str, how: Reading) -> str:
    """A value of the option `format`; or "json" or "xml", where only the content can tell."""
    # Wikipedia's dumps in parts are named like enwiki-latest-pages-articles1.xml-p1p41242.bz2.
    return how.format or _BY_SUFFIX.get(suffix.partition("-p")[0], "text")


def document_content(request: Request, document: Document) -> Content:
    origin, how = document.origin, request.how
    if named_format(document.suffix, how) != "parquet":
        text = text_of(chunks_of(document.stream, document.length), origin, how)
        yield from text_content(text, document.suffix, request)
        return
    from .arrow import parquet_batches

    with seekable(document) as stream:
        yield from record_content(parquet_batches(stream, origin.name, how), origin.name, request)


def text_content(text: Text, suffix: str, request: Request) -> Content:
    """Each reader is imported only when it is needed, so that plain text starts quickly."""
    how, name = request.how, text.origin.name
    kind = named_format(suffix, how)
    batches: Iterator[Batch | Texts] | None = None
    if kind == "jsonl" or (kind == "json" and (how.field or _RECORD_ON_A_LINE.match(text.head))):
        from .jsonl import jsonl_batches

        batches = jsonl_batches(text, how)
    elif kind == "mediawiki" or (kind == "xml" and "<mediawiki" in text.head[:500]):
        from .mediawiki import mediawiki_batches

        batches = mediawiki_batches(text, how.errors)
    elif kind in ("csv", "tsv"):
        from .tables import find_header, table_batches

        batches = table_batches(text, header) if (header := find_header(text, kind, how)) else None
    if batches is not None:
        yield from record_content(batches, name, request)
    else:
        request.remarks.look_at(name, suffix, text.head, how)
        yield from text.parts(request.separators, how.unit)
