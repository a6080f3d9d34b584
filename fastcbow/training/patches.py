"""What replicas of a network exchange after a round.

The rows are cut into ranges, so that each range can be merged by another worker. Where the cuts fall does not
change the result.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from fastcbow.kernels.training.changes import Change, adasum, apply, withdraw

# A change of one range of rows, as it is stored and sent: the arrays of a `Change`, for each matrix in turn.
Patch = list[np.ndarray]


def _patch_of(changes: Iterable[Change]) -> Patch:
    return [array for change in changes for array in change]


def _changes_in(patch: Patch) -> list[Change]:
    return list(map(Change, patch[::3], patch[1::3], patch[2::3]))


def size_of(arrays: list[np.ndarray]) -> int:
    return sum(array.nbytes for array in arrays)


def range_of(matrices: list[np.ndarray], part: int, parts: int) -> list[np.ndarray]:
    """Views of one range of each matrix."""
    return [m[len(m) * part // parts : len(m) * (part + 1) // parts] for m in matrices]


def take_patch(trained: list[np.ndarray], start: list[np.ndarray]) -> Patch:
    """What training has changed since `start`, to which the trained matrices are set back."""
    return _patch_of(map(withdraw, trained, start))


def merge_patches(patches: Sequence[Patch]) -> Patch:
    """Of one range, in the order of their replicas."""
    return _patch_of(adasum(list(changes)) for changes in zip(*map(_changes_in, patches), strict=True))


def apply_patch(matrices: list[np.ndarray], patch: Patch) -> None:
    """Copies that are given the same patches hold the same bits."""
    for matrix, change in zip(matrices, _changes_in(patch), strict=True):
        apply(matrix, change)
