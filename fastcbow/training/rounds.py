"""Training in rounds: which chunks each replica of a network trains on between two merges."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fastcbow.engine import Engine, Totals
from fastcbow.kernels.training.examples import Text

from .position import Position


class RoundWork(NamedTuple):
    """One replica's work in one round."""

    chunks: np.ndarray
    alphas: np.ndarray  # the learning rate at the start of each chunk, and after the last
    key: np.uint64


def plan_rounds(
    position: Position, queues: list[np.ndarray], round_length: Callable[[Position], int]
) -> Iterator[list[RoundWork]]:
    """The rest of the epoch, from a queue of chunks for each replica. Advance `position` after each round.

    `round_length` gives the chunks for each replica from the position alone, so a resumed run gets the same rounds.
    """
    while any(map(len, queues)):
        length = round_length(position)
        portions, queues = [queue[:length] for queue in queues], [queue[length:] for queue in queues]
        first, last = position.alphas(sum(map(len, portions)))[[0, -1]]
        yield [
            RoundWork(chunks, np.linspace(first, last, len(chunks) + 1), position.key) for chunks in portions
        ]


def launches(engine: Engine, text: Text, work: RoundWork, totals: Totals) -> Iterator[None]:
    """Train on the work and add to `totals`, with a pause after each launch."""
    alphas = work.alphas
    for chunks in engine.slices(work.chunks):
        engine.launch(text, chunks, alphas[: len(chunks) + 1], work.key, totals)
        alphas = alphas[len(chunks) :]
        yield


def complete_round(position: Position, works: list[RoundWork], totals: list[Totals], seconds: float) -> None:
    for more in totals:
        position.totals.loss += more.loss
        position.totals.examples += more.examples
        position.totals.words += more.words
    position.advance(np.concatenate([work.chunks for work in works]), seconds)
