"""Encoding text with a built-in tokenizer, on all cores.

Threads split blocks of text into pieces, at ASCII separators, and look them up. Between such rounds one thread
takes the pieces never seen before through the Unicode rules, so its work grows only with the vocabulary.
A piece may become no token or several: "Tea" is "tea", and "l'eau" is "l" and "eau".
"""

import itertools
from collections.abc import Generator, Iterable

import numpy as np

from fastcbow.corpus.lexicon import LINE_END, Lexicon
from fastcbow.corpus.sources import text
from fastcbow.corpus.sources.text import Block
from fastcbow.corpus.tokenizers import LONGEST_TOKEN, WHITE_SPACE, Tokenizer
from fastcbow.kernels.text import splitting
from fastcbow.system.threads import ThreadPool

from .table import Splitter, StringTable, with_room

_MAX_THREADS = 32  # enough to outrun any disk
_OWN_COUNTS = 1 << 18  # each thread counts the first ids by itself, since those are the frequent ones
# The pieces are only a cache. Text without spaces would otherwise stay in memory whole.
_MAX_PIECE_BYTES = 256 << 20
_ANY_LENGTH = 2**32

Job = list[Block]  # what one thread takes in a round


class TextEncoder:
    """Gives ids to the tokens of a text in the order of their first appearance, and counts them.

    With `keeps_empty_lines`, each CR and each LF gives a line end. Otherwise most runs of them give one.
    """

    def __init__(self, tokenizer: Tokenizer, threads: int, keeps_empty_lines: bool = False) -> None:
        threads = min(threads, _MAX_THREADS)
        self._tokenizer = tokenizer
        self._keeps_empty_lines = keeps_empty_lines
        self._splitters = [Splitter(tokenizer.separators, _ANY_LENGTH) for _ in range(threads)]
        self._words = StringTable()
        self._word_splitter = Splitter(WHITE_SPACE, LONGEST_TOKEN)
        self._own_counts = np.zeros((threads, _OWN_COUNTS), np.int64)
        self._shared_counts = np.zeros(_OWN_COUNTS, np.int64)
        self._forget_pieces()
        self.bytes_read = 0

    def _forget_pieces(self) -> None:
        self._pieces = StringTable()
        # Piece p stands for the tokens expansions[starts[p] : starts[p + 1]]; a reserved id, for itself.
        self._starts = np.arange(self._pieces.size + 1, dtype=np.int64)
        self._expansions = np.arange(self._pieces.size, dtype=np.uint32)

    def compile(self) -> None:
        """Compile the kernels that it needs, or load them, by encoding an empty text."""
        self._look_up_pieces(0, [])
        self._learn_pieces([[]])
        self._expand(0)

    def encode(self, blocks: Iterable[Block]) -> Generator[np.ndarray, None, None]:
        """The token ids of the blocks, in order, as arrays of any length."""
        threads = len(self._splitters)
        # Small blocks, such as whole files, go to a thread together.
        waiting = text.in_batches(
            blocks,
            size_of=lambda block: len(block.data),
            least=text.HEAD_BYTES // 2,
            most=text.BLOCK_BYTES // 2,
        )
        with ThreadPool(threads) as pool:
            jobs = list(itertools.islice(waiting, threads))
            while jobs:
                if self._pieces.text_bytes > _MAX_PIECE_BYTES:
                    self._forget_pieces()
                looking_up = pool.map(self._look_up_pieces, range(len(jobs)), jobs)
                next_jobs = list(itertools.islice(waiting, threads))  # read while the threads work
                list(looking_up)
                self._learn_pieces(jobs)
                self.bytes_read += sum(len(block.data) for job in jobs for block in job)
                yield from pool.map(self._expand, range(len(jobs)))
                jobs = next_jobs

    def _look_up_pieces(self, thread: int, job: Job) -> None:
        self._splitters[thread].look_up(self._pieces, [block.data for block in job])

    def _learn_pieces(self, jobs: list[Job]) -> None:
        """Number the pieces that the threads did not find, and note which tokens each stands for."""
        first_new = self._pieces.size
        for splitter in self._splitters[: len(jobs)]:
            self._pieces.complete(splitter)
        # Separators are ASCII, so the text is valid UTF-8 exactly if all its pieces are.
        try:
            new_pieces = str(self._pieces.lines(first_new).data, "utf-8")
        except UnicodeDecodeError:
            for block in itertools.chain(*jobs):
                block.decode()  # raises with the place in the file
            raise

        # Each piece is a line, so the line ends show which tokens are whose.
        self._word_splitter.look_up(self._words, [self._tokenizer.rewrite(new_pieces).encode()])
        self._words.complete(self._word_splitter)
        self._shared_counts = with_room(self._shared_counts, self._words.size)
        ids = self._word_splitter.ids
        line_ends = np.flatnonzero(ids == LINE_END)
        tokens = ids[ids != LINE_END]

        start = self._starts[first_new]
        self._starts = with_room(self._starts, self._pieces.size + 1)
        self._starts[first_new + 1 : self._pieces.size + 1] = start + line_ends - np.arange(len(line_ends))
        self._expansions = with_room(self._expansions, start + len(tokens))
        self._expansions[start : start + len(tokens)] = tokens

    def _expand(self, thread: int) -> np.ndarray:
        """Turn the pieces that a thread looked up into tokens, and count those."""
        splitter = self._splitters[thread]
        tokens = np.empty(len(splitter.text), np.uint32)  # each token and line end took at least a byte
        expansion = splitting.Expansion(
            pieces=splitter.ids,
            length=len(splitter.ids),
            starts=self._starts,
            expansions=self._expansions,
            tokens=tokens,
            own_counts=self._own_counts[thread],
            own_ids=len(self._own_counts[thread]),
            shared_counts=self._shared_counts,
            keeps_empty_lines=self._keeps_empty_lines,
        )
        return tokens[: splitting.expand(expansion)]

    def lexicon(self) -> Lexicon:
        """The tokens so far, with their counts."""
        counts = self._shared_counts.copy()
        counts[:_OWN_COUNTS] += self._own_counts.sum(axis=0)
        counts[LINE_END] = 0
        return Lexicon.of_lines(self._words.lines(), counts)
