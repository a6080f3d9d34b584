"""The kernels' structs for CBOW and skip-gram, for one worker."""

from typing import NamedTuple

import numpy as np

from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.structs import Constant
from fastcbow.kernels.training.cbow import Cbow
from fastcbow.kernels.training.chunk import FORWARD_PASSES, Examples
from fastcbow.kernels.training.context import Context
from fastcbow.kernels.training.loss import Loss
from fastcbow.kernels.training.mean_context import MeanContext
from fastcbow.kernels.training.skipgram import SkipGram
from fastcbow.kernels.training.weighted_context import WeightedContext
from fastcbow.network.network import initial_position_weights
from fastcbow.options import Options

from .buffers import buffer
from .layout import SharedMatrix

# P moves slowly and steadily, so workers that agree do not overshoot. Only very many of them need holding back.
_POSITION_DAMPING = 1 / 32


class Inputs(NamedTuple):
    """What the architectures of all workers have in common."""

    options: Options
    w_in: SharedMatrix
    positions: SharedMatrix
    chunk_size: int
    sums_context: bool


def new_architecture(inputs: Inputs, worker: int, examples: Examples, loss: Loss) -> Cbow | SkipGram:
    """Make the architecture that the options name."""
    options = inputs.options
    if options.architecture == "skipgram":
        room = -(-inputs.chunk_size // FORWARD_PASSES) * FORWARD_PASSES
        return SkipGram(
            loss=loss,
            examples=examples,
            slots=loss.slots,
            w_in=inputs.w_in.matrix,
            weight_decay=float(options.weight_decay),
            room=room,
            places=buffer(room, np.int32),
        )
    # h is the context's sum times a factor and a scale, and each row gets the correction times the scale alone.
    ones = np.ones_like(examples.shares)
    if inputs.sums_context:
        factors = examples.divisors
        scales = examples.shares
    elif options.gradient == "exact":
        factors = ones
        scales = examples.shares
    else:
        factors = examples.shares
        scales = ones
    return Cbow(
        context=_new_context(inputs, worker, examples, factors),
        loss=loss,
        examples=examples,
        slots=loss.slots,
        scales=scales,
        w_in=inputs.w_in.matrix,
        weight_decay=float(options.weight_decay),
    )


def _new_context(inputs: Inputs, worker: int, examples: Examples, factors: np.ndarray) -> Context:
    options = inputs.options
    w_in = inputs.w_in.matrix
    if not options.position_weights:
        return MeanContext(examples=examples, w_in=w_in, factors=factors)
    radius = max(options.window)
    taps = min(6, 4, key=lambda count: -radius % count)  # whichever leaves fewer unused
    middle = radius + taps
    return WeightedContext(
        examples=examples,
        w_in=w_in,
        factors=factors,
        blank=inputs.w_in.first_blank(worker),
        positions=inputs.positions.rows_of(worker, damping=_POSITION_DAMPING),
        left=options.window[0],
        places=sum(options.window),
        column_norm=float(np.linalg.norm(initial_position_weights(options.window))),
        by_distance=Matrix(2 * middle + 1, options.vector_size),
        middle=middle,
        taps=Constant(taps),
        spare=Matrix(1, options.vector_size),
    )
