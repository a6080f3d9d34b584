"""The files that a user names."""

import errno
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from fastcbow.system.files import STANDARD_INPUT, PathLike, is_url, shown
from fastcbow.system.products import is_product
from fastcbow.system.progress import log

# Left out without a word: no user has text in these.
_OF_TOOLS = re.compile(r"\.(git\w*|svn|hg|DS_Store|ipynb_checkpoints|_.*|.*\.crc)|__MACOSX|__pycache__")
_SIDE_FILE = re.compile(  # of Spark, Dask, Hugging Face and Windows
    r"_[^.]*|dataset_(infos?|dict)\.json|state\.json|dataset-metadata\.json|desktop\.ini|thumbs\.db",
    re.IGNORECASE,
)
_BESIDE_RECORDS = re.compile(r"_.*|(readme|licen[cs]e)(\.md|\.txt|\.rst)?", re.IGNORECASE)
_RECORDS = re.compile(r"\.(parquet|pq|jsonl|ndjson|jl|[ct]sv)(\.\w+)?$|part-\d+[^/]*$", re.IGNORECASE)


class Files:
    """Files by path or URL. A folder means its files, in sorted order, and "-" is standard input.

    Each of `paths` is a path, a URL or an iterable of them.
    """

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
    skipped = Skipped()
    found = list(_walk(str(path), {path.resolve()}, skipped))
    among_records = any(map(_RECORDS.search, found))
    names = [
        file
        for file in found
        if skipped.keeps(file[len(str(path)) + 1 :].replace(os.sep, "/"), among_records)
    ]
    skipped.report(f"the folder {name}", not names)
    return names


class Skipped:
    """The files of a folder or an archive that are not the user's text."""

    def __init__(self) -> None:
        self.paths: list[str] = []

    def keeps(self, path: str, among_records: bool) -> bool:
        """`path` is relative to the folder or the archive."""
        parts = [part for part in path.split("/") if part not in (".", "..")]
        if any(map(_OF_TOOLS.fullmatch, parts)):
            return False
        is_side = _SIDE_FILE.fullmatch(parts[-1]) or (
            among_records and any(map(_BESIDE_RECORDS.fullmatch, parts))
        )
        if is_side or any(part.startswith(".") for part in parts):
            self.paths.append(path)
            return False
        return True

    def report(self, name: str, is_empty: bool, warn_of_folders: bool = False) -> None:
        if is_empty:
            cure = (
                f" but hidden ones, side files or results, such as {self.paths[0]}; name those to read them"
            )
            raise ValueError(f"{name} holds no files{cure if self.paths else ''}")
        if warn_of_folders and (
            hidden := [path for path in self.paths if re.search(r"(^|/)\.[^./].*/", path)]
        ):
            warnings.warn(
                f"skipped {len(hidden):,} file(s) under a hidden folder of {name}, such as {hidden[0]}; to read "
                "them, unpack it and name that folder",
                stacklevel=2,
            )
        elif self.paths:
            log.info(
                "Left out %d hidden or side file(s) or results, such as %s.", len(self.paths), self.paths[0]
            )


def _walk(folder: str, seen: set[Path], skipped: Skipped) -> Iterator[str]:
    """Links are followed. A loop ends, since no folder is entered twice, nor one that holds the link."""
    with os.scandir(folder) as entries:
        found = sorted((entry.name, entry.path, entry.is_dir()) for entry in entries)
    for name, path, is_folder in found:
        if name.startswith(".") and not skipped.keeps(name, False):
            continue
        if not is_folder and is_product(path):
            skipped.paths.append(path)
        elif not is_folder:
            yield path
        elif (real := Path(path).resolve()) not in seen and real not in Path(folder).resolve().parents:
            seen.add(real)
            yield from _walk(path, seen, skipped)
