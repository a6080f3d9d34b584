"""Yes-or-no decisions, each by a row of W': what negative sampling and hierarchical softmax are made of."""

from typing import NamedTuple

import numpy as np
from numba import types
from numba import uint64 as u64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.activations import EXP_LANES, logistic_losses, tanh
from fastcbow.kernels.simd.emitting import I32, I64, Argument, Emitter, emitted, sums_of
from fastcbow.kernels.simd.matrix import Matrix, Row
from fastcbow.kernels.simd.rows import Columns, Sum, add_to_rows, listed_row, prefetch, tiles, weighted_sum

GROUP, LANES = 6, 8  # so many decisions are scored together, in a vector of so many floats
AHEAD = 3  # examples between asking for a row of W' and using it
_SURE = 1e9  # a margin that costs nothing


class Decisions(NamedTuple):
    """The decisions of a chunk's examples, one after another. Each worker has a stretch of these arrays."""

    rows: np.ndarray  # uint32
    signs: np.ndarray  # float32: +1 for yes, -1 for no
    rates: np.ndarray  # float32: how fast each row learns
    steps: np.ndarray  # float32: alpha * (label - sigmoid(u))
    margins: np.ndarray  # float32: u times the sign
    starts: np.ndarray  # int64, a row for each worker: where each example's decisions start
    limit: np.float32  # a decision whose score is further from 0 is skipped


@emitted(types.void)
def _score_group(
    emit: Emitter, decisions: Argument, w_out: Argument, span: Argument, hidden: Argument, alpha: Argument,
    offset: Argument,
) -> None:  # fmt: skip
    """Write the steps and margins of a group. `span` is the example's start, the group's, and the example's stop.

    The scores are summed together, and never leave the registers.
    """
    builder, (start, at, stop) = emit.builder, map(emit.cast, emit.fields(span))
    ids, signs, _, steps, margins, _, limit = emit.fields(decisions)
    rows = [listed_row(emit, w_out, ids, builder.add(at, I64(k))) for k in range(GROUP)]
    products = [Sum(emit, w_out.type.lanes) for _ in rows]
    for tile in tiles(emit, w_out.type):
        for column in tile:
            for product, row in zip(products, rows, strict=True):
                product.add(Columns(emit, hidden)[column] * row[column])
    scores = sums_of([product.total for product in products]) + emit.spread(offset, LANES)

    # A lane past the end gets the sign 0, and so does a negative that is the target itself.
    sign, numbers = (
        emit.load(emit.element(signs, at), LANES),
        emit.load(emit.element(ids, at), LANES, kind=I32),
    )
    lanes = sign.like([*range(GROUP), *[np.inf] * (LANES - GROUP)])
    sign = lanes.select("<", emit.spread(Argument(types.int64, builder.sub(stop, at)), LANES), sign, 0)
    first = emit.spread(builder.load(emit.element(ids, start)), LANES)
    own = emit.spread(builder.load(emit.element(signs, start)), LANES)
    sign = numbers.select("==", first, own.select("==", sign, sign, 0), sign)
    sign = abs(scores).select(">", emit.spread(limit, LANES), 0, sign)

    half = emit.spread(alpha, LANES) * 0.5  # sigmoid(u) = (1 + tanh(u / 2)) / 2
    (half * sign - half * abs(sign) * tanh(scores * 0.5)).store(emit.element(steps, at))
    sign.select("==", 0, _SURE, scores * sign).store(emit.element(margins, at))


@inline
def decide(
    decisions: Decisions, w_out: Matrix, worker: int, example: int, hidden: Row, alpha: float, offset: np.float32,
    correction: Row,
) -> None:  # fmt: skip
    rows, _, rates, steps, _, starts, _ = decisions
    start, stop = starts[u64(worker), u64(example)], starts[u64(worker), u64(example + 1)]
    at = start
    while at < stop:
        _score_group(decisions, w_out, (start, at, stop), hidden, alpha, offset)
        at += GROUP
    # The CPU is waiting for the steps here. A path's first rows are its rarest.
    later = starts[u64(worker), u64(example + AHEAD)]
    for k in range(GROUP):
        prefetch(w_out, rows[u64(later + k)])
    weighted_sum(correction, w_out, (rows, start, stop), steps)
    add_to_rows(w_out, (rows, start, stop), steps, hidden, rates)


@inline
def sum_of_losses(decisions: Decisions, worker: int, examples: int) -> float:
    """Taken after a chunk, where no example has to wait for it."""
    start, stop, total = decisions.starts[worker, 0], decisions.starts[worker, examples], 0.0
    for at in range(stop, stop + EXP_LANES):
        decisions.margins[u64(at)] = _SURE
    for at in range(start, stop, EXP_LANES):
        total += logistic_losses(decisions.margins, at)
    return total
