"""The rows of a matrix that have changed: finding them, merging replicas' by AdaSum, and applying them."""

from typing import NamedTuple

import numpy as np

from fastcbow.kernels.compiling import Kernel


class Change(NamedTuple):
    rows: np.ndarray  # uint32, ascending
    steps: np.ndarray  # float32: what to add to each

    @classmethod
    def room_for(cls, rows: int, size: int) -> "Change":
        """Only the part that is filled takes memory."""
        return cls(np.empty(rows, np.uint32), np.empty((rows, size), np.float32))

    def first(self, count: int) -> "Change":
        return Change(self.rows[:count], self.steps[:count])


@Kernel
def _subtract(after: np.ndarray, before: np.ndarray, found: Change) -> int:
    count = 0
    for row in range(len(after)):
        differs = False
        for k in range(after.shape[1]):
            step = after[row, k] - before[row, k]
            found.steps[count, k] = step
            differs |= step != 0
        found.rows[count] = row
        count += differs
    return count


def difference(after: np.ndarray, before: np.ndarray) -> Change:
    found = Change.room_for(*after.shape)
    return found.first(_subtract(after, before, found))


@Kernel
def apply(matrix: np.ndarray, change: Change) -> None:
    for place in range(len(change.rows)):
        row = change.rows[place]
        for k in range(matrix.shape[1]):
            matrix[row, k] += change.steps[place, k]


@Kernel
def _adasum(a: Change, b: Change, merged: Change) -> int:
    i, j, count, size = 0, 0, 0, a.steps.shape[1]
    while i < len(a.rows) or j < len(b.rows):
        in_a = j == len(b.rows) or (i < len(a.rows) and a.rows[i] <= b.rows[j])
        in_b = i == len(a.rows) or (j < len(b.rows) and b.rows[j] <= a.rows[i])
        merged.rows[count] = a.rows[i] if in_a else b.rows[j]
        if in_a and in_b:
            ab, aa, bb = 0.0, 0.0, 0.0
            for k in range(size):
                x, y = np.float64(a.steps[i, k]), np.float64(b.steps[j, k])
                ab, aa, bb = ab + x * y, aa + x * x, bb + y * y
            of_a = np.float32(1 - ab / (2 * aa) if aa else 1)
            of_b = np.float32(1 - ab / (2 * bb) if bb else 1)
            for k in range(size):
                merged.steps[count, k] = of_a * a.steps[i, k] + of_b * b.steps[j, k]
        elif in_a:
            for k in range(size):
                merged.steps[count, k] = a.steps[i, k]
        else:
            for k in range(size):
                merged.steps[count, k] = b.steps[j, k]
        i, j, count = i + in_a, j + in_b, count + 1
    return count


def adasum(changes: list[Change]) -> Change:
    """Pair by pair up a tree, a row's steps a and b become (1 - a·b / 2|a|²) a + (1 - a·b / 2|b|²) b.

    That adds steps which are orthogonal, and averages those which agree.
    """
    if len(changes) == 1:
        return changes[0]
    a, b = adasum(changes[: len(changes) // 2]), adasum(changes[len(changes) // 2 :])
    merged = Change.room_for(len(a.rows) + len(b.rows), a.steps.shape[1])
    return merged.first(_adasum(a, b, merged))
