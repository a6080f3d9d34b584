"""Encoding text with a built-in tokenizer, on all cores.

Threads split blocks of text into pieces, at ASCII separators, and look them up. Between such rounds one thread
takes the pieces never seen before through the Unicode rules, so its work grows only with the vocabulary.
"""

import itertools
from collections.abc import Generator, Iterable

import numpy as np

from fastcbow.corpus.lexicon import Lexicon
from fastcbow.corpus.sources import text
from fastcbow.corpus.sources.text import Block
from fastcbow.corpus.tokenizers import LONGEST_TOKEN, WHITE_SPACE, Tokenizer
from fastcbow.kernels.text import splitting
from fastcbow.kernels.text.splitting import LINE_END
from fastcbow.system.threads import ThreadPool

from .table import Splitter, StringTable, with_room

_MAX_THREADS = 32  # enough to outrun any disk
_OWN_COUNTS = 1 << 18
# The pieces are only a cache. Text without spaces would otherwise stay in memory whole.
_MAX_PIECE_BYTES = 256 << 20


class TextEncoder:
    def __init__(self, tokenizer: Tokenizer, threads: int, keeps_empty_lines: bool = False) -> None:
        self._tokenizer, self._keeps_empty_lines = tokenizer, keeps_empty_lines
        self._splitters = [Splitter(tokenizer.separators, 2**32) for _ in range(min(threads, _MAX_THREADS))]
        self._own_counts = np.zeros((len(self._splitters), _OWN_COUNTS), np.int64)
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
        self._splitters[0].look_up(self._pieces, [])
        self._learn_pieces([[]])
        self._expand(0)

    def encode(self, blocks: Iterable[Block]) -> Generator[np.ndarray, None, None]:
        # Small blocks, such as whole files, go to a thread together.
        waiting = text.in_batches(blocks, lambda b: len(b.data), text.HEAD_BYTES // 2, text.BLOCK_BYTES // 2)
        with ThreadPool(len(self._splitters)) as pool:
            following = list(itertools.islice(waiting, len(self._splitters)))
            while jobs := following:
                if self._pieces.text_bytes > _MAX_PIECE_BYTES:
                    self._forget_pieces()
                parts = ([block.data for block in job] for job in jobs)
                looked_up = pool.map(Splitter.look_up, self._splitters, [self._pieces] * len(jobs), parts)
                following = list(itertools.islice(waiting, len(self._splitters)))
                list(looked_up)
                self._learn_pieces(jobs)
                self.bytes_read += sum(len(block.data) for job in jobs for block in job)
                yield from pool.map(self._expand, range(len(jobs)))

    def _learn_pieces(self, jobs: list[list[Block]]) -> None:
        known = self._pieces.size
        for splitter in self._splitters[: len(jobs)]:
            self._pieces.complete(splitter)
        # Separators are ASCII, so the text is valid UTF-8 exactly if all its pieces are.
        try:
            new_pieces = str(self._pieces.lines(known).data, "utf-8")
        except UnicodeDecodeError:
            for block in itertools.chain(*jobs):
                block.decode()
            raise
        splitter = self._word_splitter
        splitter.look_up(self._words, [self._tokenizer.rewrite(new_pieces).encode()])
        self._words.complete(splitter)
        self._counts = with_room(self._counts, self._words.size)

        line_ends, first = np.flatnonzero(splitter.ids == LINE_END), self._starts[known]
        tokens = splitter.ids[splitter.ids != LINE_END]
        self._starts = with_room(self._starts, self._pieces.size + 1)
        self._starts[known + 1 : self._pieces.size + 1] = first + line_ends - np.arange(len(line_ends))
        self._expansions = with_room(self._expansions, first + len(tokens))
        self._expansions[first : first + len(tokens)] = tokens

    def _expand(self, thread: int) -> np.ndarray:
        splitter, counts = self._splitters[thread], (self._own_counts[thread], self._counts)
        tokens = np.empty(len(splitter.text), np.uint32)  # each token and line end took at least a byte
        pieces = splitter.ids, self._starts, self._expansions
        return tokens[: splitting.expand(*pieces, tokens, *counts, self._keeps_empty_lines)]

    def lexicon(self) -> Lexicon:
        counts = self._counts.copy()
        counts[:_OWN_COUNTS] += self._own_counts.sum(axis=0)
        counts[LINE_END] = 0
        return Lexicon.of_lines(self._words.lines(), counts)
