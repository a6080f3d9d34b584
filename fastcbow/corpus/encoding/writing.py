"""One pass over any source: its token ids and its documents' ends go to files, and its tokens are counted."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from fastcbow.corpus.lexicon import Lexicon
from fastcbow.corpus.sources import Source
from fastcbow.corpus.sources.protocol import Kind, NumberedRows, Reader, Records, TokenRows, Verdict
from fastcbow.corpus.sources.text import Block
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.options import Reading, TokenizerFunction
from fastcbow.system.progress import Progress, announcing_compiles

from .document_ends import CorpusFiles, TokenWriter, count_ends_in_lines, count_ends_in_tokens

MIXED = "some of the corpus is text and some is lists of tokens; all must be of one kind"


class Encoding(NamedTuple):
    """What a pass over a source gives beside its tokens."""

    lexicon: Lexicon
    tokenization: Tokenization
    kind: Kind | None = None
    verdict: Verdict | None = None
    empty_records: int = 0


def reader_for(read_options: Reading) -> Reader:
    """The state for a new pass over a source, with these options."""
    return Reader(read_options, Tokenization.of(read_options))


def encode_into(files: CorpusFiles, source: Source, reader: Reader) -> Encoding:
    """Write the source's tokens, with no phrases joined yet."""
    options = reader.options
    writer = TokenWriter(files)
    with contextlib.closing(source.content(reader)) as opened:
        # This reads the start, whose verdict may change the tokenization.
        form, content = _of_one_form(opened)
        tokenization = reader.tokenization
        encoder = _encoder_for(form, reader, files)
        total_bytes = None
        if form is Block:
            content = _announced(content, writer)
            if tokenization.function:
                content = _tokenized(content, tokenization.function)
            else:
                total_bytes = source.size(options)
        with announcing_compiles("the tokenizer", options.progress):
            encoder.compile()
        progress = Progress("Reading", total_bytes, options.progress)
        with progress, contextlib.closing(encoder.encode(content)) as batches:
            for batch in batches:
                words = writer.write(batch)
                bytes_read = min(encoder.bytes_read, total_bytes) if total_bytes else 0
                progress.update(bytes_read, words, f"{writer.words:,} words")

    holds_items = form is Records or bool(tokenization.separator or options.separator)
    verdict = reader.verdict
    if source.kind and not (verdict and verdict.kind == source.kind):
        verdict = Verdict(source.kind, "as the source declares")
    return Encoding(
        lexicon=encoder.lexicon(),
        tokenization=tokenization if form is Block else Tokenization("whitespace"),
        kind=source.kind or ("items" if holds_items else None),
        verdict=Verdict(**verdict.stored()) if verdict else None,
        empty_records=reader.empty_records,
    )


def _encoder_for(form: type, reader: Reader, files: CorpusFiles) -> Any:
    """The encoder for this type of content. Each is imported only if it is needed, and loads Numba."""
    tokenization = reader.tokenization
    if form is Records:
        from .events import EventEncoder

        return EventEncoder(reader, files.folder)
    if form is NumberedRows:
        from .number_encoder import NumberEncoder

        return NumberEncoder()
    if form is TokenRows or tokenization.function:
        from .token_encoder import TokenEncoder

        return TokenEncoder()
    if tokenization.separator:
        from .item_encoder import ItemEncoder

        return ItemEncoder(tokenization.separator, reader.options.threads)
    from .text_encoder import TextEncoder

    return TextEncoder(tokenization.rules, reader.options.threads, keeps_empty_lines=True)


def _is_blank(part: object) -> bool:
    return isinstance(part, Block) and part.data.isspace()


def _of_one_form(content: Iterator[Any]) -> tuple[type, Iterator[Any]]:
    """The type of the content's parts, and the content again. Empty documents fit any type."""
    head = []
    for part in content:
        head.append(part)
        if not _is_blank(part):
            break
    form = type(head[-1]) if head else Block

    def parts() -> Iterator[Any]:
        for part in itertools.chain(head, content):
            if isinstance(part, form):
                yield part
            elif form is TokenRows and _is_blank(part):
                yield TokenRows([[]] * part.data.count(b"\n"), str)
            else:
                where = f" ({part.place(0)} has tokens)" if isinstance(part, TokenRows) else ""
                raise ValueError(MIXED + where)

    return form, parts()


def _announced(blocks: Iterable[Block], writer: TokenWriter) -> Iterator[Block]:
    """The same blocks, after the writer has been told which of their line ends close a document."""
    for block in blocks:
        writer.announce(block.document_end_flags())
        yield block


def _tokenized(blocks: Iterable[Block], tokenizer: TokenizerFunction) -> Iterator[TokenRows]:
    """What a user's function makes of each line. It never sees an empty one."""

    def tokens_of(line: str) -> object:
        tokens = tokenizer(line) if line else []
        if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
            raise TypeError(
                f"the tokenizer must return a list of tokens, but made {tokens!r:.60} of {line!r:.60}"
            )
        return tokens

    def rows_of(lines: list[str]) -> TokenRows:
        return TokenRows(map(tokens_of, lines), lambda row: f"what the tokenizer made of {lines[row]!r:.60}")

    return (rows_of(block.lines()) for block in blocks)


def with_phrases(files: CorpusFiles, encoding: Encoding, read_options: Reading) -> Encoding:
    """Join the phrases that are asked for, in files that `encode_into` wrote."""
    if not read_options.phrases:
        return encoding
    from .phrases import join_phrases  # loads Numba

    count_ends_in_lines(files)
    lexicon, phrases = join_phrases(files.tokens, files.folder, encoding.lexicon, read_options)
    count_ends_in_tokens(files)
    tokenization = dataclasses.replace(encoding.tokenization, phrases=phrases)
    return encoding._replace(lexicon=lexicon, tokenization=tokenization)
