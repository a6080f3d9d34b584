"""The files that a user names."""

import dataclasses
import errno
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from fastcbow.system.files import STANDARD_INPUT, PathLike, format_suffix, is_url, shown
from fastcbow.system.filetypes import is_own_file
from fastcbow.system.progress import log

BY_SUFFIX = {
    ".jsonl": "jsonl", ".ndjson": "jsonl", ".jsonlines": "jsonl", ".jl": "jsonl", ".csv": "csv", ".tsv": "tsv",
    ".tab": "tsv", ".parquet": "parquet", ".pq": "parquet",
}  # fmt: skip
# These search a path with a slash before it. The first has no user's text, and is left out without a word.
_OF_TOOLS = re.compile(
    r"/(\.(git\w*|svn|hg|DS_Store|ipynb_checkpoints|_[^/]*|[^/]*\.crc)|__MACOSX|__pycache__)(/|$)"
)
_HIDDEN_FOLDER = re.compile(r"/\.[^./][^/]*/")
_SIDE_FILE = re.compile(
    r"(?i)/\.[^./]|/_(delta_log|spark_metadata)/"
    r"|/(_[^./]*|(dataset.(infos?|dict|metadata)|state)\.json|desktop\.ini|thumbs\.db)$"
)
_BESIDE_RECORDS = re.compile(r"(?i)/_|/(readme|licen[cs]e)(\.md|\.txt|\.rst)?$")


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
    found = list(_walk(str(path), {path.resolve()}))
    skipped = Skipped(any(format_suffix(file) in BY_SUFFIX or f"{os.sep}part-0" in file for file in found))
    inner = (file[len(str(path)) :].replace(os.sep, "/") for file in found)
    names = [file for file, part in zip(found, inner, strict=True) if skipped.keeps(part, on_disk=file)]
    skipped.report(f"the folder {name}")
    return names


@dataclasses.dataclass
class Skipped:
    """The files of a folder or an archive that are not the user's text."""

    among_records: bool  # so that notes beside them are left out too
    paths: list[str] = dataclasses.field(default_factory=list)
    kept: int = 0

    def keeps(self, path: str, on_disk: str | None = None) -> bool:
        if _OF_TOOLS.search(path := f"/{path.lstrip('/')}"):
            return False
        is_side = _SIDE_FILE.search(path) or (self.among_records and _BESIDE_RECORDS.search(path))
        if is_side or (on_disk and is_own_file(on_disk)):
            self.paths.append(path)
            return False
        self.kept += 1
        return True

    def report(self, name: str) -> None:
        others = f"hidden or side file(s) or results, such as {self.paths[0][1:]}" if self.paths else ""
        if not self.kept:
            raise ValueError(f"{name} holds no files{others and ' but '}{others}")
        if hidden := next(filter(_HIDDEN_FOLDER.search, self.paths), None):
            warnings.warn(f"skipped {hidden[1:]} of {name}, in a hidden folder; unpack it", stacklevel=2)
        elif others:
            log.info("Left out %d %s.", len(self.paths), others)


def _walk(folder: str, seen: set[Path]) -> Iterator[str]:
    """Links are followed. A loop ends, since no folder is entered twice, nor one that holds the link."""
    with os.scandir(folder) as entries:
        found = sorted((entry.path, entry.is_dir() and not entry.name.startswith(".")) for entry in entries)
    for path, is_entered in found:
        if not is_entered:
            yield path
        elif (real := Path(path).resolve()) not in seen and real not in Path(folder).resolve().parents:
            seen.add(real)
            yield from _walk(path, seen)
