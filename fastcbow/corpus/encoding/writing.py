"""One pass over any source: its token ids go to a file, and its distinct tokens are counted."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

import numpy as np

from fastcbow.corpus.lexicon import LINE_END, Lexicon
from fastcbow.corpus.sources import Source
from fastcbow.corpus.sources.protocol import Request, TokenRows
from fastcbow.corpus.sources.remarks import Remarks
from fastcbow.corpus.sources.text import LINES, Part, lines_of
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.options import Reading, TokenizerFunction
from fastcbow.system.progress import Progress, announcing_compiles

from .token_file import write_all

Kind = TypeVar("Kind", Part, TokenRows)
MIXED = "some of the corpus is text and some is lists of tokens; all must be of one kind"


class Encoding(NamedTuple):
    """What a pass over a source gives beside its tokens."""

    lexicon: Lexicon
    tokenization: Tokenization
    remarks: Remarks


def _only(kind: type[Kind], content: Iterable[Part | TokenRows]) -> Iterator[Kind]:
    for item in content:
        if not isinstance(item, kind):
            raise ValueError(
                f"{MIXED}{f' ({item.place(0)} has tokens)' if isinstance(item, TokenRows) else ''}"
            )
        yield item


def _tokenized(lines: Iterable[str], tokenizer: TokenizerFunction) -> Iterator[object]:
    for line in lines:
        tokens = tokenizer(line)
        if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
            raise TypeError(
                f"the tokenizer must return a list of tokens, but made {tokens!r:.60} of {line!r:.60}"
            )
        yield tokens


def encode_into(file: BinaryIO, folder: Path, source: Source, how: Reading) -> Encoding:
    """Write the source's tokens, with no phrases joined yet."""
    tokenization, remarks = Tokenization.of(how), Remarks()
    request = Request(how, tokenization.rules.separators if tokenization.is_built_in else LINES, remarks)
    with contextlib.closing(source.content(request)) as opened:
        head = list(itertools.islice(opened, 1))
        content = itertools.chain(head, opened)
        if head and isinstance(head[0], TokenRows):
            tokenization = Tokenization("whitespace")
            lexicon, are_integers = _encode_tokens(file, folder, _only(TokenRows, content), how)
            remarks.holds_items = are_integers or how.group_by is not None
        elif callable(how.tokenizer):
            rows = _tokenized(lines_of(_only(Part, content), how.unit), how.tokenizer)
            place = "what the tokenizer made of line {:,} (counting from 0)".format
            lexicon, _ = _encode_tokens(file, folder, [TokenRows(rows, place)], how)
        else:
            lexicon = _encode_text(file, folder, _only(Part, content), source.size(how), how)
    return Encoding(lexicon, tokenization, remarks)


def with_phrases(file: BinaryIO, folder: Path, encoding: Encoding, how: Reading) -> Encoding:
    """Join the phrases that are asked for, in a file that `encode_into` wrote."""
    if not how.phrases:
        return encoding
    from .phrases import join_phrases  # loads Numba

    lexicon, phrases = join_phrases(file, folder, encoding.lexicon, how)
    return Encoding(lexicon, dataclasses.replace(encoding.tokenization, phrases=phrases), encoding.remarks)


def _encode_tokens(
    file: BinaryIO, folder: Path, batches: Iterable[TokenRows], how: Reading
) -> tuple[Lexicon, bool]:
    from .token_encoder import TokenEncoder  # loads Numba

    encoder = TokenEncoder()
    with announcing_compiles("the tokenizer", how.progress):
        encoder.compile()
    _write(encoder.encode(batches), file, folder, Progress("Reading", None, how.progress), lambda: 0)
    return encoder.lexicon(), encoder.are_integers


def _encode_text(
    file: BinaryIO, folder: Path, parts: Iterable[Part], total: int | None, how: Reading
) -> Lexicon:
    from .text_encoder import TextEncoder  # loads Numba

    encoder = TextEncoder(Tokenization.of(how).rules, how.threads)
    with announcing_compiles("the tokenizer", how.progress):
        encoder.compile()
    progress = Progress("Reading", total, how.progress)
    _write(encoder.encode(parts), file, folder, progress, lambda: min(encoder.bytes_read, total or 0))
    return encoder.lexicon()


def _write(
    batches: Generator[np.ndarray, None, None],
    file: BinaryIO,
    folder: Path,
    progress: Progress,
    done: Callable[[], int],
) -> None:
    """Every line ends with exactly one line end, wherever the batches were cut."""
    last, words = LINE_END, 0
    with progress, contextlib.closing(batches):
        for batch in batches:
            if len(batch) and batch[0] == last == LINE_END:
                batch = batch[1:]
            if not len(batch):
                continue
            last = batch[-1]
            write_all(file, batch, folder)
            more = int(np.count_nonzero(batch))
            words += more
            progress.update(done(), more, f"{words:,} words")
