"""A corpus of gensim's kind as blocks of token ids.

Local files and what lies in memory are encoded once, as one block. Any other iterable may give new sentences on each
pass, so it is encoded anew each time, in blocks of a limited size.
"""

import dataclasses
import itertools
import os
import re
import tempfile
from collections.abc import Generator, Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np

from fastcbow.corpus.encoding.numbering import Numbering
from fastcbow.corpus.encoding.token_file import write_all
from fastcbow.corpus.folder import map_tokens
from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, OVERLONG
from fastcbow.corpus.sources import text
from fastcbow.corpus.tokenizers import BUILT_IN, WHITE_SPACE, Tokenizer
from fastcbow.system.files import reading
from fastcbow.system.threads import ThreadPool

from .sentences import MAX_WORDS_IN_BATCH, LineSentence

_BLOCK_TOKENS = 1 << 21
_JOINED_TOKENS = 1 << 16
# A smaller corpus is not worth loading or compiling the splitter for.
_LARGE_FILE_BYTES = 1 << 23
_MANY_TOKENS = 1_500_000
_MODULES_OF_LINE_READERS = (LineSentence.__module__, "gensim.models.word2vec")
_LIKE_STR_SPLIT = Tokenizer(WHITE_SPACE, lambda pieces: re.sub(r"[^\S\n]", " ", pieces))


@dataclasses.dataclass(eq=False)
class Block:
    """Some sentences as token ids."""

    tokens: np.ndarray  # uint32: LINE_END, or FIRST_ID plus a place in `keys`
    keys: list[Hashable]  # in the order of their first appearance
    counts: np.ndarray  # of each key
    sentences: int

    @property
    def words(self) -> int:
        return int(self.counts.sum())


def encode_whole(corpus: Any, threads: int) -> Block | None:
    """Return the corpus as one block, or None if it has to be read on each pass."""
    if is_in_memory(corpus):
        block = _encode_strings(corpus, threads) if _has_many_strings(corpus) else None
        return block or _encode_objects(iter(corpus))
    paths = _files_of(corpus)
    if not paths:
        return None
    if sum(path.stat().st_size for path in paths) < _LARGE_FILE_BYTES:
        return _encode_objects(iter(corpus))
    return _encode_text(_text_of(paths), _LIKE_STR_SPLIT, threads)


def encode_in_blocks(corpus: Iterable[Any]) -> Generator[Block, None, None]:
    """Make one pass over the corpus. The next block is read while the caller trains on this one."""
    with ThreadPool(1) as reader:
        # What `__iter__` opens, such as a connection of sqlite3, may be tied to its thread.
        sentences = reader.submit(iter, corpus).result()
        block = reader.submit(_encode_objects, sentences, _BLOCK_TOKENS).result()
        while block.sentences:
            following = reader.submit(_encode_objects, sentences, _BLOCK_TOKENS)
            yield block
            block = following.result()


def is_in_memory(corpus: Any) -> bool:
    """Return whether it is a list, a tuple, an array or a column of a table."""
    return type(corpus) in (list, tuple) or hasattr(corpus, "__array__")


def _files_of(corpus: Any) -> list[Path]:
    """Return the local files that a `LineSentence` or `PathLineSentences` reads whole, and else none."""
    kind = type(corpus)
    if kind.__module__ not in _MODULES_OF_LINE_READERS:
        return []
    if kind.__name__ not in ("LineSentence", "PathLineSentences"):
        return []
    if corpus.limit is not None or corpus.max_sentence_length != MAX_WORDS_IN_BATCH:
        return []
    sources = [corpus.source] if kind.__name__ == "LineSentence" else corpus.input_files
    return [*map(Path, sources)] if all(map(is_local_file, sources)) else []


def is_local_file(source: object) -> bool:
    # Path.is_file would raise on a long text given in place of a path.
    return isinstance(source, str | os.PathLike) and os.path.isfile(source)  # noqa: PTH113


def fingerprint_of(corpus: Any) -> object:
    """Return a value that changes when the corpus does, or None if there is no such value."""
    if is_in_memory(corpus):
        return hash(tuple(map(hash, map(tuple, corpus))))
    statuses = [path.stat() for path in _files_of(corpus)]
    return [(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns) for status in statuses] or None


