"""Paths and open files, which gensim's functions take alike."""

import contextlib
import os
from typing import BinaryIO

from fastcbow.system.files import PathLike, reading, shown

File = PathLike | BinaryIO


def name_of(file: File) -> str:
    """Return a file's name for a message."""
    return shown(file) if isinstance(file, str | os.PathLike) else str(getattr(file, "name", "the stream"))


def opened(file: File) -> contextlib.AbstractContextManager[BinaryIO]:
    """Open a path or URL for reading, as `reading` does. An open binary file is used as it is, and stays open."""
    return reading(file) if isinstance(file, str | os.PathLike) else contextlib.nullcontext(file)
