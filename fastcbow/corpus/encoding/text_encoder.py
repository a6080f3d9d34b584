"""Encoding text with a built-in tokenizer, on all cores.

Threads split blocks of text into pieces, at ASCII separators, and look them up. Between such rounds one thread
takes the pieces never seen before through the Unicode rules, so its work grows only with the vocabulary.
"""

import itertools
from collections.abc import Generator, Iterable, Iterator

import numpy as np

from fastcbow.corpus.lexicon import Lexicon
from fastcbow.corpus.sources.text import Block, block_bytes
from fastcbow.corpus.tokenizers import LONGEST_TOKEN, WHITE_SPACE, Tokenizer
from fastcbow.kernels.text import splitting
from fastcbow.kernels.text.splitting import LINE_END
from fastcbow.system.threads import ThreadPool

from .table import Splitter, StringTable, with_room

_MAX_THREADS = 32  # enough to outrun any disk
_OWN_COUNTS = 1 << 18
# The pieces are only a cache. Text without spaces would otherwise stay in memory whole.
_MAX_PIECE_BYTES = 256 << 20


def _jobs(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Small blocks, such as whole files, go to a thread together."""
    job, size, before = [], 0, 0
    for block in blocks:
        job.append(block)
        size += len(block.data)
        if size >= block_bytes(before) // 2:
            yield job
            job, size, before = [], 0, before + size
    if job:
        yield job


class _Buffers(Splitter):
    """What one thread needs for one job after another."""

    def __init__(self, separators: bytes) -> None:
        super().__init__(separators, longest=2**32)
        self.counts = np.zeros(_OWN_COUNTS, np.int64)
        self.tokens = np.zeros(0, np.uint32)


class TextEncoder:
    def __init__(self, tokenizer: Tokenizer, threads: int, keeps_empty_lines: bool = False) -> None:
        self._tokenizer, self._keeps_empty_lines = tokenizer, keeps_empty_lines
        self._buffers = [_Buffers(tokenizer.separators) for _ in range(min(threads, _MAX_THREADS))]
        self._words, self._word_splitter = StringTable(), Splitter(WHITE_SPACE, LONGEST_TOKEN)
        self._counts = np.zeros(_OWN_COUNTS, np.int64)
        self._forget_pieces()
        self.bytes_read = 0

    def _forget_pieces(self) -> None:
        self._pieces = StringTable()
        # Piece p stands for the tokens expansions[starts[p] : starts[p + 1]]; a reserved id, for itself.
        self._starts = np.arange(self._pieces.size + 1, dtype=np.int64)
        self._expansions = np.arange(self._pieces.size, dtype=np.uint32)

    def compile(self) -> None:
        self._look_up(self._buffers[0], [])
        self._learn_pieces([[]])
        self._expand(self._buffers[0])

    def encode(self, blocks: Iterable[Block]) -> Generator[np.ndarray, None, None]:
        """Token ids, in arrays that are valid until the next is asked for."""
        waiting = _jobs(blocks)
        with ThreadPool(len(self._buffers)) as pool:
            following = list(itertools.islice(waiting, len(self._buffers)))
            while jobs := following:
                if self._pieces.text_bytes > _MAX_PIECE_BYTES:
                    self._forget_pieces()
                looked_up = pool.map(self._look_up, self._buffers, jobs)
                following = list(itertools.islice(waiting, len(self._buffers)))
                filled = list(looked_up)
                self._learn_pieces(jobs)
                self.bytes_read += sum(len(block.data) for job in jobs for block in job)
                yield from pool.map(self._expand, filled)

    def _look_up(self, buffers: _Buffers, job: list[Block]) -> _Buffers:
        buffers.look_up(self._pieces, *(block.data for block in job))
        return buffers

    def _learn_pieces(self, jobs: list[list[Block]]) -> None:
        known = self._pieces.size
        for buffers in self._buffers[: len(jobs)]:
            self._pieces.complete(buffers)
        # Separators are ASCII, so the text is valid UTF-8 exactly if all its pieces are.
        try:
            new_pieces = str(self._pieces.lines(known).data, "utf-8")
        except UnicodeDecodeError:
            for block in itertools.chain(*jobs):
                block.decode()
            raise
        splitter = self._word_splitter
        splitter.look_up(self._words, self._tokenizer.rewrite(new_pieces).encode())
        self._words.complete(splitter)
        self._counts = with_room(self._counts, self._words.size)

        line_ends, first = np.flatnonzero(splitter.ids == LINE_END), self._starts[known]
        tokens = splitter.ids[splitter.ids != LINE_END]
        self._starts = with_room(self._starts, self._pieces.size + 1)
        self._starts[known + 1 : self._pieces.size + 1] = first + line_ends - np.arange(len(line_ends))
        self._expansions = with_room(self._expansions, first + len(tokens))
        self._expansions[first : first + len(tokens)] = tokens

    def _expand(self, buffers: _Buffers) -> np.ndarray:
        if len(buffers.tokens) < len(buffers.text):  # each token and line end took at least a byte
            buffers.tokens = np.empty(2 * len(buffers.text), np.uint32)
        arrays = buffers.ids, self._starts, self._expansions, buffers.tokens, buffers.counts, self._counts
        count = splitting.expand(*arrays, self._keeps_empty_lines)
        return buffers.tokens[:count]

    def lexicon(self) -> Lexicon:
        counts = self._counts.copy()
        counts[:_OWN_COUNTS] += sum(buffers.counts for buffers in self._buffers)
        counts[LINE_END] = 0
        return Lexicon.of_lines(self._words.lines(), counts)
