"""The container of everything that fastcbow stores: safetensors, with a format version and checksums."""

import errno
import itertools
import json
import os
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .files import PathLike, replacing

# The newest version of each format. docs/formats.md describes them; tests/formats keeps a file of each.
VERSIONS = {"model": 1, "corpus": 1, "checkpoint": 1}
_KEY = "fastcbow"


def checksum(tensor: np.ndarray) -> int:
    return zlib.crc32(np.ascontiguousarray(tensor).reshape(-1).view(np.uint8).data)


def _header_checksum(header: Mapping[str, Any]) -> int:
    return zlib.crc32(json.dumps(header, sort_keys=True).encode())


def write(path: PathLike, kind: str, header: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> None:
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    arrays = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    checksums = {name: checksum(array) for name, array in arrays.items()}
    whole = {"format": kind, "version": VERSIONS[kind], **header, "checksums": checksums}
    # One key, because safetensors writes several in a random order.
    metadata = {_KEY: json.dumps({**whole, "header_checksum": _header_checksum(whole)})}
    with replacing(path) as temporary:
        try:
            save_file(arrays, temporary, metadata)
        except SafetensorError as error:
            raise OSError(errno.EIO, str(error)) from error


class Stored:
    """A stored file of one of these kinds. A tensor is read, and checked, only when it is asked for."""

    def __init__(self, path: PathLike, *kinds: str) -> None:
        from safetensors import SafetensorError, safe_open

        self.path = Path(path).expanduser()
        self.path.open("rb").close()  # for the system's own words on a missing file or a folder
        try:
            self._file = safe_open(os.fspath(self.path), "numpy")
            self.header: dict[str, Any] = json.loads((self._file.metadata() or {})[_KEY])
            self.kind, version = self.header["format"], int(self.header["version"])
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a fastcbow {kinds[0]}, or is cut off or damaged") from error
        if self.kind not in kinds:
            raise ValueError(f"{path} holds a {self.kind}, not a {kinds[0]}")
        if version > VERSIONS[self.kind]:
            raise ValueError(
                f"{path} has version {version} of the {self.kind} format, and this fastcbow reads up to "
                f"version {VERSIONS[self.kind]}; upgrade fastcbow"
            )
        if self.header.pop("header_checksum", None) != _header_checksum(self.header):
            raise self._damaged("header")

    def _damaged(self, part: str) -> ValueError:
        return ValueError(f"{self.path} is damaged: the checksum of its {part} does not match")

    def __contains__(self, name: str) -> bool:
        return name in self.header["checksums"]

    def tensor(self, name: str) -> np.ndarray:
        from safetensors import SafetensorError

        try:
            tensor = self._file.get_tensor(name)
        except SafetensorError as error:
            raise self._damaged(name) from error
        if checksum(tensor) != self.header["checksums"][name]:
            raise self._damaged(name)
        return tensor

    def words(self) -> list[str]:
        text, ends = self.tensor("words").tobytes(), self.tensor("word_ends").tolist()
        return [text[start:end].decode() for start, end in itertools.pairwise([0, *ends])]


def word_tensors(words: Sequence[str]) -> dict[str, np.ndarray]:
    """Words as `Stored.words` reads them. They may hold any character, so nothing separates them."""
    encoded = [word.encode() for word in words]
    ends = np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    return {"words": np.frombuffer(b"".join(encoded), np.uint8), "word_ends": ends}
