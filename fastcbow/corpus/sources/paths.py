"""The files that a user names, and which files of a folder or an archive are part of the corpus."""

import dataclasses
import errno
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from fastcbow.system.files import STANDARD_INPUT, PathLike, format_suffix, is_url, shown
from fastcbow.system.own_files import is_own_file
from fastcbow.system.progress import log

BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".jsonlines": "jsonl",
    ".jl": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
}
# These patterns search a path inside a folder or an archive, which starts with a slash.
_OF_TOOLS = re.compile(  # never a user's text, and so left out without a word
    r"/(\.(git\w*|svn|hg|DS_Store|ipynb_checkpoints|_[^/]*|[^/]*\.crc)|__MACOSX|__pycache__)(/|$)"
)
_HIDDEN = re.compile(r"/\.[^./]")
_HIDDEN_FOLDER = re.compile(r"/\.[^./][^/]*/")
_SIDE_FILE = re.compile(
    r"""
      /_(delta_log|spark_metadata|temporary|symlink_format_manifest)/   # Spark and Delta Lake
    | /_(SUCCESS|(common_)?metadata|(started|committed)_(vacuum)?\d+)$  # Hadoop, Parquet and Databricks
    | /dataset.(infos?|dict|metadata)\.json$                            # Hugging Face and Kaggle
    | /(desktop\.ini|thumbs\.db)$                                       # Windows
    """,
    re.IGNORECASE | re.VERBOSE,
)
_NOTE = re.compile(r"/(readme|licen[cs]e)(\.md|\.txt|\.rst)?$", re.IGNORECASE)
_PART_OF_A_TABLE = re.compile(r"/part-\d{5}")  # as Hadoop names them, often without an extension
_NAMES_SHOWN = 3


class Files:
    """A corpus in files, which are read in the order given.

    Args:
        *paths: Each is a path, a URL, or an iterable of them. "-" is standard input. A folder stands for all
            files under it, in sorted order, except hidden files, fastcbow's results and side files such as
            `_SUCCESS`.

    Attributes:
        paths: The name of each file.
        has_folder: Whether any of them was found in a folder.

    Raises:
        FileNotFoundError: A path does not exist.
        ValueError: No path was given, or a folder holds no files.
    """

    has_folder = False

    def __init__(self, *paths: PathLike | Iterable[PathLike]) -> None:
        self.paths: list[str] = []
        for group in paths:
            for path in [group] if isinstance(group, str | os.PathLike) else group:
                self._add(os.fspath(path))
        if not self.paths:
            raise ValueError("no files were given")

    def _add(self, name: str) -> None:
        if name == STANDARD_INPUT or is_url(name):
            self.paths.append(name)
            return
        path = Path(name).expanduser()
        if not name or not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a long text
            hint = "; a string is a path, so put lines of text in a list" if " " in name else ""
            raise FileNotFoundError(errno.ENOENT, f"no such file or folder{hint}", name[:200])
        if path.is_dir():
            self.has_folder = True
            self.paths += _files_in(path, name)
        else:
            self.paths.append(str(path))

    def __repr__(self) -> str:
        if len(self.paths) > _NAMES_SHOWN:
            return f"<Files: {len(self.paths):,} of them>"
        return f"Files({[shown(name) if is_url(name) else name for name in self.paths]!r})"


@dataclasses.dataclass
class Skipped:
    """Decides which files of a folder or an archive are not the user's text, and reports them."""

    among_records: bool = False  # the user has named a field, which no README has
    paths: list[str] = dataclasses.field(default_factory=list)
    kept: int = 0
    _states: set[str] = dataclasses.field(default_factory=set)

    def keeps(self, path: str, on_disk: str | None = None) -> bool:
        """Whether to read the file that has this path inside the folder or archive."""
        path = f"/{path.lstrip('/')}"
        if _OF_TOOLS.search(path):
            return False
        if self._is_side_file(path) or (on_disk and is_own_file(on_disk)):
            self.paths.append(path)
            return False
        self.kept += 1
        return True

    def _is_side_file(self, path: str) -> bool:
        if path.endswith("/dataset_info.json"):  # only beside this is a state.json known to be Hugging Face's
            self._states.add(path.removesuffix("dataset_info.json") + "state.json")
        is_note = self.among_records and _NOTE.search(path)
        return bool(_HIDDEN.search(path) or _SIDE_FILE.search(path) or is_note or path in self._states)

    def report(self, name: str) -> None:
        """Say what was left out of the folder or archive with this name, and refuse it if that is all."""
        others = f"hidden or side file(s) or results, such as {self.paths[0][1:]}" if self.paths else ""
        if not self.kept:
            raise ValueError(f"{name} holds no files but {others}" if others else f"{name} holds no files")
        if hidden := next(filter(_HIDDEN_FOLDER.search, self.paths), None):
            warnings.warn(f"skipped {hidden[1:]} of {name}, in a hidden folder; unpack it", stacklevel=2)
        elif others:
            log.info("Left out %d %s.", len(self.paths), others)


def _files_in(folder: Path, name: str) -> list[str]:
    """List the files of the corpus under a folder, which the user has called `name`."""
    skipped = Skipped()
    root = str(folder).rstrip(os.sep)
    files = {}  # by the path inside the folder
    for file in _walk(str(folder), {folder.resolve()}):
        path = file.removeprefix(root).replace(os.sep, "/")
        if skipped.keeps(path, on_disk=file):
            files[path] = file
    for note in _notes_on_records(files):
        skipped.paths.append(note)
        del files[note]
    skipped.report(f"the folder {name}")
    return list(files.values())


def _notes_on_records(paths: Iterable[str]) -> list[str]:
    """Find the READMEs and licences that describe a data set: those with nothing but records in their folder."""
    notes = list(filter(_NOTE.search, paths))
    if not notes:
        return []
    with_records: set[str] = set()
    with_text: set[str] = set()
    for path in set(paths).difference(notes):
        is_records = format_suffix(path) in (*BY_SUFFIX, ".json") or _PART_OF_A_TABLE.search(path)
        (with_records if is_records else with_text).update(_folders_above(path))
    # A README with no records under it is text to the folders above it.
    for note in notes:
        if _folders_above(note)[-1] not in with_records:
            with_text.update(_folders_above(note))
    return [note for note in notes if _folders_above(note)[-1] not in with_text]


def _folders_above(path: str) -> list[str]:
    """Return "" and "/a" for "/a/b.txt"."""
    return [path[: slash.start()] for slash in re.finditer("/", path)]


def _walk(folder: str, seen: set[Path]) -> Iterator[str]:
    """Give the files and hidden folders under a folder, in sorted order.

    Links are followed. A loop ends, since no folder is entered twice, nor one that holds the link.
    """
    with os.scandir(folder) as entries:
        found = sorted((entry.path, entry.is_dir() and not entry.name.startswith(".")) for entry in entries)
    for path, is_entered in found:
        if not is_entered:
            yield path
            continue
        real = Path(path).resolve()
        if real not in seen and real not in Path(folder).resolve().parents:
            seen.add(real)
            yield from _walk(path, seen)
