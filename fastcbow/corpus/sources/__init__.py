"""What a corpus can come from. A new kind of source is a `Source`, and a line in `source_of`."""

import os
from collections.abc import Iterable, Sized

from fastcbow.system.files import PathLike

from .files import FileSource
from .iterables import IterableSource
from .paths import Files
from .protocol import Source

__all__ = ["Files", "Source", "SourceLike", "named_paths", "source_of"]

SourceLike = PathLike | Files | Iterable[object] | Sized  # a Corpus is Sized


def named_paths(given: object) -> list[PathLike]:
    """The paths in a source that is a path, or a list of `Path`s."""
    if isinstance(given, list | tuple) and given and isinstance(given[0], os.PathLike):
        return list(given)
    return [given] if isinstance(given, str | os.PathLike) else []


def source_of(given: object) -> Source:
    files = Files(paths) if (paths := named_paths(given)) else given
    return FileSource(files.paths) if isinstance(files, Files) else IterableSource(given)
