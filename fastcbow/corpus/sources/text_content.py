"""Reading one stream of text in the format that its options, its name or its start gives."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from fastcbow.corpus.tokenization import ModelReading
from fastcbow.options import Reading

from . import accepting, checks, cleaning, cures, headers, printed_lists, table_shapes
from .fields import Fields
from .paths import BY_SUFFIX
from .protocol import Content, Reader, Records, Verdict
from .record_content import record_content
from .records import batched
from .tables import TableRecords
from .text import LINES, Block, TextStream, as_one_document, lines_as_documents

_JSON = r"""\s*(\[\s*)*(\{\s*("[^"\n]*"|'[^'\n]*')\s*:|\[\s*("[^"\n]*"\s*[,\]]|\d+(, ?\d+)+\]\s*[,\n\]]))"""
_STARTS = re.compile(rf"(?P<jsonl>{_JSON})|(?P<mediawiki>\s*(<[?!][^>]*>\s*)*<mediawiki)")
_IF_NO_RECORDS = f"Or, {cures.WALKS}; {cures.SEPARATOR}. {cures.IF_PLAIN}"
_BYTES_TO_FIND_A_TABLE = 1 << 20


def format_by_start(head: str) -> str | None:
    """The format that a text's start shows, if it is JSON or a MediaWiki dump."""
    found = _STARTS.match(head)
    return found.lastgroup if found else None


def named_field(reader: Reader) -> str | None:
    """A field that the source must have. Validation text may be plain, beside a corpus of records."""
    options = reader.options
    if isinstance(options, ModelReading) and options.is_held_out:
        return None
    return options.field or options.group_by or reader.id_field


def text_content(stream: TextStream, suffix: str, reader: Reader) -> Content:
    """The text, tokens or records in a stream. Slow imports are made only where they are needed."""
    options = reader.options
    name = stream.origin.name
    fields = Fields(reader, name)
    kind = options.format or format_by_start(stream.head) or BY_SUFFIX.get(suffix)
    reader.line_format = None
    if kind in ("text", "mediawiki") and (field := named_field(reader)):
        raise ValueError(f"{name} is read as {kind}, which has no field {field!r}; leave out that option")

    records: Iterable[Records] | None
    if kind == "mediawiki":
        from .mediawiki import articles

        records = batched(articles(stream, options.errors))
    elif kind == "jsonl" or (
        not kind and suffix == ".json" and re.search(r'\A\s*"|(?m:^) *[\[{]', stream.head)
    ):
        records = _json_records(stream, suffix, fields, reader)
    elif not stream.head and (kind in ("csv", "tsv") or named_field(reader)):
        return  # an empty table has no documents
    elif _has_printed_lists(stream.head, kind, reader):
        records = _lines_as_records(stream)
    else:
        verdict = checks.judge(stream.head, name, options)
        if not kind and reader.verdict and reader.verdict.kind == "prose":
            verdict = accepting.among_prose(verdict, stream.head)
        records = _table_records(stream, kind, verdict, fields, reader)
        if records is None:
            stream = _without_late_table(stream, kind, verdict, fields)
            yield from _plain_content(stream, verdict, reader)
            return
    yield from naming_rows(record_content(records, fields, reader), name, reader)


def _json_records(stream: TextStream, suffix: str, fields: Fields, reader: Reader) -> Iterator[Records]:
    from .json_files import json_records

    head = stream.head
    # A list is the whole file's, unless each line has one of tokens.
    has_lines = "jsonl" in (reader.options.format, BY_SUFFIX.get(suffix)) or re.search(r"\]\s*\n\s*\[", head)
    is_array = bool(re.match(r"\s*\[[ \t]*[\[{\r\n]" if has_lines else r"\s*\[", head))
    if not is_array and re.match(r'\s*\S.*[}\]"]\s*\n', head):
        reader.line_format = "jsonl"
    return json_records(stream, fields, is_array)


def _has_printed_lists(head: str, kind: str | None, reader: Reader) -> bool:
    """Whether each line is a list as Python prints it."""
    if kind == "text" or not head.startswith("[") or named_field(reader):
        return False
    is_judged = reader.options.tokenizer in (None, "whitespace")
    return is_judged and printed_lists.are_lists(head.splitlines()[:20])


def _lines_as_records(stream: TextStream) -> Iterator[Records]:
    line = 1
    for block in stream.blocks(LINES, "record"):
        lines = block.decode().removesuffix("\n").split("\n")
        yield Records([lines], stream.origin.lines(range(line, line + len(lines))))
        line += len(lines)


def _table_records(
    stream: TextStream, kind: str | None, verdict: Verdict, fields: Fields, reader: Reader
) -> TableRecords | None:
    """The records under a header that has the field. None for a text that is no table, and need not be one."""
    options = reader.options
    if kind == "text" or not stream.head.strip():
        return None
    delimiters = _delimiters(kind, options)
    is_table = verdict.kind == "table"
    may_have_header = kind or options.field or is_table
    if may_have_header and (header := headers.find_header(stream.head, delimiters, fields.names[0])):
        return TableRecords(stream, header, fields)
    if not (is_table or named_field(reader) or options.format):
        return None

    _refuse_late_header(stream.head, delimiters, fields)
    raise _no_such_column(stream.head, delimiters, verdict, fields, reader)