def _encode_objects(sentences: Iterator[Any], enough: float = np.inf) -> Block:
    numbering = Numbering()
    tokens = numbering.encode(sentences, enough)
    tokens.flags.writeable = False  # as a mapped file is, so that the same machine code serves both
    keys = numbering.tokens
    counts = np.zeros(FIRST_ID + len(keys), np.int64)
    np.add.at(counts, tokens, 1)  # np.bincount would copy the tokens at twice their size
    return Block(tokens=tokens, keys=keys, counts=counts[FIRST_ID:], sentences=int(counts[LINE_END]))


def _has_many_strings(sentences: Any) -> bool:
    """Return whether these sentences are long in all, and start with a plain string."""
    if sum(map(len, sentences)) < _MANY_TOKENS:
        return False
    return type(next(itertools.chain.from_iterable(sentences), None)) is str


def _encode_strings(sentences: Any, threads: int) -> Block | None:
    """Encode the sentences as text, which is twice as fast. Return None if that would change a token."""
    text_bytes = 0

    def chunks() -> Iterator[bytes]:
        nonlocal text_bytes
        for some in text.in_batches(sentences, len, _JOINED_TOKENS, _JOINED_TOKENS):
            chunk = "\n".join([*map(" ".join, some), ""]).encode()
            text_bytes += len(chunk)
            yield chunk

    block = _encode_text(
        text.cut(chunks(), WHITE_SPACE, None, text.Origin()), BUILT_IN["whitespace"], threads
    )
    if block is None:
        return None
    lengths = np.fromiter(map(len, sentences), np.int64)
    key_bytes = np.fromiter((len(key.encode()) for key in cast(list[str], block.keys)), np.int64)
    # An empty token would be missing, and white space in a token would be one separator too many.
    separators = text_bytes - key_bytes @ block.counts
    if block.words != lengths.sum() or separators != np.maximum(lengths, 1).sum():
        return None
    return dataclasses.replace(block, sentences=len(lengths))


def _encode_text(blocks: Iterable[text.Block], tokenizer: Tokenizer, threads: int) -> Block | None:
    """Encode text on all threads, or return None if the encoder cannot keep it as it is."""
    from fastcbow.corpus.encoding.text_encoder import TextEncoder  # loads Numba

    encoder = TextEncoder(tokenizer, threads)
    counter = _SentenceCounter()
    try:
        with tempfile.TemporaryFile(buffering=0) as file:
            for batch in encoder.encode(blocks):
                write_all(file, batch, Path(tempfile.gettempdir()))
                counter.add(batch)
            tokens = map_tokens(file)
    except (OSError, TypeError, ValueError):  # no room, a token that is no string, or text that is not UTF-8
        return None
    lexicon = encoder.lexicon()
    if lexicon.counts[OVERLONG]:
        return None
    keys = lexicon.spell(np.arange(FIRST_ID, len(lexicon.counts)))
    return Block(tokens=tokens, keys=[*keys], counts=lexicon.counts[FIRST_ID:], sentences=counter.sentences)


def _text_of(paths: list[Path]) -> Iterator[text.Block]:
    for path in paths:
        with reading(path) as stream:
            chunks = (chunk.replace(b"\r", b" ") for chunk in text.chunks_of(stream))  # only \n ends a line
            yield from text.cut(chunks, WHITE_SPACE, None, text.Origin())


class _SentenceCounter:
    """Counts the sentences in batches of token ids as `LineSentence` does, which cuts long lines."""

    def __init__(self) -> None:
        self.sentences = 0
        self._unended = 0  # the tokens since the last line end

    def add(self, batch: np.ndarray) -> None:
        line_ends = np.flatnonzero(batch == LINE_END)
        lengths = np.diff(line_ends, prepend=-1 - self._unended, append=len(batch)) - 1
        self.sentences += int(np.ceil(lengths[:-1] / MAX_WORDS_IN_BATCH).sum())
        self._unended = lengths[-1]
