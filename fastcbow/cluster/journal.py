"""The merged weights in the working folder: a snapshot, and a patch for each round since.

So no task depends on an earlier round's, and a lost worker costs no more than the round that it was in.
Both come in a file for each range of rows, so that each range can be merged by another worker.
"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastcbow.kernels.simd.matrix import Matrix
from fastcbow.kernels.training.changes import Change, apply, withdraw
from fastcbow.training.rounds import merge_rows

from .folder import read_arrays, write_arrays

Patch = list[Change]  # of one range of rows, for each matrix


def size_of(patch: Patch) -> int:
    return sum(array.nbytes for change in patch for array in change)


def merge_changes(changes: Sequence[Change]) -> Change:
    """The replicas' steps, unpacked for the rows that any has changed, merged, and packed again."""
    rows = np.unique(np.concatenate([change.rows for change in changes]))
    merged, *replicas = (Matrix(len(rows), changes[0].steps.shape[1]) for _ in range(1 + len(changes)))
    for replica, change in zip(replicas, changes, strict=True):
        apply(replica.values, change._replace(rows=np.searchsorted(rows, change.rows).astype(np.uint32)))
    merge_rows(merged, [replica.values for replica in replicas])
    result = withdraw(merged.values, np.zeros(merged.values.shape, np.float32))
    return result._replace(rows=rows[result.rows])


class Version(NamedTuple):
    rounds: int  # that are complete
    snapshot: int  # the rounds that the latest snapshot includes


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

    def drop(self, old: int, new: int) -> None:
        """Remove what the snapshot after `new` rounds replaces. Its own round's patch is still needed."""
        for part in range(self.ranges):
            (self.folder / f"snapshot-{old}-{part}").unlink()
            for number in range(old, new):
                (self.folder / f"patch-{number}-{part}").unlink(missing_ok=True)

    def catch_up(
        self,
        copies: list[list[np.ndarray]],
        rounds: int | None,
        version: Version,
        latest: Sequence[Patch] = (),
    ) -> None:
        """Bring copies of the matrices up to date. All do the same additions, and so hold the same bits.

        They include so many `rounds`, or None if that is not known. `latest` saves reading the last round's patches.
        """
        for part in range(self.ranges):
            ranges, first = [self.range_of(matrices, part) for matrices in copies], rounds
            if first is None or not version.snapshot <= first <= version.rounds:
                first, snapshot = (
                    version.snapshot,
                    read_arrays(self.folder / f"snapshot-{version.snapshot}-{part}"),
                )
                for matrices in ranges:
                    for rows, values in zip(matrices, snapshot, strict=True):
                        rows[:] = values
            for number in range(first + 1, version.rounds + 1):
                patch = latest[part] if latest and number == version.rounds else self.read_patch(number, part)
                for matrices in ranges:
                    for rows, change in zip(matrices, patch, strict=True):
                        apply(rows, change)
