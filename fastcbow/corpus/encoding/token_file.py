"""Reading and writing arrays in the files of an encoding. They are not mapped, so they never count as memory."""

from pathlib import Path
from typing import BinaryIO

import numpy as np


def write_all(file: BinaryIO, array: np.ndarray, folder: Path) -> None:
    unwritten = array.view(np.uint8)
    try:
        while len(unwritten):
            unwritten = unwritten[file.write(unwritten.data) :]
    except OSError as error:
        raise OSError(
            error.errno,
            f"cannot write the encoded corpus in {folder} (scratch chooses another temporary folder): {error.strerror}",
        ) from error


def read_into(array: np.ndarray, file: BinaryIO, start: int) -> np.ndarray:
    """As much of the array as the file fills, from the element `start` on."""
    file.seek(start * array.itemsize)
    unread = array.view(np.uint8)
    while len(unread) and (count := file.readinto(unread.data)):  # type: ignore[attr-defined]
        unread = unread[count:]
    return array[: len(array) - len(unread) // array.itemsize]