def _no_such_column(
    head: str, delimiters: list[str], verdict: Verdict, fields: Fields, reader: Reader
) -> ValueError:
    """The error for a table without the field. The likeliest cure comes first."""
    first_rows = [row for sign in delimiters for row in table_shapes.first_rows(head, sign, 1).values()]
    names = list(verdict.first_row) or max(first_rows, key=len, default=[])
    if_no_header = "If those are not names, the table has no header; add one"
    if named_field(reader):
        return fields.missing(fields.names[0], names, f". {if_no_header}")
    if verdict.reason.endswith(table_shapes.TWO_NAMES):
        return ValueError(
            f"{fields.name} is a table with two names in each row, such as {names!r:.80}; {cures.WALKS}; "
            f"{cures.SEPARATOR}. If each row is an event, name the columns with --field and --group-by (field= and "
            f"group_by= in Python), and add a header if there is none. {cures.IF_PLAIN}"
        )
    if any(map(table_shapes.NUMBER.fullmatch, verdict.first_row)):
        return ValueError(
            f"{fields.name} is {verdict}, but it has no header. Add one, and name the column to read with --field, "
            f"and for events their user's with --group-by (field= and group_by= in Python). {_IF_NO_RECORDS}"
        )
    hint = f", and for events --group-by too. {if_no_header}"
    if verdict.kind == "table":
        hint += f". It was taken for {verdict}"
    return fields.missing(fields.names[0], names, f"{hint}. {_IF_NO_RECORDS}")


def _delimiters(kind: str | None, options: Reading) -> list[str]:
    """The signs that may stand between a table's cells, the likeliest first."""
    likeliest = "\t" if kind == "tsv" else ","
    delimiters = list(dict.fromkeys([likeliest, ",", ";", *table_shapes.DELIMITERS]))
    if options.group_by:
        return [*delimiters, " "]
    if options.separator in delimiters and not options.field:
        delimiters.remove(options.separator)
    return delimiters


def _refuse_late_header(head: str, delimiters: Iterable[str], fields: Fields) -> None:
    if header := headers.late_header(head, delimiters, fields.names[0]):
        raise ValueError(_late_table(fields.name, f"whose header is on line {header.last_line:,}"))


def _late_table(name: str, which: str) -> str:
    return (
        f"{name} holds a table {which}, past the limit of {headers.LATEST_HEADER} rows for a header; delete the lines "
        f"above it. {cures.IF_PLAIN}"
    )


def _without_late_table(stream: TextStream, kind: str | None, verdict: Verdict, fields: Fields) -> TextStream:
    """The same stream, unless its start only hides a table. A file that is named like one is searched further."""
    if kind == "text" or verdict.kind not in ("prose", "text"):
        return stream
    if kind is None:
        _refuse_late_header(stream.head, table_shapes.DELIMITERS, fields)
        return stream
    head, stream = stream.longer_head(_BYTES_TO_FIND_A_TABLE)
    _refuse_late_header(head, table_shapes.DELIMITERS, fields)
    later_lines = head.splitlines(keepends=True)[headers.LATEST_HEADER :]
    tails = ("".join(later_lines[-count:-1]) for count in (50, 8))
    if table := next(filter(None, map(table_shapes.delimited_table, tails)), None):
        raise ValueError(
            _late_table(fields.name, f"with rows such as {table.first_row!r:.80} that starts late")
        )
    return stream


def _plain_content(stream: TextStream, verdict: Verdict, reader: Reader) -> Content:
    name = stream.origin.name
    if not reader.is_partial:
        accepting.accept(verdict, stream.head, name, reader)
    if verdict.noise and not reader.is_partial:
        stream = stream._replace(chunks=_without_noise(stream, verdict.noise))
    has_tags = "<br" in stream.head or bool(verdict.noise)  # subtitles have <i>
    is_cleaned = has_tags and checks.judges_words(reader.options) and reader.tokenization.name == "words"
    if verdict.unit == "line" and not is_cleaned and not verdict.noise:
        reader.line_format = "text"

    blocks = lines_as_documents(stream.blocks(reader.separators, verdict.unit))
    if is_cleaned:
        blocks = map(_cleaned, blocks)
    if not reader.files_are_documents:
        yield from naming_rows(blocks, name, reader)
        return
    yield from as_one_document(blocks, is_whole=not reader.file_goes_on)
    if reader.ids is not None:
        reader.ids.append(name)


def _without_noise(stream: TextStream, noise: Iterable[re.Pattern[str]]) -> Iterator[bytes]:
    for block in lines_as_documents(stream.blocks(LINES)):
        text = block.decode()
        for pattern in noise:
            text = pattern.sub("", text)
        yield text.encode()


def _cleaned(block: Block) -> Block:
    """The block without HTML, and with as many documents as before."""
    documents = block.decode().split("\n")
    return Block("\n".join(cleaning.cleaned(text).replace("\n", "\r") for text in documents).encode())


def naming_rows(content: Iterable[Any], name: str, reader: Reader) -> Content:
    """The same content. If its documents need ids and have none, each is named by its file and row."""
    if reader.ids is None or reader.id_field or reader.options.group_by:
        yield from content
        return
    rows = 0
    for part in content:
        rows += part.data.count(b"\n") if isinstance(part, Block) else len(part.rows)
        yield part
    reader.ids += (f"{name}:{row}" for row in range(1, rows + 1))
