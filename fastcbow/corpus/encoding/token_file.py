"""Reading and writing arrays in the files of an encoding. They are not mapped, so they never count as memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np


def write_all(file: BinaryIO, array: np.ndarray, folder: Path) -> None:
    unwritten = array.view(np.uint8)
    try:
        while len(unwritten):
            unwritten = unwritten[file.write(unwritten.data) :]
    except OSError as error:
        cause = f"cannot write the encoded corpus in {folder} (scratch chooses another temporary folder)"
        raise OSError(error.errno, f"{cause}: {error.strerror}") from error


def read_into(array: np.ndarray, file: BinaryIO, start: int) -> np.ndarray:
    """As much of the array as the file fills, from the element `start` on."""
    file.seek(start * array.itemsize)
    unread = array.view(np.uint8)
    while len(unread) and (count := file.readinto(unread.data)):  # type: ignore[attr-defined]
        unread = unread[count:]
    return array[: len(array) - len(unread) // array.itemsize]


class Buckets:
    """Rows in a temporary file: block after block, and in each block bucket after bucket."""

    def __init__(self, file: BinaryIO, folder: Path, count: int) -> None:
        self._file, self._folder, self.count = file, folder, count
        self._edges: list[np.ndarray] = []

    def add(self, rows: np.ndarray, numbers: np.ndarray) -> None:
        """`numbers` has each row's bucket, as uint16, which sorts in linear time."""
        self._dtype, sizes = rows.dtype, np.bincount(numbers, minlength=self.count)
        self._edges.append(self._file.tell() // rows.itemsize + np.append(0, sizes.cumsum()))
        write_all(self._file, rows.take(numbers.argsort(kind="stable")), self._folder)

    def read(self, bucket: int) -> Iterator[np.ndarray]:
        """A bucket's rows in each block that has any."""
        for start, stop in (edges[bucket : bucket + 2].tolist() for edges in self._edges):
            if stop > start:
                yield read_into(np.empty(stop - start, self._dtype), self._file, start)
