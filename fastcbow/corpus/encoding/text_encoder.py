"""Encoding text with a built-in tokenizer, on all cores.

Threads split blocks of text into pieces and look them up. Between such rounds one thread takes the
pieces never seen before through the Unicode rules, so its work grows with the vocabulary, not the corpus.
"""

import itertools
from collections.abc import Generator, Iterable, Iterator

import numpy as np

from fastcbow.corpus.lexicon import Lexicon
from fastcbow.corpus.sources.text import Part, part_bytes
from fastcbow.corpus.tokenizers import LONGEST_TOKEN, WHITE_SPACE, Tokenizer
from fastcbow.kernels.text import splitting
from fastcbow.kernels.text.splitting import LINE_END
from fastcbow.system.threads import ThreadPool

from .table import Splitter, StringTable, with_room

_MOST_THREADS = 32  # enough to outrun any disk
_OWN_COUNTS = 1 << 18
# The pieces are only a cache. Text without spaces would otherwise stay in memory whole.
_MOST_PIECE_BYTES = 256 << 20


def _blocks(parts: Iterable[Part]) -> Iterator[list[Part]]:
    block, size, before = [], 0, 0
    for part in parts:
        block.append(part)
        size += len(part.data)
        if size >= part_bytes(before) // 2:
            yield block
            block, size, before = [], 0, before + size
    if block:
        yield block


class _Lane(Splitter):
    """What one thread needs for one block after another."""

    def __init__(self, separators: bytes) -> None:
        super().__init__(separators, longest=2**32)
        self.counts = np.zeros(_OWN_COUNTS, np.int64)
        self.tokens = np.zeros(0, np.uint32)


class TextEncoder:
    def __init__(self, tokenizer: Tokenizer, threads: int) -> None:
        self._tokenizer = tokenizer
        self._lanes = [_Lane(tokenizer.separators) for _ in range(min(threads, _MOST_THREADS))]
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
        self._look_up(self._lanes[0], [])
        self._learn_pieces([[]])
        self._expand(self._lanes[0])

    def encode(self, parts: Iterable[Part]) -> Generator[np.ndarray, None, None]:
        """Token ids, in arrays that are valid until the next is asked for."""
        blocks = _blocks(parts)
        with ThreadPool(len(self._lanes)) as pool:
            following = list(itertools.islice(blocks, len(self._lanes)))
            while batch := following:
                if self._pieces.text_bytes > _MOST_PIECE_BYTES:
                    self._forget_pieces()
                looked_up = pool.map(self._look_up, self._lanes, batch)
                following = list(itertools.islice(blocks, len(self._lanes)))
                lanes = list(looked_up)
                self._learn_pieces(batch)
                self.bytes_read += sum(len(part.data) for block in batch for part in block)
                yield from pool.map(self._expand, lanes)

    def _look_up(self, lane: _Lane, block: list[Part]) -> _Lane:
        lane.look_up(self._pieces, *(part.data for part in block))
        return lane

    def _learn_pieces(self, batch: list[list[Part]]) -> None:
        known = self._pieces.size
        for lane in self._lanes[: len(batch)]:
            self._pieces.complete(lane)
        # Separators are ASCII, so the text is valid UTF-8 exactly if all its pieces are.
        try:
            new_pieces = str(self._pieces.lines(known).data, "utf-8")
        except UnicodeDecodeError:
            for part in itertools.chain(*batch):
                part.decode()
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

    def _expand(self, lane: _Lane) -> np.ndarray:
        if len(lane.tokens) < len(lane.text):  # each token and line end took at least a byte
            lane.tokens = np.empty(2 * len(lane.text), np.uint32)
        count = splitting.expand(
            lane.ids, self._starts, self._expansions, lane.tokens, lane.counts, self._counts
        )
        return lane.tokens[:count]

    def lexicon(self) -> Lexicon:
        counts = self._counts.copy()
        counts[:_OWN_COUNTS] += sum(lane.counts for lane in self._lanes)
        counts[LINE_END] = 0
        return Lexicon.of_lines(self._words.lines(), counts)
