"""gensim's corpora as token ids: files and lists once, and any other iterable anew on each pass."""

import array
import collections
import dataclasses
import itertools
import os
import re
import tempfile
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gensim import utils
from gensim.models.word2vec import MAX_WORDS_IN_BATCH, LineSentence

from fastcbow.corpus.encoding.token_file import write_all
from fastcbow.corpus.folder import map_tokens
from fastcbow.corpus.lexicon import FIRST_ID, LINE_END, OVERLONG
from fastcbow.corpus.sources.text import Origin, chunks_of, cut
from fastcbow.corpus.tokenizers import BUILT_IN, WHITE_SPACE, Tokenizer
from fastcbow.system.threads import ThreadPool

_BLOCK_TOKENS, _JOINED_TOKENS = 1 << 21, 1 << 16
_BYTES_PER_WORD = 5
_STR_SPLIT = Tokenizer(WHITE_SPACE, lambda text: re.sub(r"[^\S\n]", " ", text))


@dataclasses.dataclass(eq=False)
class EncodedRows:
    tokens: np.ndarray  # uint32: LINE_END, or FIRST_ID plus a place in `keys`
    keys: list[Hashable]  # in the order of their first appearance, as gensim's scan has them
    counts: np.ndarray
    rows: int
    fingerprint: object = None  # changes when the corpus does

    @property
    def words(self) -> int:
        return int(self.counts.sum())


def _path_of(corpus: Any) -> Path | None:
    """The local file, if the corpus is all of one."""
    if type(corpus) is not LineSentence or not isinstance(corpus.source, str | os.PathLike):
        return None
    is_whole = corpus.limit is None and corpus.max_sentence_length == MAX_WORDS_IN_BATCH
    return Path(corpus.source) if is_whole and os.path.isfile(corpus.source) else None  # noqa: PTH113 - never raises


def estimated_words(corpus: Any) -> int | None:
    """Roughly, where that takes no reading."""
    if path := _path_of(corpus):
        return path.stat().st_size // _BYTES_PER_WORD
    return sum(map(len, corpus)) if type(corpus) in (list, tuple) else None


def encode_whole(corpus: Any, threads: int, earlier: EncodedRows | None = None) -> EncodedRows | None:
    """None for a corpus that has to be read on every pass. `earlier` serves if it is of the same rows."""
    fingerprint: object
    if path := _path_of(corpus):
        status = path.stat()
        fingerprint = path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns
    elif type(corpus) in (list, tuple):
        fingerprint = hash(tuple(map(hash, map(tuple, corpus))))
    else:
        return None
    if earlier and earlier.fingerprint == fingerprint:
        return earlier
    encoded = _encode_file(path, threads) if path else _encode_strings(corpus, threads)
    if not (path or encoded):
        encoded = _encode_any_keys(iter(corpus))
    return encoded and dataclasses.replace(encoded, fingerprint=fingerprint)


def blocks(corpus: Iterable[Any]) -> Iterator[EncodedRows]:
    """One pass. The next block is read while the caller trains."""
    with ThreadPool(1) as reader:
        # What `__iter__` opens, such as a connection of sqlite3, may be tied to its thread.
        rows = reader.submit(iter, corpus).result()
        block = reader.submit(_encode_any_keys, rows, _BLOCK_TOKENS).result()
        while block.rows:
            following = reader.submit(_encode_any_keys, rows, _BLOCK_TOKENS)
            yield block
            block = following.result()


def _encode_any_keys(rows: Iterator[Any], enough: float = np.inf) -> EncodedRows:
    """By a dict, since gensim's keys may be of any type."""
    ids: dict[Hashable, int] = collections.defaultdict(itertools.count(FIRST_ID).__next__)
    stored, count = array.array("I"), 0
    for row in rows:
        stored.fromlist([*map(ids.__getitem__, row), LINE_END])
        count += 1
        if len(stored) >= enough:
            break
    tokens, counts = np.frombuffer(stored, np.uint32), np.zeros(FIRST_ID + len(ids), np.int64)
    np.add.at(counts, tokens, 1)
    tokens.flags.writeable = False  # as a mapped file is, so that the same machine code serves both
    return EncodedRows(tokens, list(ids), counts[FIRST_ID:], count)


def _encode_strings(rows: Sequence[Any], threads: int) -> EncodedRows | None:
    """Several times as fast as a dict. None unless joining the rows and splitting them again gives the same tokens."""
    if type(next(itertools.chain.from_iterable(rows), None)) is not str:
        return None
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    cuts = np.flatnonzero(np.diff(np.cumsum(lengths) // _JOINED_TOKENS, prepend=-1, append=-1)).tolist()
    lines = (map(str.encode, map(" ".join, rows[start:stop])) for start, stop in itertools.pairwise(cuts))
    found = _encode_bytes((b"\n".join([*some, b""]) for some in lines), BUILT_IN["whitespace"], threads)
    # An empty token would be missing, and white space in a token would be one byte too many outside the tokens.
    if found is None or (found[0].words, found[1]) != (lengths.sum(), np.maximum(lengths, 1).sum()):
        return None
    return dataclasses.replace(found[0], rows=len(rows))


def _encode_file(path: Path, threads: int) -> EncodedRows | None:
    with utils.open(path, "rb") as stream:
        chunks = (chunk.replace(b"\r", b" ") for chunk in chunks_of(stream))  # gensim ends no line there
        found = _encode_bytes(chunks, _STR_SPLIT, threads)
    return found and found[0]


def _encode_bytes(
    chunks: Iterable[bytes], tokenizer: Tokenizer, threads: int
) -> tuple[EncodedRows, int] | None:
    """By fastcbow's own encoder, with the number of bytes outside tokens. None for what that cannot keep as it is."""
    from fastcbow.corpus.encoding.text_encoder import TextEncoder  # loads Numba

    encoder, rows, unended = TextEncoder(tokenizer, threads), 0, 0
    try:
        with tempfile.TemporaryFile(buffering=0) as file:
            for batch in encoder.encode(cut(chunks, WHITE_SPACE, None, Origin())):
                write_all(file, batch, Path(tempfile.gettempdir()))
                lengths = np.diff(np.r_[-1 - unended, np.flatnonzero(batch == LINE_END), len(batch)]) - 1
                rows += int(np.ceil(lengths[:-1] / MAX_WORDS_IN_BATCH).sum())  # gensim cuts long lines
                unended = lengths[-1]
            tokens, lexicon = map_tokens(file), encoder.lexicon()
    except (OSError, TypeError, ValueError):  # no room, a key that is no string, or text that is not UTF-8
        return None
    if lexicon.counts[OVERLONG]:
        return None
    keys = np.insert(lexicon.words, lexicon.word_ends, ord("\n")).tobytes().decode().split("\n")[FIRST_ID:-1]
    outside = encoder.bytes_read - np.diff(lexicon.word_ends, prepend=0) @ lexicon.counts
    return EncodedRows(tokens, [*keys], lexicon.counts[FIRST_ID:], rows), outside
