"""The files that a user names."""

import errno
import os
from collections.abc import Iterable
from pathlib import Path

from fastcbow.system.files import STANDARD_INPUT, PathLike, is_url


class Files:
    """Text files by path or URL. A folder means its files, in sorted order, and "-" is standard input."""

    def __init__(self, *paths: PathLike | Iterable[PathLike]) -> None:
        groups = ([path] if isinstance(path, str | os.PathLike) else path for path in paths)
        self.paths = [name for group in groups for path in group for name in _expand(os.fspath(path))]
        if not self.paths:
            raise ValueError("no files were given")

    def __repr__(self) -> str:
        return f"Files({self.paths!r})" if len(self.paths) < 4 else f"<Files: {len(self.paths):,} of them>"


def _expand(name: str) -> list[str]:
    if name == STANDARD_INPUT or is_url(name):
        return [name]
    path = Path(name).expanduser()
    if not name or not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a long text
        hint = "; a string is a path, so put lines of text in a list" if " " in name else ""
        raise FileNotFoundError(errno.ENOENT, f"no such file or folder{hint}", name[:200])
    if not path.is_dir():
        return [str(path)]
    # Hidden files, such as .DS_Store and those of .git, are not text of the user's.
    inside = sorted(file.relative_to(path).parts for file in path.rglob("*") if not file.is_dir())
    names = [str(path.joinpath(*parts)) for parts in inside if not any(p.startswith(".") for p in parts)]
    if not names:
        raise ValueError(f"the folder {name} holds no files")
    return names
