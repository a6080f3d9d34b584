"""From the scores of yes-or-no decisions to their loss, and to the steps that their rows take."""

import operator
from typing import Any

import numpy as np
from numba import types

from fastcbow.kernels.emitting.emitter import Emitter, Variable, emitted
from fastcbow.kernels.emitting.values import Pointer, Value, where
from fastcbow.kernels.simd.activations import exp, log
from fastcbow.kernels.structs import Constant, Struct

# Decisions for one logarithm: a multiple of any `lanes`. A quarter as many numbers up to 2 have a float32 product.
_FACTORS = 384
_SURE = 30.0  # from this margin on, a decision costs and changes nothing


class Sigmoid(Struct):
    """Room for the decisions of FORWARD_PASSES examples."""

    scores: np.ndarray  # float32: u, before the slot's scale
    steps: np.ndarray  # float32: -alpha * e, times the slot's scale
    offset: float  # added to every score
    limit: float  # a decision whose score is further from 0 is skipped
    lanes: Constant  # decisions at a time. Several registers hide the latency of the exponential


@emitted(types.float32)
def find_steps(
    emit: Emitter, sigmoid: Any, signs: Pointer, first: Value, count: Value, alpha: Value
) -> Value:
    """Set the steps of at least one decision, and return the sum of their losses. It stands for:

        for k in range(count):
            margin = sign(signs[first + k]) * (abs(signs[first + k]) * scores[k] + offset)
            steps[k] = signs[first + k] * alpha / (1 + exp(margin))
            total += log(1 + exp(-margin))

    `signs` is float32: the slot's scale for yes, its negative for no, and 0 to skip. One logarithm serves many.
    """
    lanes = sigmoid.lanes
    total = Variable(alpha.like(0))
    with emit.loop(0, count, _FACTORS) as start:
        wrong_margins = Variable(emit.zeros(lanes))
        product = Variable(emit.zeros(lanes) + 1)
        with emit.loop(start, where(count < start + _FACTORS, count, start + _FACTORS), lanes) as at:
            sign = signs.vector(first + at, lanes)
            score = sigmoid.scores.vector(at, lanes) * abs(sign) + sigmoid.offset
            is_decision = score.like(list(range(lanes))) < (count - at).to_float()
            margin = where(is_decision & (abs(sign) > 0), where(sign > 0, score, -score), _SURE)
            margin = where(abs(score) > sigmoid.limit, _SURE, margin)
            odds = where(abs(margin) >= _SURE, 0, exp(-abs(margin)))
            sigmoid.steps[at] = sign * alpha * where(margin < 0, 1, odds) / (odds + 1)
            wrong_margins.value += where(margin > 0, 0, -margin)
            product.value *= odds + 1
        total.value += (wrong_margins.value.fold(4) + log(product.value.fold(4, operator.mul))).reduce()
    return total.value
