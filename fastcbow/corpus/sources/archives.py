"""Zip and tar archives, which are read like folders."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import BinaryIO, NamedTuple, cast

from fastcbow.system.compression import COMPRESSED, unpacking
from fastcbow.system.files import format_suffix

from .paths import is_hidden
from .protocol import Content
from .text import Origin

DEEPEST = 3  # archives in archives
_PACKED_TARS = {".tgz": ".gz", ".tbz": ".bz2", ".tbz2": ".bz2", ".txz": ".xz", ".tzst": ".zst"}
ARCHIVES = (".zip", ".tar", *_PACKED_TARS)
_TAR_BUFFER = 1 << 16


class Document(NamedTuple):
    """An open file, or a member of an archive, with any compression taken off."""

    stream: BinaryIO
    origin: Origin
    suffix: str
    seeks_cheaply: bool = False
    length: int | None = None  # of the range that is to be read


Reader = Callable[[Document], Content]


@contextlib.contextmanager
def seekable(document: Document) -> Iterator[BinaryIO]:
    """Zip and Parquet have their index at the end, so a stream goes to a temporary file first."""
    if document.seeks_cheaply and document.stream.seekable():
        yield document.stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(document.stream, copy)
        copy.seek(0)
        yield cast(BinaryIO, copy)


def read_all(document: Document, read: Reader, depth: int = 0) -> Content:
    """What `read` makes of the document, or of each file in it."""
    if document.suffix not in ARCHIVES:
        yield from read(document)
        return
    name = document.origin.name
    if depth == DEEPEST:
        raise ValueError(
            f"{name} is an archive inside {DEEPEST} others, which is past the limit; unpack it first"
        )

    def read_member(stream: BinaryIO, path: str) -> Content:
        if any(map(is_hidden, PurePosixPath(path).parts)):
            return
        origin, ending = Origin(f"{name}/{path}"), PurePosixPath(path).suffix.lower()
        with _unpacked(stream, ending if ending in COMPRESSED else None, origin.name) as unpacked:
            yield from read_all(Document(unpacked, origin, format_suffix(path)), read, depth + 1)

    yield from (_zip if document.suffix == ".zip" else _tar)(document, read_member)


def _unpacked(stream: BinaryIO, ending: str | None, name: str) -> contextlib.AbstractContextManager[BinaryIO]:
    return unpacking(stream, ending, name) if ending else contextlib.nullcontext(stream)


def _damaged(name: str, cause: object) -> ValueError:
    return ValueError(
        f"{name} is cut off, damaged or not the archive that its name says ({cause}); fetch or pack it again"
    )


def _zip(document: Document, read_member: Callable[[BinaryIO, str], Content]) -> Content:
    import lzma
    import zipfile
    import zlib

    name = document.origin.name
    try:
        with seekable(document) as stream, zipfile.ZipFile(stream) as archive:
            members = [(member.filename.replace("\\", "/"), member) for member in archive.infolist()]
            for path, member in sorted(members, key=lambda pair: pair[0].split("/")):
                if path.endswith("/") or member.external_attr >> 28 == 0o12:  # a folder or a link
                    continue
                try:
                    opened = archive.open(member)
                except RuntimeError:
                    raise ValueError(
                        f"{name}/{path} has a password, or a compression that Python lacks; unpack it first"
                    ) from None
                with opened:
                    yield from read_member(cast(BinaryIO, opened), path)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError) as error:
        raise _damaged(name, error) from error


def _tar(document: Document, read_member: Callable[[BinaryIO, str], Content]) -> Content:
    """In the archive's own order: any other would need it unpacked whole."""
    import tarfile

    name = document.origin.name
    with _unpacked(document.stream, _PACKED_TARS.get(document.suffix), name) as stream:
        try:
            with tarfile.open(fileobj=stream, mode="r|*", bufsize=_TAR_BUFFER) as archive:
                while member := archive.next():
                    archive.members.clear()  # type: ignore[attr-defined]
                    if member.isfile():
                        yield from read_member(cast(BinaryIO, archive.extractfile(member)), member.name)
                # tarfile takes a missing or damaged header for the end. A real end is two blocks of zeros.
                if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                    raise tarfile.ReadError("it stops before its end")
        except tarfile.TarError as error:
            raise _damaged(name, error) from error
        while stream.read(_TAR_BUFFER):  # an unpacker compares its checksum at the very end
            pass
