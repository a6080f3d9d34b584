"""Reading and writing arrays in the files of an encoding. They are not mapped, so they never count as memory."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np


def write_all(file: BinaryIO, array: np.ndarray, folder: Path) -> None:
    """Write the whole array to an unbuffered file. The file may have no name, so errors name its folder."""
    unwritten = array.view(np.uint8)
    try:
        while len(unwritten):
            unwritten = unwritten[file.write(unwritten.data) :]
    except OSError as error:
        message = f"cannot write the encoded corpus in {folder}: {error.strerror or error}"
        raise OSError(error.errno, message) from error


@contextlib.contextmanager
def suggesting_scratch(folder: Path) -> Iterator[None]:
    """Add the option `scratch` to any failure to write in this folder, which must be the one that it chooses."""
    try:
        yield
    except OSError as error:
        message = error.strerror or ""
        if not (message.startswith("cannot write") and f" in {folder}" in message):
            raise
        cure = "make room, or choose another folder with --scratch (scratch= in Python)"
        raise OSError(error.errno, f"{message}; {cure}") from error


def read_into(array: np.ndarray, file: BinaryIO, start: int) -> np.ndarray:
    """Fill the array from the file's element `start` on, and return the part that was filled."""
    file.seek(start * array.itemsize)
    unread = array.view(np.uint8)
    while len(unread) and (count := file.readinto(unread.data)):  # type: ignore[attr-defined]
        unread = unread[count:]
    return array[: len(array) - len(unread) // array.itemsize]


class Buckets:
    """Rows in a temporary file, to be read back one bucket at a time.

    The file holds block after block, and each block holds its rows bucket after bucket.
    """

    def __init__(self, file: BinaryIO, folder: Path, count: int) -> None:
        self.count = count
        self._file = file
        self._folder = folder
        self._edges: list[np.ndarray] = []  # for each block, the rows at which its buckets start and end

    def add(self, rows: np.ndarray, numbers: np.ndarray) -> None:
        """Write a block. `numbers` has each row's bucket as uint16, which sorts in linear time."""
        ends = np.bincount(numbers, minlength=self.count).cumsum()
        self.add_sorted(rows.take(numbers.argsort(kind="stable")), ends)

    def add_sorted(self, rows: np.ndarray, ends: np.ndarray) -> None:
        """Write a block whose rows are in the order of their buckets. `ends` says where each bucket ends."""
        self._dtype = rows.dtype
        self._edges.append(self._file.tell() // rows.itemsize + np.append(0, ends))
        write_all(self._file, rows, self._folder)

    def read(self, bucket: int) -> Iterator[np.ndarray]:
        """Give a bucket's rows, as an array for each block that has any."""
        for edges in self._edges:
            start, stop = edges[bucket : bucket + 2].tolist()
            if stop > start:
                yield read_into(np.empty(stop - start, self._dtype), self._file, start)

    def read_joined(self, bucket: int, buffer: np.ndarray) -> Iterator[np.ndarray]:
        """Give a bucket's rows in as few parts as fit the buffer, which has room for a block and is used again."""
        filled = 0
        for edges in self._edges:
            start, stop = edges[bucket : bucket + 2].tolist()
            if filled + stop - start > len(buffer):
                yield buffer[:filled]
                filled = 0
            filled += len(read_into(buffer[filled : filled + stop - start], self._file, start))
        yield buffer[:filled]
