"""One pass over any source: its token ids go to a file, and its distinct tokens are counted."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from fastcbow.corpus.lexicon import LINE_END, Lexicon
from fastcbow.corpus.sources import Source
from fastcbow.corpus.sources.protocol import Reader, Records, TokenRows
from fastcbow.corpus.sources.text import LINES, Block, lines_of
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.options import Reading, TokenizerFunction
from fastcbow.system.progress import Progress, announcing_compiles

from .token_file import write_all

MIXED = "some of the corpus is text and some is lists of tokens; all must be of one kind"


class Encoding(NamedTuple):
    """What a pass over a source gives beside its tokens."""

    lexicon: Lexicon
    tokenization: Tokenization
    holds_items: bool
    empty_records: int = 0


def _only(kind: type, content: Iterable[Any]) -> Iterator[Any]:
    for item in content:
        if not isinstance(item, kind):
            where = f" ({item.place(0)} has tokens)" if isinstance(item, TokenRows) else ""
            raise ValueError(MIXED + where)
        yield item


def _tokenized(lines: Iterable[str], tokenizer: TokenizerFunction) -> Iterator[object]:
    for line in lines:
        tokens = tokenizer(line)
        if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
            raise TypeError(
                f"the tokenizer must return a list of tokens, but made {tokens!r:.60} of {line!r:.60}"
            )
        yield tokens


def encode_into(file: BinaryIO, folder: Path, source: Source, read_options: Reading) -> Encoding:
    """Write the source's tokens, with no phrases joined yet."""
    from .events import EventEncoder  # these load Numba
    from .text_encoder import TextEncoder
    from .token_encoder import TokenEncoder

    tokenization, total = Tokenization.of(read_options), None
    reader = Reader(read_options, tokenization.rules.separators if tokenization.is_built_in else LINES)
    with contextlib.closing(source.content(reader)) as opened:
        head = list(itertools.islice(opened, 1))
        kind = type(head[0]) if head else Block
        content: Iterable[Any] = _only(kind, itertools.chain(head, opened))
        encoder: Any
        if kind is not Block:
            encoder = EventEncoder(reader, folder) if kind is Records else TokenEncoder()
            tokenization = Tokenization("whitespace")
        elif tokenization.function:
            rows = _tokenized(lines_of(content), tokenization.function)
            place = "what the tokenizer made of line {:,} (counting from 0)".format
            encoder, content = TokenEncoder(), [TokenRows(rows, place)]
        else:
            encoder, total = TextEncoder(tokenization.rules, read_options.threads), source.size(read_options)
        with announcing_compiles("the tokenizer", read_options.progress):
            encoder.compile()
        last, words = LINE_END, 0
        progress = Progress("Reading", total, read_options.progress)
        with progress, contextlib.closing(encoder.encode(content)) as batches:
            for batch in batches:
                if len(batch) and batch[0] == last == LINE_END:  # one line end, wherever the batches were cut
                    batch = batch[1:]
                last, more = batch[-1] if len(batch) else last, int(np.count_nonzero(batch))
                write_all(file, batch, folder)
                words += more
                progress.update(min(encoder.bytes_read, total) if total else 0, more, f"{words:,} words")
    holds_items = kind is Records or (kind is TokenRows and encoder.are_integers)
    return Encoding(encoder.lexicon(), tokenization, holds_items, reader.empty_records)


def with_phrases(file: BinaryIO, folder: Path, encoding: Encoding, read_options: Reading) -> Encoding:
    """Join the phrases that are asked for, in a file that `encode_into` wrote."""
    if not read_options.phrases:
        return encoding
    from .phrases import join_phrases  # loads Numba

    lexicon, phrases = join_phrases(file, folder, encoding.lexicon, read_options)
    tokenization = dataclasses.replace(encoding.tokenization, phrases=phrases)
    return encoding._replace(lexicon=lexicon, tokenization=tokenization)
