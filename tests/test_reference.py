import numpy as np
import pytest

from fastcbow.network import tree
from tests import reference


@pytest.mark.parametrize(
    "loss",
    [
        reference.softmax(3),
        reference.negative_sampling(3, [1, 3, 5, 5], offset=-1),
        reference.hierarchical(3, tree.huffman(np.array([9, 7, 4, 3, 2, 2, 1]))),
    ],
    ids=["softmax", "negative", "hierarchical"],
)
def test_gradients_match_finite_differences(loss):
    random = np.random.default_rng(0)
    w_in, w_out, positions = weights = [random.normal(size=shape) for shape in [(7, 4), (4, 7), (4, 4)]]
    context = [2, 0, 2, 6]
    _, *gradients = reference.gradients(w_in, w_out, context, loss, positions)
    for matrix, gradient in zip(weights, gradients, strict=True):
        for index in np.ndindex(matrix.shape):
            values = []
            for nudge in (1e-6, -2e-6):
                matrix[index] += nudge
                values.append(reference.gradients(w_in, w_out, context, loss, positions)[0])
            matrix[index] += 1e-6
            assert gradient[index] == pytest.approx((values[0] - values[1]) / 2e-6, abs=1e-7)
