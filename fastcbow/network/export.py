"""Makes the vectors that a model hands out from its weights. docs/options.md has what each step adds.

A change to what is computed here or in smoothing.py needs a new EXPORT_VERSION, with the old steps kept for
the old versions: checkpoints hold no vectors, and must go on giving the same ones.
"""

import numpy as np

from fastcbow.options import Options
from fastcbow.system.blas import one_blas_thread
from fastcbow.system.threads import ThreadPool

from . import old_smoothing
from .joint import joint_vectors
from .network import EarlierVectors, Network
from .rows import centre_directions, mean_row, normalise, row_blocks, squared_lengths
from .smoothing import smooth_by_word_forms
from .spelling import word_pairs

_SUM_OUTPUT_SHARE = 2  # W' against W, when both have the same spread

_SMALLEST_WITH_FREQUENCY = 16  # a shorter vector cannot spare a column
_FREQUENCY_RANGE = 0.6
_FREQUENCY_HALF_COUNT = 50


def is_input(options: Options) -> bool:
    """Return whether the vectors are just W."""
    return options.export == "input" and not options.spelling


def export_bytes(words: int, options: Options) -> int:
    """Return the most memory that `exported` takes, with its result."""
    vectors = 4 * words * options.vector_size
    if is_input(options):
        return vectors
    # A second matrix like the vectors, and for each word the hashes of 40 characters or its pairs.
    spelling = vectors + 1800 * words if options.spelling else 0
    # Blocks of rows, and the moments and axes of the joint export.
    working = (16 << 20) + (32 << 10) * options.vector_size
    return vectors + 32 * words + spelling + working


def exported(network: Network, words: list[str]) -> np.ndarray:
    """Return the vectors of these words, as a new matrix that shares no memory with the network."""
    if network.options.spelling:
        vectors = _with_spelling(network, words)
    elif network.options.export == "joint":
        vectors = _directions(network)
    else:
        vectors = _combined(network)
    if _has_frequency_column(network.options):
        # A rare word's vector is noisy and lies near many frequent words. This moves it out of their lists.
        frequency = network.counts / (network.counts + _FREQUENCY_HALF_COUNT)
        vectors[:, -1] = _FREQUENCY_RANGE * (frequency - 0.5)
    if network.earlier is not None:
        _align(vectors, network.earlier)
    return vectors


def _has_frequency_column(options: Options) -> bool:
    return options.export == "joint" and options.vector_size >= _SMALLEST_WITH_FREQUENCY


def _combined(network: Network) -> np.ndarray:
    """Return one row for each word, made from W and W' as the option `export` says."""
    if network.options.export == "joint":
        return joint_vectors(network, spares_a_column=_has_frequency_column(network.options))
    if network.options.export == "sum":
        return _summed(network)
    return network.w_in.copy()


def _directions(network: Network) -> np.ndarray:
    return centre_directions(_combined(network))


def _summed(network: Network) -> np.ndarray:
    """Return W plus W', each centred and scaled to rows of a set root-mean-square length."""
    vectors = np.zeros(network.w_in.shape, np.float32)
    blocks = row_blocks(len(vectors), network.options.vector_size)
    for matrix, length in [(network.w_out, _SUM_OUTPUT_SHARE), (network.w_in, 1)]:
        mean = mean_row(matrix)
        squares = sum(squared_lengths(matrix[block] - mean).sum(dtype=np.float64) for block in blocks)
        spread = np.sqrt(squares / len(matrix))
        scale = np.float32(length / (spread or 1))
        for block in blocks:
            vectors[block] += (matrix[block] - mean) * scale
    return vectors


def _with_spelling(network: Network, words: list[str]) -> np.ndarray:
    """Return the vectors after the spelling step of the release that began the network's training."""
    if network.export_version == 1:
        return _with_ngrams(network, words)
    with ThreadPool(1) as pool:
        directions = pool.submit(_directions, network)
        pairs = word_pairs(words)  # in this thread, which then reuses the memory that it frees
    vectors = directions.result()
    smooth = old_smoothing.add_alike_forms if network.export_version == 2 else smooth_by_word_forms
    smooth(vectors, pairs, network.counts, network.options.spelling)
    return normalise(vectors)


def _with_ngrams(network: Network, words: list[str]) -> np.ndarray:
    vectors = _directions(network)
    if network.options.export == "joint":
        old_smoothing.add_fitted_ngrams(vectors, words, network.counts, network.options.spelling)
        return normalise(vectors)
    old_smoothing.add_ngram_kin(vectors, words, network.counts, network.options.spelling)
    return vectors


@one_blas_thread()
def _align(vectors: np.ndarray, earlier: EarlierVectors) -> None:
    """Rotate the vectors onto the earlier ones (orthogonal Procrustes), which changes no cosine among them."""
    left, _, right = np.linalg.svd(vectors[earlier.ids].T @ earlier.vectors)
    rotation = left @ right
    for block in row_blocks(*vectors.shape):
        vectors[block] = vectors[block] @ rotation
    is_frozen = np.isin(earlier.ids, earlier.frozen_ids)
    vectors[earlier.ids[is_frozen]] = earlier.vectors[is_frozen]
