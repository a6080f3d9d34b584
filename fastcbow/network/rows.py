"""Operations on the rows of a large matrix. They work in blocks, so that the matrix is never copied whole."""

import itertools

import numpy as np

_BLOCK_FLOATS = 1 << 18


def row_blocks(rows: int, columns: int) -> list[slice]:
    """Cut so many rows into blocks of about the same memory."""
    step = max(1, _BLOCK_FLOATS // columns)
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def squared_lengths(rows: np.ndarray) -> np.ndarray:
    return np.einsum("...k,...k->...", rows, rows)


def normalise(rows: np.ndarray, length: float | np.ndarray = 1) -> np.ndarray:
    """Scale each row to this length, in place, and return the rows. A row of zeros stays as it is."""
    lengths = np.sqrt(squared_lengths(rows))
    rows *= (length / np.maximum(lengths, 1e-20))[..., None]
    return rows


def mean_row(matrix: np.ndarray) -> np.ndarray:
    sums = [np.einsum("ij->j", matrix[block]) for block in row_blocks(*matrix.shape)]
    total = np.array(sums, np.float64).sum(axis=0)
    return (total / len(matrix)).astype(np.float32)


def centre_directions(rows: np.ndarray) -> np.ndarray:
    """Take the rows' mean direction out and scale them to length 1, in place, and return the rows.

    Without centring, rare words would be alike just for being rare.
    """
    normalise(rows)
    rows -= mean_row(rows)
    return normalise(rows)


def row_products(matrix: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return matrix[first[k]] @ matrix[second[k]] for each k."""
    products = np.empty(len(first), np.float32)
    for block in row_blocks(len(first), 2 * matrix.shape[1]):
        left = matrix.take(first[block], axis=0)
        right = matrix.take(second[block], axis=0)
        np.einsum("ij,ij->i", left, right, out=products[block])
    return products


def stable_order(numbers: np.ndarray) -> np.ndarray:
    """Return the stable argsort of whole numbers from 0 up, several times as fast as NumPy's.

    Each number is sorted with its place in the low bits, so the two together must fit 64 bits.
    """
    place_bits = np.uint64(len(numbers).bit_length())
    keys = numbers.astype(np.uint64) << place_bits
    keys |= np.arange(len(numbers), dtype=np.uint64)
    keys.sort()
    keys &= (np.uint64(1) << place_bits) - np.uint64(1)
    return keys.view(np.int64)


def add_rows(
    out: np.ndarray, to: np.ndarray, matrix: np.ndarray, ids: np.ndarray, weights: np.ndarray
) -> None:
    """Do `out[to[k]] += weights[k] * matrix[ids[k]]` for each k.

    The rows of `out` that get the same number of terms are summed together, as one array. That is nearly
    as fast as a compiled loop, and needs neither a compile nor SciPy's import.
    """
    order = stable_order(to)
    ids = ids[order]
    weights = weights.astype(np.float32)[order]
    terms = np.bincount(to, minlength=len(out))
    starts = np.cumsum(terms) - terms
    by_terms = stable_order(terms)
    changes = np.flatnonzero(np.diff(terms[by_terms], prepend=0))
    for start, stop in itertools.pairwise([*changes, len(out)]):
        targets = by_terms[start:stop]
        for part in row_blocks(terms[targets[0]], out.shape[1]):
            steps = np.arange(part.start, part.stop)
            for block in row_blocks(len(targets), len(steps) * out.shape[1]):
                places = starts[targets[block], None] + steps
                rows = matrix.take(ids[places], axis=0)
                out[targets[block]] += np.einsum("ij,ijk->ik", weights[places], rows)
