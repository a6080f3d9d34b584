"""An encoded corpus on disk: a file of token ids, a file of the documents' ends, and their index."""

import contextlib
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fastcbow.system import storage
from fastcbow.system.files import locked

INDEX = "corpus.safetensors"
_LOCK = ".lock"
_NUMBERS = re.compile(r"tokens-[0-9a-f]{16}\.u32|documents-[0-9a-f]{16}\.i64")


def is_encoded(path: object) -> bool:
    """Whether this is the path of a folder with an encoded corpus."""
    # Path.is_file would raise on a long text given in place of a path.
    return isinstance(path, str | os.PathLike) and os.path.isfile(Path(path).expanduser() / INDEX)  # noqa: PTH113


def documents_path(token_file: Path) -> Path:
    """The file with the documents' ends that belongs to these tokens."""
    return token_file.with_name(token_file.stem.replace("tokens", "documents") + ".i64")


def map_numbers(file: BinaryIO, dtype: str) -> np.ndarray:
    """A file of numbers as a read-only array, which stays valid when the file is closed."""
    length = file.seek(0, os.SEEK_END) // np.dtype(dtype).itemsize
    return np.asarray(np.memmap(file, dtype, "r", shape=length)) if length else np.frombuffer(b"", dtype)


def map_tokens(file: BinaryIO) -> np.ndarray:
    """A file of token ids as a read-only array."""
    return map_numbers(file, "<u4")


def _remove_unused(path: Path) -> None:
    """Delete the older corpus's files if the index names this token file, and else this corpus's.

    Only the index can say which, since Ctrl-C can come just after it was replaced.
    """
    own = [path, documents_path(path)]
    unused = own
    with contextlib.suppress(OSError, ValueError):
        if storage.Stored(path.with_name(INDEX), "corpus").header["tokens"] == path.name:
            unused = [old for old in path.parent.iterdir() if old not in own and _NUMBERS.fullmatch(old.name)]
    for old in [*unused, path.with_name(_LOCK)]:
        with contextlib.suppress(OSError):  # Windows keeps a file that is open or mapped
            old.unlink()


@contextlib.contextmanager
def new_token_file(folder: Path) -> Iterator[Path]:
    """Lock a folder, and give a path for a new corpus's tokens. The file stays only if `index.write` names it."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    names = [entry.name for entry in folder.iterdir()]
    others = [name for name in names if not _NUMBERS.fullmatch(name) and not name.startswith(".")]
    if others and INDEX not in others:
        raise ValueError(f"{folder} holds other files, such as {others[0]}; choose a new or empty folder")
    path = folder.absolute() / f"tokens-{secrets.token_hex(8)}.u32"
    with locked(folder / _LOCK):
        try:
            yield path
        finally:
            _remove_unused(path)
            if is_new and not any(folder.iterdir()):
                folder.rmdir()
