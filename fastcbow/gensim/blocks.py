"""A corpus of gensim's kind as blocks of token ids.

Local files and what lies in memory are encoded once, as one block. Any other iterable may give new sentences on each
pass, so it is encoded anew each time, in blocks of a limited size.
"""

import dataclasses
import os
import re
import tempfile
from collections.abc import Generator, Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fastcbow.corpus.encoding.numbering import Numbering
from fastcbow.corpus.encoding.token_file import write_all
from fastcbow.corpus.folder import map_tokens
from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, OVERLONG
from fastcbow.corpus.sources import text
from fastcbow.corpus.tokenizers import WHITE_SPACE, Tokenizer
from fastcbow.system.files import reading
from fastcbow.system.threads import ThreadPool

from .sentences import MAX_WORDS_IN_BATCH, LineSentence

_BLOCK_TOKENS = 1 << 21
_LARGE_FILE_BYTES = 1 << 23  # Python splits a smaller file before the compiled splitter is ready
_MODULES_OF_LINE_READERS = (LineSentence.__module__, "gensim.models.word2vec")
_LIKE_STR_SPLIT = Tokenizer(WHITE_SPACE, lambda pieces: re.sub(r"[^\S\n]", " ", pieces))


@dataclasses.dataclass(eq=False)
class Block:
    """Some sentences as token ids."""

    tokens: np.ndarray  # uint32: LINE_END, or FIRST_ID plus a place in `keys`
    keys: list[Hashable]  # in the order of their first appearance
    counts: np.ndarray  # of each key
    sentences: int
    fingerprint: object = None  # of the corpus, if this block is all of it

    @property
    def words(self) -> int:
        return int(self.counts.sum())


def encode_whole(corpus: Any, threads: int, earlier: Block | None = None) -> Block | None:
    """Return the corpus as one block, or None if it has to be read on each pass.

    `earlier` is returned if it holds the same sentences.
    """
    if earlier is not None and earlier.fingerprint == _fingerprint(corpus):
        return earlier
    paths = _files_of(corpus)
    if paths and sum(path.stat().st_size for path in paths) >= _LARGE_FILE_BYTES:
        block = _encode_files(paths, threads)
    elif paths or is_in_memory(corpus):
        block = _encode_sentences(iter(corpus))
    else:
        block = None
    if block is not None:
        block.fingerprint = _fingerprint(corpus)
    return block


def encode_in_blocks(corpus: Iterable[Any]) -> Generator[Block, None, None]:
    """Make one pass over the corpus. The next block is read while the caller trains on this one."""
    with ThreadPool(1) as reader:
        # What `__iter__` opens, such as a connection of sqlite3, may be tied to its thread.
        sentences = reader.submit(iter, corpus).result()
        block = reader.submit(_encode_sentences, sentences, _BLOCK_TOKENS).result()
        while block.sentences:
            following = reader.submit(_encode_sentences, sentences, _BLOCK_TOKENS)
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


def _fingerprint(corpus: Any) -> object:
    """Return a value that changes when the corpus does, or None if there is no such value."""
    if is_in_memory(corpus):
        return hash(tuple(map(hash, map(tuple, corpus))))
    statuses = [path.stat() for path in _files_of(corpus)]
    return [(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns) for status in statuses] or None


def _encode_sentences(sentences: Iterator[Any], enough: float = np.inf) -> Block:
    numbering = Numbering()
    tokens = numbering.encode(sentences, enough)
    tokens.flags.writeable = False  # as a mapped file is, so that the same machine code serves both
    keys = numbering.tokens
    counts = np.zeros(FIRST_ID + len(keys), np.int64)
    np.add.at(counts, tokens, 1)  # np.bincount would copy the tokens at twice their size
    return Block(tokens=tokens, keys=keys, counts=counts[FIRST_ID:], sentences=int(counts[LINE_END]))


def _encode_files(paths: list[Path], threads: int) -> Block | None:
    """Encode the files on all threads, or return None for what only `LineSentence` itself reads right."""
    from fastcbow.corpus.encoding.text_encoder import TextEncoder  # loads Numba

    encoder = TextEncoder(_LIKE_STR_SPLIT, threads)
    counter = _SentenceCounter()
    try:
        with tempfile.TemporaryFile(buffering=0) as file:
            for batch in encoder.encode(_text_of(paths)):
                write_all(file, batch, Path(tempfile.gettempdir()))
                counter.add(batch)
            tokens = map_tokens(file)
    except (OSError, ValueError):  # no room for the tokens, or text that is not UTF-8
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
