"""A job's working folder, which the client and all workers see. Removing it stops the job's tasks."""

import contextlib
import dataclasses
import itertools
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fastcbow.kernels.training.merging import Change, apply_change
from fastcbow.options import Settings
from fastcbow.system.own_files import CLUSTER_FOLDER_PREFIX

_ROUNDS_PER_SNAPSHOT = 6  # a patch is up to a quarter of the weights

Patch = list[Change]  # of one range of rows, for each matrix


@contextlib.contextmanager
def working_folder(settings: Settings) -> Iterator[Path]:
    chosen = settings.scratch if settings.checkpoint is None else settings.checkpoint
    parent = Path(tempfile.gettempdir() if chosen is None else chosen).expanduser().absolute()
    name = CLUSTER_FOLDER_PREFIX + secrets.token_hex(8)
    if settings.checkpoint is not None:  # we hold its lock, so other such folders are those of killed runs
        name = f"{CLUSTER_FOLDER_PREFIX}locked-{secrets.token_hex(8)}"
        for leftover in list(parent.glob(f"{CLUSTER_FOLDER_PREFIX}locked-*")):
            _remove(leftover)
    folder = parent / name
    folder.mkdir(0o700 if chosen is None else 0o777, parents=True)
    try:
        yield folder
    finally:
        _remove(folder)


def _remove(folder: Path) -> None:
    with contextlib.suppress(OSError):  # under a new name, no running task can add a file to it
        folder = folder.rename(f"{folder}~")
    shutil.rmtree(folder, ignore_errors=True)


def stop_if_removed(folder: Path) -> None:
    """Dask cannot interrupt a running task, so long tasks call this now and then."""
    if not folder.exists():
        raise InterruptedError(f"the job's working folder {folder} was removed")


@contextlib.contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """Whole or absent, even if a task runs twice at once. It need not outlive a power cut, so it is not synced."""
    partial = path.with_name(f"{path.name}.{secrets.token_hex(4)}")
    with partial.open("wb") as file:
        yield file
    partial.replace(path)


def write_arrays(path: Path, arrays: list[np.ndarray]) -> None:
    with new_file(path) as file:
        for array in arrays:
            try:
                np.save(file, array)
            except OSError as error:
                raise OSError(
                    f"cannot write in {path.parent} ({error}); make room, or choose another folder"
                ) from error


def read_arrays(path: Path) -> list[np.ndarray]:
    arrays = []
    with path.open("rb") as file:
        while file.peek(1):
            arrays.append(np.load(file))
    return arrays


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
