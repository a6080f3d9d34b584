"""What a corpus can come from, and how to tell whether it has changed."""

import errno
import hashlib
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..files import STANDARD_INPUT, PathLike, is_compressed, is_url, reading

_SAMPLES, _SAMPLE_BYTES = 16, 4096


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


def is_stream(name: str) -> bool:
    """Whether it can be read only once."""
    return name == STANDARD_INPUT or not (is_url(name) or Path(name).is_file())


def text_bytes(files: Files) -> int | None:
    """How much there is to read, where that is known beforehand."""
    if any(is_stream(name) or is_url(name) or is_compressed(name) for name in files.paths):
        return None
    return sum(Path(name).stat().st_size for name in files.paths)


def fingerprint(name: str) -> dict[str, Any]:
    """A file's name, size and a hash of samples from it."""
    digest, size = hashlib.sha256(), None
    with reading(name, unpack=False) as stream:
        digest.update(stream.read(_SAMPLES * _SAMPLE_BYTES))
        if stream.seekable():
            size = stream.seek(0, os.SEEK_END)
            for sample in range(1, _SAMPLES + 1):
                stream.seek(max(0, size * sample // _SAMPLES - _SAMPLE_BYTES))
                digest.update(stream.read(_SAMPLE_BYTES))
    # The rest of a path changes with the working folder, and a URL's query may hold a secret.
    return {"name": Path(name.partition("?")[0]).name, "size": size, "sample": digest.hexdigest()[:16]}


def fingerprints(source: Any) -> list[dict[str, Any]] | None:
    """None for a source that can be read only once."""
    if not isinstance(source, Files) or any(map(is_stream, source.paths)):
        return None
    return [fingerprint(name) for name in source.paths]


def as_files(source: Any) -> Any:
    """Files if the source names some, or else the source itself, which has not been touched."""
    is_paths = isinstance(source, list | tuple) and source and isinstance(source[0], os.PathLike)
    return Files(source) if is_paths or isinstance(source, str | os.PathLike) else source


def rows_of(source: Any) -> tuple[bool, Iterator[Any]]:
    """Whether an iterable's rows are lines of text rather than tokens, and the rows."""
    if hasattr(source, "columns"):
        raise TypeError("the source is a whole table; pass its column of text, such as table['text']")
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping):
        raise TypeError(
            f"the source must be a path, Files, a Corpus or an iterable, not {type(source).__name__}"
        )
    rows = iter(source)
    head = list(itertools.islice(rows, 1))
    is_text = bool(head) and isinstance(head[0], str)
    if is_text and os.path.isfile(head[0]):  # noqa: PTH113 - Path.is_file raises on a long text
        warnings.warn(
            f"the first string, {head[0]!r}, names a file, but strings in an iterable are read as text; "
            "to read the files, pass fastcbow.Files(paths)",
            stacklevel=2,
        )
    return is_text, itertools.chain(head, rows)


def bad_row(number: int, row: Any, expected: str) -> Exception:
    """The error for a row of an iterable that is not what the others are."""
    if row is None or isinstance(row, float) or type(row).__name__ == "NAType":
        return ValueError(
            f"row {number} (counting from 0) is a missing value, {row!r}; drop or fill such rows"
        )
    cure = "; pass fastcbow.Files(paths) to read files" if isinstance(row, os.PathLike) else ""
    return TypeError(f"row {number} (counting from 0) is of type {type(row).__name__}, not {expected}{cure}")
