"""An encoded corpus on disk: a file of token ids, and an index with the lexicon that spells them."""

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
_TOKENS = re.compile(r"tokens-[0-9a-f]{16}\.u32")


def is_encoded(path: object) -> bool:
    # Path.is_file would raise on a long text given in place of a path.
    return isinstance(path, str | os.PathLike) and os.path.isfile(Path(path).expanduser() / INDEX)  # noqa: PTH113


def map_tokens(file: BinaryIO) -> np.ndarray:
    length = file.seek(0, os.SEEK_END) // 4
    return np.asarray(np.memmap(file, "<u4", "r", shape=length)) if length else np.frombuffer(b"", "<u4")


def _is_ours(path: Path) -> bool:
    return path.name == INDEX or bool(_TOKENS.fullmatch(path.name)) or path.name.startswith(".")


def _is_sealed(path: Path) -> bool:
    try:
        return storage.Stored(path.with_name(INDEX), "corpus").header["tokens"] == path.name
    except (OSError, ValueError):
        return False


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with locked(folder / _LOCK):
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # Windows keeps a file that is open
                (folder / _LOCK).unlink()


@contextlib.contextmanager
def new_token_file(folder: Path) -> Iterator[Path]:
    """A path for the tokens of a corpus in this folder. It stays only if `seal` names it in the index."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / INDEX).exists() and (others := [p for p in folder.iterdir() if not _is_ours(p)]):
        raise ValueError(
            f"{folder} holds other files, such as {others[0].name}; choose a new or empty folder"
        )
    path = folder.absolute() / f"tokens-{secrets.token_hex(8)}.u32"
    try:
        with _locked(folder):
            yield path
            for old in path.parent.iterdir():
                if old != path and _TOKENS.fullmatch(old.name):
                    with contextlib.suppress(OSError):  # Windows keeps a file that is still mapped
                        old.unlink()
    except BaseException:
        if not _is_sealed(path):  # Ctrl-C can come just after the index was replaced
            path.unlink(missing_ok=True)
        if is_new:
            with contextlib.suppress(OSError):
                folder.rmdir()
        raise
