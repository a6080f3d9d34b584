"""The merged weights in the working folder: a snapshot, and a patch for each round since.

So no task depends on an earlier round's, and a lost worker costs no more than the round that it was in.
Both come in a file for each range of rows.
"""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastcbow.training.patches import Patch, apply_patch, range_of

from .folder import read_arrays, write_arrays


class Version(NamedTuple):
    rounds: int  # that are complete
    snapshot: int  # the rounds that the latest snapshot includes


@dataclasses.dataclass(frozen=True)
class Journal:
    folder: Path
    ranges: int

    def write_snapshot(self, rounds: int, part: int, matrices: list[np.ndarray]) -> None:
        write_arrays(self.folder / f"snapshot-{rounds}-{part}", range_of(matrices, part, self.ranges))

    def read_snapshot(self, rounds: int, part: int) -> list[np.ndarray]:
        return read_arrays(self.folder / f"snapshot-{rounds}-{part}")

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
    """Copies of the matrices that follow the journal. All do the same additions, and so hold the same bits."""

    def __init__(self, journal: Journal, *copies: list[np.ndarray], rounds: int | None = None) -> None:
        self._journal, self._copies, self._rounds = journal, copies, rounds

    def forget(self) -> None:
        """The copies are not to be trusted, so start from the snapshot next time."""
        self._rounds = None

    def _ranges(self, part: int) -> list[list[np.ndarray]]:
        return [range_of(matrices, part, self._journal.ranges) for matrices in self._copies]

    def catch_up(self, version: Version, latest: list[Patch] | None = None) -> None:
        """`latest` saves reading the patches of the last complete round."""
        journal, rounds = self._journal, self._rounds
        self.forget()  # until all is done
        if rounds is None or not version.snapshot <= rounds <= version.rounds:
            rounds = version.snapshot
            for part in range(journal.ranges):
                stored = journal.read_snapshot(rounds, part)
                for matrices in self._ranges(part):
                    for rows, values in zip(matrices, stored, strict=True):
                        rows[:] = values
        for number in range(rounds + 1, version.rounds + 1):
            for part in range(journal.ranges):
                patch = (
                    latest[part] if latest and number == version.rounds else journal.read_patch(number, part)
                )
                for matrices in self._ranges(part):
                    apply_patch(matrices, patch)
        self._rounds = version.rounds
