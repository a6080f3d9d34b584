"""Training in rounds: which chunks each replica of a network learns between two merges."""

import dataclasses
import math
from collections.abc import Callable, Iterator

import numpy as np

from fastcbow.engine import Engine, Totals
from fastcbow.kernels.training.examples import Text

from .position import Position

_MOST_CHUNKS = 1 << 19  # for a replica in a round, which bounds what a fault can cost
# A replica finishes one section of its share before it starts the next, so it needs no more of the corpus in
# memory. A section is blocks from all over the share, to mix topics; systems read and map 2 MB at a time.
_BLOCK_TOKENS, _BLOCKS_IN_A_SECTION = 1 << 19, 16

_FIRST_LENGTH, _LAST_LENGTH = 0.1, 3  # of growing rounds, against the usual one
# With this many tokens for each replica, a merge in memory takes a few hundredths of a round's time.
_AMPLE_TOKENS_FOR_A_WORD, _AMPLE_TOKENS = 8, 1 << 17


def rounds_in_an_epoch(replicas: int) -> int:
    """More replicas drift apart faster, so they must meet more often for the same quality."""
    return min(max(4, 10 * replicas - 16), 32)


@dataclasses.dataclass(frozen=True)
class Lesson:
    """One replica's work in one round."""

    chunks: np.ndarray
    alphas: tuple[float, float]  # at the start and the end
    key: np.uint64


class Schedule:
    """Each replica keeps to one stretch of the corpus, its share. A resumed run gets the same rounds."""

    def __init__(self, position: Position, replicas: int, round_tokens: int | None = None) -> None:
        size, self.replicas = position.chunk_size, replicas
        self._share = -(-len(position.done) // replicas)  # in chunks, like the round and the block
        self._round = min(-(-self._share // rounds_in_an_epoch(replicas)), _MOST_CHUNKS)
        if round_tokens is not None:
            self._round = min(-(-round_tokens // size), self._share)
        self.round_tokens = self._round * size
        self._block = -(-_BLOCK_TOKENS // size)
        self._sections = -(-self._share // (self._block * _BLOCKS_IN_A_SECTION))  # in a share

    def section_of(self, chunks: np.ndarray) -> np.ndarray:
        owners, places = np.divmod(chunks, self._share)
        return owners * self._sections + places // self._block % self._sections

    def rounds(self, position: Position) -> Iterator[list[Lesson]]:
        """The rest of the epoch, with a lesson for each replica. Call `complete` after each round."""
        remaining = position.remaining()
        owners = remaining // self._share
        stops = np.cumsum(np.bincount(owners, minlength=self.replicas))
        random = np.random.default_rng([position.options.seed, position.epoch, self._sections])
        turns = np.concatenate(
            [k * self._sections + random.permutation(self._sections) for k in range(self.replicas)]
        )
        order = np.argsort(turns[self.section_of(remaining)], kind="stable")
        queues = np.split(remaining[order], stops[:-1])
        del remaining, owners, order
        for start in range(0, max(map(len, queues)), self._round):
            portions = [queue[start : start + self._round] for queue in queues]
            first, last = position.alphas(sum(map(len, portions)))[[0, -1]]
            yield [Lesson(chunks, (first, last), position.key) for chunks in portions]

    def launches(
        self, lesson: Lesson, engine: Engine, text_for: Callable[[int], Text], totals: Totals
    ) -> Iterator[None]:
        """Train on a lesson, with a pause after each launch. `text_for` is told the section that comes next."""
        alphas, sections = np.linspace(*lesson.alphas, len(lesson.chunks) + 1), self.section_of(lesson.chunks)
        starts = np.flatnonzero(np.diff(sections, prepend=-1))
        for section, own in zip(sections[starts].tolist(), np.split(lesson.chunks, starts)[1:], strict=True):
            text = text_for(section)
            for chunks in engine.slices(own):
                engine.launch(text, chunks, alphas[: len(chunks) + 1], lesson.key, totals)
                alphas = alphas[len(chunks) :]
                yield


def growing_rounds(position: Position, replicas: int, words: int) -> Iterator[list[Lesson]]:
    """As `Schedule.rounds`, for replicas in one process, which all see the whole corpus and merge cheaply.

    They meet most often at first, when the learning rate is high and each would find directions of its own.
    """
    epochs = position.options.epochs
    rounds = round(25 * replicas ** (1 / 3) * epochs**0.5)  # about so many in the run, found by measurement
    usual = epochs * len(position.done) / (replicas * rounds)  # in chunks
    ample = max(_AMPLE_TOKENS_FOR_A_WORD * words, _AMPLE_TOKENS) / position.chunk_size
    remaining = position.remaining()
    while len(remaining):
        length = usual * (_FIRST_LENGTH + (_LAST_LENGTH - _FIRST_LENGTH) * position.progress)
        chunks, remaining = np.split(remaining, [replicas * math.ceil(min(length, ample))])
        first, last = position.alphas(len(chunks))[[0, -1]]
        yield [Lesson(chunks[k::replicas], (first, last), position.key) for k in range(replicas)]


def complete(position: Position, lessons: list[Lesson], totals: list[Totals], seconds: float) -> None:
    """Move the position past a round."""
    for more in totals:
        position.totals.loss += more.loss
        position.totals.examples += more.examples
        position.totals.words += more.words
    position.advance(np.concatenate([lesson.chunks for lesson in lessons]), seconds)
