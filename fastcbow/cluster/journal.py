"""The merged weights in the working folder: a snapshot now and then, and a patch for each round since.

The rows of each matrix are cut into as many ranges as there are replicas, and each range has its own files.
"""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fastcbow.kernels.training.merging import Change, apply_change

from .folder import read_arrays, write_arrays

_ROUNDS_PER_SNAPSHOT = 6  # a patch is up to a quarter of the weights

Patch = list[Change]  # of one range of rows, for each matrix


def size_of(patch: Patch) -> int:
    """Return a patch's bytes."""
    return sum(array.nbytes for change in patch for array in change)


def snapshot_of(rounds: int) -> int:
    """Return how many rounds the latest snapshot includes, once so many are complete. The next round wrote it."""
    return max(0, rounds - 1) // _ROUNDS_PER_SNAPSHOT * _ROUNDS_PER_SNAPSHOT


@dataclasses.dataclass(frozen=True)
class Journal:
    """Reads and writes those files. `part` is always the number of a range."""

    folder: Path
    ranges: int

    def range_of(self, matrices: list[np.ndarray], part: int) -> list[np.ndarray]:
        """Return a view of this range in each matrix."""
        return [
            matrix[len(matrix) * part // self.ranges : len(matrix) * (part + 1) // self.ranges]
            for matrix in matrices
        ]

    def write_snapshot(self, rounds: int, part: int, matrices: list[np.ndarray]) -> None:
        """Keep one range of the whole matrices, as they are after so many rounds."""
        write_arrays(self.folder / f"snapshot-{rounds}-{part}", self.range_of(matrices, part))

    def write_patch(self, number: int, part: int, patch: Patch) -> None:
        """Keep what round `number`, counting from 1, changed."""
        write_arrays(self.folder / f"patch-{number}-{part}", [array for change in patch for array in change])

    def read_patch(self, number: int, part: int) -> Patch:
        """Return what round `number`, counting from 1, changed."""
        arrays = read_arrays(self.folder / f"patch-{number}-{part}")
        return list(map(Change, arrays[::3], arrays[1::3], arrays[2::3]))

    def prune(self, rounds: int) -> None:
        """Remove what a new snapshot replaces. Its own round's patch stays, for a task that Dask repeats."""
        replaced = range(snapshot_of(rounds - 1), snapshot_of(rounds))
        for kind, number, part in itertools.product(("snapshot", "patch"), replaced, range(self.ranges)):
            (self.folder / f"{kind}-{number}-{part}").unlink(missing_ok=True)

    def catch_up(
        self, copy: list[np.ndarray], has: int | None, rounds: int, latest: Sequence[Patch] = ()
    ) -> None:
        """Bring a copy of the matrices up to so many `rounds`. All do the same additions, and so hold the same bits.

        It `has` so many already, or None if that is not known. `latest` saves reading the last round's patches.
        """
        if has is None or not snapshot_of(rounds) <= has <= rounds:
            has = snapshot_of(rounds)
            self._read_snapshot(copy, has)
        for part, number in itertools.product(range(self.ranges), range(has + 1, rounds + 1)):
            patch = latest[part] if latest and number == rounds else self.read_patch(number, part)
            for rows, change in zip(self.range_of(copy, part), patch, strict=True):
                apply_change(rows, change)

    def _read_snapshot(self, copy: list[np.ndarray], rounds: int) -> None:
        for part in range(self.ranges):
            snapshot = read_arrays(self.folder / f"snapshot-{rounds}-{part}")
            for rows, values in zip(self.range_of(copy, part), snapshot, strict=True):
                rows[:] = values
