"""A job's working folder, which the client and all workers see. Removing it stops the job's tasks."""

import contextlib
import errno
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fastcbow.corpus.encoding.token_file import suggesting_scratch
from fastcbow.options import Settings
from fastcbow.system.own_files import CLUSTER_FOLDER_PREFIX


@contextlib.contextmanager
def working_folder(settings: Settings) -> Iterator[Path]:
    """Make a new folder in `checkpoint`, or else in `scratch`, and remove it afterwards."""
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
        with suggesting_scratch(folder) if settings.checkpoint is None else contextlib.nullcontext():
            yield folder
    finally:
        _remove(folder)


def _remove(folder: Path) -> None:
    with contextlib.suppress(OSError):  # under a new name, no running task can add a file to it
        folder = folder.rename(f"{folder}~")
    shutil.rmtree(folder, ignore_errors=True)


def stop_if_removed(folder: Path) -> None:
    """Raise an error if the job is over. Dask cannot interrupt a running task, so long tasks call this often."""
    if not folder.exists():
        raise InterruptedError(f"the job's working folder {folder} was removed")


@contextlib.contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """Open a file that appears whole or not at all, even if a task runs twice at once.

    It need not outlive a power cut, so it is not synced.
    """
    partial = path.with_name(f"{path.name}.{secrets.token_hex(4)}")
    with partial.open("wb") as file:
        yield file
    partial.replace(path)


def write_arrays(path: Path, arrays: list[np.ndarray]) -> None:
    """Write arrays one after another into a new file."""
    with new_file(path) as file:
        for array in arrays:
            try:
                np.save(file, array)
            except OSError as error:
                message = f"cannot write in {path.parent}: {error.strerror or error}"
                raise OSError(error.errno or errno.EIO, message) from error


def read_arrays(path: Path) -> list[np.ndarray]:
    """Read all that `write_arrays` wrote."""
    arrays = []
    with path.open("rb") as file:
        while file.peek(1):
            arrays.append(np.load(file))
    return arrays
