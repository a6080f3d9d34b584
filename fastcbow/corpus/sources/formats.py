"""Choosing a file's format by its options, its name or its start, and reading it in that."""

import re
from collections.abc import Iterator

from fastcbow.options import Reading

from . import checks, tables
from .protocol import Content, Reader, Records
from .records import Fields, record_content
from .text import Block, TextStream

BY_SUFFIX = {
    ".jsonl": "jsonl", ".ndjson": "jsonl", ".jsonlines": "jsonl", ".jl": "jsonl", ".csv": "csv", ".tsv": "tsv",
    ".tab": "tsv", ".parquet": "parquet", ".pq": "parquet",
}  # fmt: skip
_JSON = re.compile(
    r"""\s*(\[\s*)*(\{\s*("[^"\n]*"|'[^'\n]*')\s*:|\[\s*("[^"\n]*"\s*[,\]]|\d+(, ?\d+)+\]\s*[,\n\]]))"""
)
_DUMP = re.compile(r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<mediawiki", re.DOTALL)
_RECORD_ON_A_LINE = re.compile(r'\s*[{\["][^\n]*[}\]"][ \r]*\n')


def format_by_start(head: str) -> str | None:
    return "jsonl" if _JSON.match(head) else "mediawiki" if _DUMP.match(head) else None


def named_field(read_options: Reading) -> str | None:
    """A field that the source must have. Held-out text may be plain, beside a corpus of records."""
    return (
        None if getattr(read_options, "is_held_out", False) else read_options.field or read_options.group_by
    )


def _records(stream: TextStream, suffix: str, reader: Reader) -> Iterator[Records] | None:
    """None for plain text. Most readers are imported only when they are needed, so that it starts quickly."""
    options, name, head = reader.options, stream.origin.name, stream.head
    kind = options.format or format_by_start(head) or BY_SUFFIX.get(suffix)
    if suffix == ".json" and not kind and head.lstrip().startswith(("[", "{", '"')):
        kind = "jsonl"
    if kind in ("text", "mediawiki") and (field := named_field(options)):
        raise ValueError(
            f"{name} is read as {kind}, which has no field {field!r}; leave out that option or the format"
        )
    if kind == "text":
        return None
    if kind == "mediawiki":
        from .mediawiki import mediawiki_records

        return mediawiki_records(stream, options.errors)
    fields = Fields(options, name)
    if kind == "jsonl":
        from .json_files import is_array, json_records

        as_array = is_array(head, has_lines=(options.format or BY_SUFFIX.get(suffix)) == "jsonl")
        reader.line_format = "jsonl" if not as_array and _RECORD_ON_A_LINE.match(head) else None
        if reader.is_partial:
            fields.unseen.clear()
        return json_records(stream, fields, as_array)
    is_table = bool(named_field(options) or options.format)
    first_row = None if is_table else tables.table_start(head)
    may_be_table = kind or is_table or first_row or options.field
    if may_be_table and (header := tables.find_header(head, tables.DELIMITERS[kind or "csv"], fields)):
        return tables.table_records(stream, header, fields)
    if (is_table and head.strip()) or first_row:
        hint = ", and for a table of events --group-by too. If those are not names, the table has no header; add one"
        row = first_row or tables.table_start(head) or tables.widest_row(head)
        raise fields.missing(fields.names[0], row, hint + ("" if is_table else f". {checks.IF_PLAIN}"))
    return None


def text_content(stream: TextStream, suffix: str, reader: Reader) -> Content:
    options, name, head = reader.options, stream.origin.name, stream.head
    reader.line_format = None
    if (records := _records(stream, suffix, reader)) is not None:
        yield from record_content(records, name, reader)
        return
    has_breaks = checks.judges_words(options) and not reader.is_partial and "<br" in head
    if options.format is None:
        checks.refuse_markup(head, name)
        checks.refuse_labels(head, name)
    if checks.judges_words(options):
        checks.refuse_other_than_words(head, name)
    unit = options.unit or ("paragraph" if checks.is_wrapped(head) else "line")
    reader.line_format = "text" if unit == "line" and not has_breaks else None
    for block in stream.blocks(reader.separators, unit):
        yield Block(checks.without_html(block.decode()).encode()) if has_breaks else block
