"""The files that a user names."""

import errno
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from fastcbow.system.files import STANDARD_INPUT, PathLike, is_url, shown
from fastcbow.system.products import is_product
from fastcbow.system.progress import log


class Files:
    """Files by path or URL. A folder means its files, in sorted order, and "-" is standard input."""

    def __init__(self, *paths: PathLike | Iterable[PathLike]) -> None:
        groups = ([path] if isinstance(path, str | os.PathLike) else path for path in paths)
        self.paths = [name for group in groups for path in group for name in _expand(os.fspath(path))]
        if not self.paths:
            raise ValueError("no files were given")

    def __repr__(self) -> str:
        names = [shown(name) if is_url(name) else name for name in self.paths[:4]]
        return f"Files({names!r})" if len(self.paths) < 4 else f"<Files: {len(self.paths):,} of them>"


def _expand(name: str) -> list[str]:
    if name == STANDARD_INPUT or is_url(name):
        return [name]
    path = Path(name).expanduser()
    if not name or not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a long text
        hint = "; a string is a path, so put lines of text in a list" if " " in name else ""
        raise FileNotFoundError(errno.ENOENT, f"no such file or folder{hint}", name[:200])
    if not path.is_dir():
        return [str(path)]
    names: list[str] = []
    products: list[str] = []
    for file in _walk(path, {path.resolve()}):
        (products if is_product(file) else names).append(file)
    if products:
        log.info(
            "Left out %d file(s) of vectors, models or checkpoints, such as %s.", len(products), products[0]
        )
    if not names:
        raise ValueError(f"the folder {name} holds no files{' of text' if products else ''}")
    return names


def is_hidden(name: str) -> bool:
    """Such files and folders, as .DS_Store and .git, are not text of the user's."""
    return (name.startswith(".") and name not in (".", "..")) or name == "__MACOSX"


def _walk(folder: Path, seen: set[Path]) -> Iterator[str]:
    """Links are followed. A loop ends, since no folder is entered twice, nor one that holds the link."""
    with os.scandir(folder) as entries:
        visible = sorted((entry.name, entry.is_dir()) for entry in entries if not is_hidden(entry.name))
    for name, is_folder in visible:
        path = folder / name
        if not is_folder:
            yield str(path)
        elif (real := path.resolve()) not in seen and real not in folder.resolve().parents:
            seen.add(real)
            yield from _walk(path, seen)
