"""The container of everything that fastcbow stores: safetensors, with a format version and checksums."""

import itertools
import json
import os
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from .files import PathLike, is_url, shown, writing

# The newest version of each format. docs/formats.md describes them; tests/formats keeps a file of each.
VERSIONS = {"model": 3, "corpus": 4, "checkpoint": 3}
_KEY = "fastcbow"
# A checksum covers a tensor's bytes, but not what they are read as.
_TYPES = {
    "sources": "U8",
    "words": "U8",
    "word_ends": "I64",
    "counts": "I64",
    "phrase_words": "U8",
    "phrase_word_ends": "I64",
    "input_weights": "F32",
    "output_weights": "F32",
    "position_weights": "F32",
    "tree": "I64",
    "history": "F64",
    "vectors": "F32",
    "export_version": "I64",
    "earlier_ids": "I64",
    "earlier_vectors": "F32",
    "earlier_frozen_ids": "I64",
    "rate_share": "F64",
    "rate_factors": "F32",
    "document_table": "F32",
    "chunks_done": "U8",
    "document_squares": "F32",
}


def _bytes(tensor: np.ndarray) -> memoryview:
    return np.ascontiguousarray(tensor).reshape(-1).view(np.uint8).data


def checksum(tensor: np.ndarray) -> int:
    """Return the CRC-32 of a tensor's bytes."""
    return zlib.crc32(_bytes(tensor))


def _header_checksum(header: Mapping[str, Any]) -> int:
    return zlib.crc32(json.dumps(header, sort_keys=True).encode())


def _type_code(array: np.ndarray) -> str:
    """Return safetensors' name for the array's type."""
    return "BOOL" if array.dtype == bool else f"{array.dtype.kind.upper()}{8 * array.itemsize}"


def write(path: PathLike, kind: str, header: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> None:
    """Store a header and tensors as the newest version of this kind of file, whole or not at all.

    Safetensors' own writer cannot stream, and leaves a file of the full size when it is killed.
    """
    arrays = {}
    for name in sorted(tensors, key=lambda name: (-tensors[name].itemsize, name)):  # which keeps each aligned
        arrays[name] = np.ascontiguousarray(tensors[name], tensors[name].dtype.newbyteorder("<"))
    checksums = {name: checksum(array) for name, array in arrays.items()}
    metadata = {"format": kind, "version": VERSIONS[kind], **header, "checksums": checksums}
    metadata["header_checksum"] = _header_checksum(metadata)
    index = _index(metadata, arrays)
    with writing(path, pack=False) as stream:
        stream.write(len(index).to_bytes(8, "little") + index)
        for array in arrays.values():
            stream.write(_bytes(array))


def _index(metadata: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> bytes:
    """Return the JSON at the start of a safetensors file, padded to a multiple of 8 bytes."""
    index: dict[str, object] = {"__metadata__": {_KEY: json.dumps(metadata)}}
    start = 0
    for name, array in arrays.items():
        end = start + array.nbytes
        index[name] = {"dtype": _type_code(array), "shape": array.shape, "data_offsets": [start, end]}
        start = end
    text = json.dumps(index, separators=(",", ":")).encode()
    return text + b" " * (-len(text) % 8)


def _check_version(name: PathLike, kind: str, version: int) -> None:
    if version > VERSIONS[kind]:
        raise ValueError(
            f"{name} has version {version} of the {kind} format, and this fastcbow reads up to "
            f"version {VERSIONS[kind]}; upgrade fastcbow"
        )


class Stored:
    """A stored file of one of these kinds. A tensor is read, and checked, only when it is asked for."""

    def __init__(self, path: PathLike, *kinds: str) -> None:
        if is_url(path):
            raise ValueError(f"a {kinds[0]} opens only from a local file; download {shown(path)} first")
        self.path = Path(path).expanduser()
        self.path.open("rb").close()  # for the system's own words on a missing file or a folder
        try:
            self._file = safe_open(os.fspath(self.path), "numpy")
            self.header: dict[str, Any] = json.loads((self._file.metadata() or {})[_KEY])
            self.kind = self.header["format"]
            version = int(self.header["version"])
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a fastcbow {kinds[0]}, or is cut off or damaged") from error
        if self.kind not in kinds:
            raise ValueError(f"{path} holds a {self.kind}, not a {kinds[0]}")
        _check_version(path, self.kind, version)
        if self.header.pop("header_checksum", None) != _header_checksum(self.header):
            raise self._damaged("header")

    def _damaged(self, part: str) -> ValueError:
        return ValueError(f"{self.path} is damaged: the checksum of its {part} does not match")

    def __contains__(self, name: str) -> bool:
        return name in self.header["checksums"]

    def tensor(self, name: str) -> np.ndarray:
        """Read a tensor, and raise ValueError if it is damaged."""
        try:
            found = self._file.get_slice(name).get_dtype()
            if found != _TYPES.get(name, found):
                raise ValueError(
                    f"{self.path} is damaged: the type of its {name} is {found}, not {_TYPES[name]}"
                )
            tensor = self._file.get_tensor(name)
        except SafetensorError as error:
            raise self._damaged(name) from error
        if checksum(tensor) != self.header["checksums"][name]:
            raise self._damaged(name)
        return tensor

    def optional_tensor(self, name: str, shape: tuple[int, ...]) -> np.ndarray | None:
        """Return a tensor that must have this shape, or None if the file lacks it."""
        if name not in self:
            return None
        tensor = self.tensor(name)
        if tensor.shape != shape:
            raise ValueError(f"{self.path} is damaged: its parts do not fit each other")
        return tensor

    def words(self) -> list[str]:
        """Return the words that `word_tensors` stored."""
        text = self.tensor("words").tobytes()
        ends = self.tensor("word_ends").tolist()
        return [text[start:end].decode() for start, end in itertools.pairwise([0, *ends])]


class Pickled(Stored):
    """The same header and tensors, out of a pickle."""

    def __init__(
        self, kind: str, version: int, header: dict[str, Any], tensors: dict[str, np.ndarray]
    ) -> None:
        self.path = Path("the pickle")
        self.kind = kind
        self.header = header
        self._tensors = tensors
        _check_version(self.path, kind, version)

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def tensor(self, name: str) -> np.ndarray:
        return self._tensors[name]


def word_tensors(words: Sequence[str]) -> dict[str, np.ndarray]:
    """Return the tensors that store these words. A word may hold any character, so nothing separates them."""
    encoded = [word.encode() for word in words]
    ends = np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    return {"words": np.frombuffer(b"".join(encoded), np.uint8), "word_ends": ends}
