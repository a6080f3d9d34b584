"""The merged weights in the working folder: a snapshot, and a patch for each round since.

So no task depends on an earlier round's, and a lost worker costs no more than the round that it was in.
Both come in a file for each range of rows.
"""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastcbow.kernels.training.changes import Change, apply

from .folder import read_arrays, write_arrays

# A change of one range of rows, as it is stored and sent: rows and steps, for each matrix in turn.
Patch = list[np.ndarray]


def patch_of(changes: list[Change]) -> Patch:
    return [array for change in changes for array in change]


def changes_in(patch: Patch) -> list[Change]:
    return list(map(Change, patch[::2], patch[1::2]))


def size_of(arrays: list[np.ndarray]) -> int:
    return sum(array.nbytes for array in arrays)


class Version(NamedTuple):
    rounds: int  # that are complete
    snapshot: int  # the rounds that the latest snapshot includes


@dataclasses.dataclass(frozen=True)
class Journal:
    folder: Path
    ranges: int

    def rows(self, matrices: list[np.ndarray], part: int) -> list[np.ndarray]:
        """Views of one range of each matrix."""
        return [m[len(m) * part // self.ranges : len(m) * (part + 1) // self.ranges] for m in matrices]

    def write_snapshot(self, rounds: int, part: int, matrices: list[np.ndarray]) -> None:
        write_arrays(self.folder / f"snapshot-{rounds}-{part}", self.rows(matrices, part))

    def read_snapshot(self, rounds: int, part: int, matrices: list[np.ndarray]) -> None:
        stored = read_arrays(self.folder / f"snapshot-{rounds}-{part}")
        for rows, values in zip(self.rows(matrices, part), stored, strict=True):
            rows[:] = values

    def write_patch(self, number: int, part: int, patch: Patch) -> None:
        write_arrays(self.folder / f"patch-{number}-{part}", patch)

    def read_patch(self, number: int, part: int) -> Patch:
        """What round `number`, counting from 1, changed."""
        return read_arrays(self.folder / f"patch-{number}-{part}")

    def drop(self, old: int, new: int) -> None:
        """Remove what the snapshot after `new` rounds replaces. Its own round's patch is still handed round."""
        for part in range(self.ranges):
            (self.folder / f"snapshot-{old}-{part}").unlink()
            for number in range(old, new):
                (self.folder / f"patch-{number}-{part}").unlink(missing_ok=True)


class Follower:
    """Matrices that follow the journal. All followers do the same additions, and so hold the same bits."""

    def __init__(self, journal: Journal, matrices: list[np.ndarray], rounds: int | None = None) -> None:
        self._journal, self.matrices, self._rounds = journal, matrices, rounds

    def catch_up(self, version: Version, latest: list[Patch] | None = None) -> None:
        """`latest` saves reading the patches of the last complete round."""
        journal, rounds = self._journal, self._rounds
        self._rounds = None  # until all is done: after an interruption, start from the snapshot
        if rounds is None or not version.snapshot <= rounds <= version.rounds:
            rounds = version.snapshot
            for part in range(journal.ranges):
                journal.read_snapshot(rounds, part, self.matrices)
        for number in range(rounds + 1, version.rounds + 1):
            for part in range(journal.ranges):
                patch = (
                    latest[part] if latest and number == version.rounds else journal.read_patch(number, part)
                )
                for rows, change in zip(journal.rows(self.matrices, part), changes_in(patch), strict=True):
                    apply(rows, change)
        self._rounds = version.rounds
