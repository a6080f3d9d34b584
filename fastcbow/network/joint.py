"""The joint export: each word's rows of W and W' side by side, reduced to the length of one."""

import numpy as np

from fastcbow.system.blas import one_blas_thread

from .network import Network
from .rows import mean_row, normalise, row_blocks

_LENGTHS = np.array([1, 1.1], np.float32)  # of a word's rows of W and W'
_AXIS_WORDS = 10_000  # the most frequent words decide the axes
_COUNT_POWER = 0.5  # each with the weight of its count to this power
_WIDEST_REDUCTION = 128  # finding axes takes cubic time, so wider vectors are reduced in parts
_WHITENING = 0.15  # each axis is scaled by its variance to minus this power


@one_blas_thread()
def joint_vectors(network: Network, spares_a_column: bool) -> np.ndarray:
    """Return the joined rows projected on their principal axes. A column that is spared is the last, and 0."""
    words, size = network.w_in.shape
    means = np.array([mean_row(network.w_in), mean_row(network.w_out)])
    part_count = -(-size // _WIDEST_REDUCTION)
    parts = [slice(k * size // part_count, (k + 1) * size // part_count) for k in range(part_count)]

    all_axes = [_principal_axes(moments) for moments in _second_moments(network, means, parts)]
    if spares_a_column:
        all_axes[-1][:, -1] = 0

    vectors = np.empty((words, size), np.float32)
    for block in row_blocks(words, 2 * size // part_count):
        both = _side_by_side(network, means, block)
        for part, axes in zip(parts, all_axes, strict=True):
            joined = both[..., part].reshape(len(both), -1)
            np.matmul(joined, axes, out=vectors[block, part])
    return vectors


def _side_by_side(network: Network, means: np.ndarray, rows: slice) -> np.ndarray:
    """Return these words' rows of W and W', centred and scaled, with the shape (words, 2, size)."""
    both = np.empty((rows.stop - rows.start, *means.shape), np.float32)
    np.subtract(network.w_in[rows], means[0], out=both[:, 0])
    np.subtract(network.w_out[rows], means[1], out=both[:, 1])
    return normalise(both, _LENGTHS)


def _second_moments(network: Network, means: np.ndarray, parts: list[slice]) -> list[np.ndarray]:
    """Return the moments of each part's joined columns, over the most frequent words."""
    weights = (network.counts[:_AXIS_WORDS] + 1).astype(np.float32) ** _COUNT_POWER
    weights /= weights.sum()
    widths = [2 * (part.stop - part.start) for part in parts]
    all_moments = [np.zeros((width, width)) for width in widths]
    for block in row_blocks(len(weights), widths[0]):
        both = _side_by_side(network, means, block)
        both *= np.sqrt(weights[block, None, None])
        for part, moments in zip(parts, all_moments, strict=True):
            joined = both[..., part].reshape(len(both), -1)
            moments += joined.T @ joined
    return all_moments


def _principal_axes(moments: np.ndarray) -> np.ndarray:
    """Return the stronger half of the axes as columns, scaled so that the first ones dominate a little less."""
    count = len(moments) // 2
    variances, axes = np.linalg.eigh(moments)
    variances = variances[::-1][:count]
    axes = axes[:, ::-1][:, :count]
    largest_entries = axes[np.abs(axes).argmax(axis=0), np.arange(count)]
    signs = np.sign(largest_entries)  # LAPACK's own are arbitrary
    return (axes * signs * np.maximum(variances, 1e-9) ** -_WHITENING).astype(np.float32)
