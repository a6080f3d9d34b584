"""From a model's weights to the vectors that it hands out. docs/options.md explains the choices."""

import contextlib
import threading
from collections.abc import Iterator

import numpy as np

from fastcbow.options import Options
from fastcbow.system.threads import ThreadPool

from .network import EarlierVectors, Network

_SUM_OUTPUT_SHARE = 2  # W' against W, when both have the same spread

_JOINT_NORMS = np.array([1, 1.1], np.float32)  # of a word's rows of W and W'
_AXIS_WORDS = 10_000  # the most frequent words decide the axes
_WIDEST_REDUCTION = 128  # finding axes takes cubic time, so wider vectors are reduced in parts
_WHITENING = 0.15  # each axis is scaled by its variance to minus this power
_SMALLEST_WITH_FREQUENCY = 16  # a shorter vector cannot spare a column
_FREQUENCY_RANGE, _FREQUENCY_HALF_COUNT = 0.6, 50

_BLOCK_FLOATS = 1 << 18
_blas_setting = threading.Lock()  # it belongs to the whole process


def _row_blocks(rows: int, columns: int) -> list[slice]:
    """A large matrix is worked on in blocks, so that it is never copied whole."""
    step = max(1, _BLOCK_FLOATS // columns)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


@contextlib.contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The last bits of a product depend on how many threads BLAS shares it among."""
    from threadpoolctl import threadpool_limits

    with _blas_setting, threadpool_limits(1, "blas"):
        yield


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("...k,...k->...", rows, rows)


def _normalise(rows: np.ndarray, length: float | np.ndarray = 1) -> np.ndarray:
    """Scale each row to this length, in place. A row of zeros stays."""
    rows *= (length / np.maximum(np.sqrt(_squares(rows)), 1e-20))[..., None]
    return rows


def _mean_row(matrix: np.ndarray) -> np.ndarray:
    sums = [np.einsum("ij->j", matrix[block]) for block in _row_blocks(*matrix.shape)]
    return (np.array(sums, np.float64).sum(axis=0) / len(matrix)).astype(np.float32)


def _centred_unit(rows: np.ndarray) -> np.ndarray:
    """In place. Without centring, rare words would be alike just for being rare."""
    rows -= _mean_row(_normalise(rows))
    return _normalise(rows)


def is_input(options: Options) -> bool:
    """Whether the vectors are just W."""
    return options.export == "input" and not options.spelling


def export_bytes(words: int, options: Options) -> int:
    """The most memory that `exported` takes, with its result."""
    vectors = 4 * words * options.vector_size
    if is_input(options):
        return vectors
    # A copy of the vectors, and for each word the hashes of 40 characters or its pairs.
    spelling = vectors + words * 1800 if options.spelling else 0
    # The moments and axes of each part, and the blocks of rows, which are as much wider as there are parts.
    return vectors + 32 * words + spelling + (16 << 20) + (32 << 10) * options.vector_size


def exported(network: Network, words: list[str]) -> np.ndarray:
    """A new matrix, which shares no memory with the network."""
    options, counts = network.options, network.counts
    make = {"input": lambda network: network.w_in.copy(), "sum": _summed, "joint": _joint}[options.export]
    if options.spelling:
        from .spelling import smooth_by_word_forms, word_pairs  # loads Numba

        with ThreadPool(1) as pool:
            made = pool.submit(lambda: _centred_unit(make(network)))
            pairs = word_pairs(words)  # in this thread, which then reuses the memory that it frees
        smooth_by_word_forms(vectors := made.result(), pairs, counts, options.spelling)
        _normalise(vectors)
    else:
        vectors = _centred_unit(make(network)) if options.export == "joint" else make(network)
    # A rare word's vector is noisy and lies near many frequent words. This column moves it out of their lists.
    if options.export == "joint" and options.vector_size >= _SMALLEST_WITH_FREQUENCY:
        vectors[:, -1] = _FREQUENCY_RANGE * (counts / (counts + _FREQUENCY_HALF_COUNT) - 0.5)
    if network.earlier is not None:
        _align(vectors, network.earlier)
    return vectors


@_one_blas_thread()
def _align(vectors: np.ndarray, earlier: EarlierVectors) -> None:
    """Rotate the vectors onto the earlier ones (orthogonal Procrustes), which changes no cosine among them."""
    left, _, right = np.linalg.svd(vectors[earlier.ids].T @ earlier.vectors)
    rotation = left @ right
    for block in _row_blocks(*vectors.shape):
        vectors[block] = vectors[block] @ rotation
    is_frozen = np.isin(earlier.ids, earlier.frozen_ids)
    vectors[earlier.ids[is_frozen]] = earlier.vectors[is_frozen]


def _summed(network: Network) -> np.ndarray:
    """W and W', each centred and scaled to rows of a set root-mean-square length, added up."""
    vectors, blocks = np.zeros(network.w_in.shape, np.float32), _row_blocks(*network.w_in.shape)
    for matrix, length in (network.w_out, _SUM_OUTPUT_SHARE), (network.w_in, 1):
        mean = _mean_row(matrix)
        spread = sum(_squares(matrix[block] - mean).sum(dtype=np.float64) for block in blocks) / len(matrix)
        for block in blocks:
            vectors[block] += (matrix[block] - mean) * np.float32(length / (np.sqrt(spread) or 1))
    return vectors


@_one_blas_thread()
def _joint(network: Network) -> np.ndarray:
    """The rows of W and W' side by side, on their principal axes. The frequency's column is zero."""
    words, size = network.w_in.shape
    weights = np.sqrt(network.counts[:_AXIS_WORDS] + 1, dtype=np.float32)
    weights /= weights.sum()
    means = np.array([_mean_row(network.w_in), _mean_row(network.w_out)])

    def side_by_side(rows: slice) -> np.ndarray:
        both = np.stack([network.w_in[rows], network.w_out[rows]], axis=1)
        both -= means
        return _normalise(both, _JOINT_NORMS)

    parts = -(-size // _WIDEST_REDUCTION)
    columns = [slice(part * size // parts, (part + 1) * size // parts) for part in range(parts)]
    moments = [np.zeros((2 * (part.stop - part.start),) * 2) for part in columns]
    for block in _row_blocks(len(weights), 2 * size // parts):
        weighted = side_by_side(block)
        weighted *= np.sqrt(weights[block, None, None])
        for part, moment in zip(columns, moments, strict=True):
            flat = weighted[..., part].reshape(len(weighted), -1)
            moment += flat.T @ flat
    all_axes = [_principal_axes(moment) for moment in moments]
    if size >= _SMALLEST_WITH_FREQUENCY:
        all_axes[-1][:, -1] = 0
    vectors = np.empty((words, size), np.float32)
    for block in _row_blocks(words, 2 * size // parts):
        both = side_by_side(block)
        for part, axes in zip(columns, all_axes, strict=True):
            np.matmul(both[..., part].reshape(len(both), -1), axes, out=vectors[block, part])
    return vectors


def _principal_axes(moments: np.ndarray) -> np.ndarray:
    """The stronger half of the axes as columns, scaled so that the first ones dominate a little less."""
    count = len(moments) // 2
    variances, axes = (part[..., ::-1][..., :count] for part in np.linalg.eigh(moments))
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])  # LAPACK's own are arbitrary
    return (axes * signs * np.maximum(variances, 1e-9) ** -_WHITENING).astype(np.float32)
