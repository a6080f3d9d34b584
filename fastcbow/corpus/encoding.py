"""One pass over any source: its token ids go to a file, and its distinct tokens are counted."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ..options import Reading
from ..progress import Progress, announcing_compiles
from .lexicon import LINE_END, Lexicon
from .sources import Files, rows_of, text_bytes
from .text import checked_lines, file_lines, file_parts, string_parts
from .tokenizers import BUILT_IN, LINE_BREAK


class Span(NamedTuple):
    """A file, or a range of its bytes that starts and ends with a line."""

    name: str
    start: int = 0
    stop: int | None = None


class Spans(tuple[Span, ...]):
    """A source that is one worker's share of some files."""


def _tokenized(lines: Iterable[str], tokenizer: Callable[[str], Any]) -> Iterator[Any]:
    for line in lines:
        tokens = tokenizer(line)
        if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
            raise TypeError(
                f"the tokenizer must return a list of tokens, but made {tokens!r:.60} of {line!r:.60}"
            )
        yield tokens


def encode_into(file: BinaryIO, place: str, source: Any, how: Reading) -> tuple[Lexicon, str]:
    """Write the source's tokens, and return its lexicon and the name of the tokenizer that fits it."""
    spans = Spans(map(Span, source.paths)) if isinstance(source, Files) else source
    from_files = isinstance(spans, Spans)
    is_text, rows = (True, iter(())) if from_files else rows_of(source)

    if not is_text or callable(how.tokenizer):
        name = "whitespace"
        if is_text and callable(how.tokenizer):
            if from_files:
                lines = (line for span in spans for line in file_lines(span.name, how, *span[1:]))
            else:
                lines = (line for row in checked_lines(rows) for line in LINE_BREAK.split(row) if line)
            name, rows = "function", _tokenized(lines, how.tokenizer)
        from .token_encoder import TokenEncoder  # loads Numba

        tokens = TokenEncoder()
        with announcing_compiles("the tokenizer", how.progress):
            tokens.compile()
        _write(tokens.encode(rows), file, place, Progress("Reading", None, how.progress), lambda: 0)
        return tokens.lexicon(), name

    from .text_encoder import TextEncoder  # loads Numba

    tokenizer = BUILT_IN[how.tokenizer]
    text = TextEncoder(tokenizer, how.threads)
    with announcing_compiles("the tokenizer", how.progress):
        text.compile()
    if from_files:
        parts = (
            part for span in spans for part in file_parts(span.name, how, tokenizer.separators, *span[1:])
        )
    else:
        parts = (part for part in string_parts(checked_lines(rows), tokenizer.separators))
    total = text_bytes(source) if isinstance(source, Files) else None
    with contextlib.closing(parts):
        progress = Progress("Reading", total, how.progress)
        _write(text.encode(parts), file, place, progress, lambda: min(text.bytes_read, total or 0))
    return text.lexicon(), how.tokenizer


def _write(batches: Any, file: BinaryIO, place: str, progress: Progress, done: Callable[[], int]) -> None:
    """Every line ends with exactly one line end, wherever the batches were cut."""
    last, words = LINE_END, 0
    with progress, contextlib.closing(batches):
        for batch in batches:
            if len(batch) and batch[0] == last == LINE_END:
                batch = batch[1:]
            if not len(batch):
                continue
            last, unwritten = batch[-1], batch.view(np.uint8)
            try:
                while len(unwritten):
                    unwritten = unwritten[file.write(unwritten.data) :]
            except OSError as error:
                raise OSError(
                    error.errno, f"cannot write the encoded corpus in {place}: {error.strerror}"
                ) from error
            more = int(np.count_nonzero(batch))
            words += more
            progress.update(done(), more, f"{words:,} words")
