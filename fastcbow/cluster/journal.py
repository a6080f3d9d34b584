"""The merged weights in the working folder: a snapshot, and a patch for each round since.

So no task depends on an earlier round's, and a lost worker costs no more than the round that it was in.
Both come in a file for each range of rows, so that each range can be merged by another worker.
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
    return sum(array.nbytes for change in patch for array in change)


def snapshot_of(rounds: int) -> int:
    """The rounds in the latest snapshot, once so many are complete. The round after those has written it."""
    return max(0, rounds - 1) // _ROUNDS_PER_SNAPSHOT * _ROUNDS_PER_SNAPSHOT


@dataclasses.dataclass(frozen=True)
class Journal:
    folder: Path
    ranges: int

    def range_of(self, matrices: list[np.ndarray], part: int) -> list[np.ndarray]:
        return [m[len(m) * part // self.ranges : len(m) * (part + 1) // self.ranges] for m in matrices]

    def write_snapshot(self, rounds: int, part: int, matrices: list[np.ndarray]) -> None:
        write_arrays(self.folder / f"snapshot-{rounds}-{part}", self.range_of(matrices, part))

    def write_patch(self, number: int, part: int, patch: Patch) -> None:
        write_arrays(self.folder / f"patch-{number}-{part}", [array for change in patch for array in change])

    def read_patch(self, number: int, part: int) -> Patch:
        """What round `number`, counting from 1, changed."""
        arrays = read_arrays(self.folder / f"patch-{number}-{part}")
        return list(map(Change, arrays[::3], arrays[1::3], arrays[2::3]))

    def prune(self, rounds: int) -> None:
        """Remove what a new snapshot replaces. Its own round's patch stays, for a task that Dask repeats."""
        old, new = snapshot_of(rounds - 1), snapshot_of(rounds)
        for part, number in itertools.product(range(self.ranges), range(old, new)):
            for kind in ("snapshot", "patch"):
                (self.folder / f"{kind}-{number}-{part}").unlink(missing_ok=True)

    def catch_up(
        self, copy: list[np.ndarray], has: int | None, rounds: int, latest: Sequence[Patch] = ()
    ) -> None:
        """Bring a copy of the matrices up to so many `rounds`. All do the same additions, and so hold the same bits.

        It `has` so many already, or None if that is not known. `latest` saves reading the last round's patches.
        """
        for part in range(self.ranges):
            matrices, first = self.range_of(copy, part), has
            if first is None or not snapshot_of(rounds) <= first <= rounds:
                first = snapshot_of(rounds)
                for rows, values in zip(
                    matrices, read_arrays(self.folder / f"snapshot-{first}-{part}"), strict=True
                ):
                    rows[:] = values
            for number in range(first + 1, rounds + 1):
                patch = latest[part] if latest and number == rounds else self.read_patch(number, part)
                for rows, change in zip(matrices, patch, strict=True):
                    apply_change(rows, change)
