"""The files that hold vectors: paths and URLs, or open files, which gensim's functions take too."""

import contextlib
import dataclasses
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from fastcbow.system.compression import packing
from fastcbow.system.files import PathLike, compression_suffix, is_stream, is_url, reading, shown, writing

from .rows import MAX_ROW_BYTES

File = PathLike | BinaryIO

_WHOLE_LINE = re.compile(rb"\s*+[^\r\n]++(?:\n|\r.)", re.DOTALL)


def name_of(file: File) -> str:
    """Return a file's name for a message."""
    return shown(file) if isinstance(file, str | os.PathLike) else str(getattr(file, "name", "the stream"))


def opened(file: File) -> contextlib.AbstractContextManager[BinaryIO]:
    """Open a path or URL for reading, as `reading` does. An open binary file is used as it is, and stays open."""
    return reading(file) if isinstance(file, str | os.PathLike) else contextlib.nullcontext(file)


@contextlib.contextmanager
def created(path: PathLike) -> Iterator[BinaryIO]:
    """Open a path for writing, as `writing` does, or an upload to a URL such as s3://, as gensim does."""
    if not is_url(path):
        with writing(path) as stream:
            yield stream
        return
    import smart_open

    extension = compression_suffix(path)
    # smart_open's own compression would complete the upload even after an error.
    with (
        smart_open.open(os.fspath(path), "wb", compression="disable") as upload,
        packing(upload, extension) if extension else contextlib.nullcontext(upload) as stream,
    ):
        yield stream


def local_path(file: File) -> Path | None:
    """Return the path of a regular file that is not compressed, and None for any other."""
    if not isinstance(file, str | os.PathLike) or is_url(file) or compression_suffix(file):
        return None
    name = os.path.expanduser(file)  # noqa: PTH111 (a Path would turn "./-" into "-")
    return None if is_stream(name) else Path(name).absolute()


@dataclasses.dataclass
class Input:
    """An open file, whose first block has been read to tell its format."""

    name: str  # for messages
    path: Path | None  # its `local_path`
    head: bytes
    blocks: Iterator[bytes]  # all that follows the head

    @property
    def size(self) -> int | None:
        """The file's size in bytes, where that is known without reading it."""
        return None if self.path is None else self.path.stat().st_size

    def read_first_line(self) -> None:
        """Extend the head until it holds a whole line that is not blank."""
        while len(self.head) < MAX_ROW_BYTES and not _WHOLE_LINE.match(self.head):
            block = next(self.blocks, b"")
            if not block:
                return
            self.head += block

    @contextlib.contextmanager
    def as_local_file(self) -> Iterator[BinaryIO]:
        """Open the contents as a file on disk. What is compressed, remote or piped is first copied to one."""
        if self.path is not None:
            with self.path.open("rb") as file:
                yield file
            return
        with tempfile.TemporaryFile() as copy:
            copy.write(self.head)
            copy.writelines(self.blocks)
            copy.seek(0)
            yield copy
