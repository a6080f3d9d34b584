"""One pass over any source: its token ids go to a file, and its distinct tokens are counted."""

import contextlib
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import BinaryIO

import numpy as np

from fastcbow.corpus.lexicon import LINE_END, Lexicon
from fastcbow.corpus.sources import Source
from fastcbow.corpus.tokenization import Tokenization
from fastcbow.corpus.tokenizers import BUILT_IN
from fastcbow.options import Reading, TokenizerFunction
from fastcbow.system.progress import Progress, announcing_compiles


def _tokenized(lines: Iterable[str], tokenizer: TokenizerFunction) -> Iterator[object]:
    for line in lines:
        tokens = tokenizer(line)
        if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
            raise TypeError(
                f"the tokenizer must return a list of tokens, but made {tokens!r:.60} of {line!r:.60}"
            )
        yield tokens


def encode_into(file: BinaryIO, place: str, source: Source, how: Reading) -> tuple[Lexicon, Tokenization]:
    """Write the source's tokens, and return its lexicon and the tokenization that fits it."""
    if (rows := source.token_rows()) is not None:
        return _encode_tokens(file, place, rows, how), Tokenization("whitespace")
    if callable(how.tokenizer):
        lexicon = _encode_tokens(file, place, _tokenized(source.lines(how), how.tokenizer), how)
    else:
        lexicon = _encode_text(file, place, source, how.tokenizer, how)
    return lexicon, Tokenization.of(how.tokenizer)


def _encode_tokens(file: BinaryIO, place: str, rows: Iterable[object], how: Reading) -> Lexicon:
    from .token_encoder import TokenEncoder  # loads Numba

    encoder = TokenEncoder()
    with announcing_compiles("the tokenizer", how.progress):
        encoder.compile()
    _write(encoder.encode(rows), file, place, Progress("Reading", None, how.progress), lambda: 0)
    return encoder.lexicon()


def _encode_text(file: BinaryIO, place: str, source: Source, rules: str, how: Reading) -> Lexicon:
    from .text_encoder import TextEncoder  # loads Numba

    encoder, total = TextEncoder(BUILT_IN[rules], how.threads), source.size()
    with announcing_compiles("the tokenizer", how.progress):
        encoder.compile()
    with contextlib.closing(source.parts(how, BUILT_IN[rules].separators)) as parts:
        progress = Progress("Reading", total, how.progress)
        _write(encoder.encode(parts), file, place, progress, lambda: min(encoder.bytes_read, total or 0))
    return encoder.lexicon()


def _write(
    batches: Generator[np.ndarray, None, None],
    file: BinaryIO,
    place: str,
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
