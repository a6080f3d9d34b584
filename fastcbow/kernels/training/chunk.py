"""What the parts of the training kernel hand each other: a chunk of the corpus, and its examples.

A *place* numbers the words of a chunk that subsampling kept, and those that its windows reach outside it.
An *example* is one window, with its target. A *slot* numbers the examples in the order in which they train, and
GROUP neighbouring slots are a *group*, whose members lie apart in the text.
"""

from typing import NamedTuple

import numpy as np

from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.structs import Struct

GROUP = 4
LONGEST_RUN = 12
FORWARD_PASSES = 16  # the most examples whose forward passes see the same W'


class Chunk(NamedTuple):
    """One worker's piece of work, with its examples drawn."""

    seed: np.uint64
    examples: int
    left: int  # how far their windows reach at the most
    right: int
    streams: int  # the parts that it is cut into: GROUP, or 1 if each example trains alone
    run: int  # how many examples of each stream a batch takes: LONGEST_RUN or 1
    reuse: int  # how many examples a drawn negative serves
    first_alpha: float
    alpha_step: float  # from one example to the next


class Examples(Struct):
    """One worker's room for the examples of a chunk."""

    # For each place:
    words: np.ndarray  # uint32
    rows: np.ndarray  # uint32: the word's row of W, for this worker
    rates: np.ndarray  # float32: how fast that row learns, or 0 if it is frozen
    # For each line:
    line_stops: np.ndarray  # int32: the place after its last
    # For each example:
    starts: np.ndarray  # int32: its window's first place
    centres: np.ndarray  # int32: its target's place
    stops: np.ndarray  # int32: the place after its window
    line_ends: np.ndarray  # int32: the example after the last of its line
    divisors: np.ndarray  # float32: C, the words of its context, but at least `min_divisor`
    shares: np.ndarray  # float32: 1 / C


class Slots(Struct):
    """What one worker's loss learns from, for each slot of a chunk."""

    targets: np.ndarray  # int32: a word
    scales: (
        np.ndarray
    )  # float32: h is this times the slot's row of `hidden`. It is 0 in a slot without an example
    hidden_rows: np.ndarray  # int32: that row
    upcoming: (
        np.ndarray
    )  # uint32: a row of W that a later batch needs, for the loss to prefetch while it computes
    # (GROUP * LONGEST_RUN and a few, N): a row for each slot of a batch, which the loss replaces by its correction.
    hidden: Matrix
