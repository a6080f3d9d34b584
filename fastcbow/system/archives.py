"""The files inside zip and tar archives. `zipfile` and `tarfile` are slow to import, and wait for their first use."""

import collections
import contextlib
import functools
import stat
from collections.abc import Callable, Collection, Iterator
from typing import Any, BinaryIO

from .compression import compression_by_start, compression_of, reporting_damage, unpacking

ARCHIVES = (".zip", ".tar")
_TAR_BUFFER = 1 << 16
_BLOCK = 512  # a tar's headers have this size, and start at its multiples
_LONGEST_PADDING = 1 << 20  # tar fills its last record, which has 10 KB unless it was told otherwise
_HEADERS_IN_A_RECORD = 20

Members = Iterator[tuple[str, Callable[[], contextlib.AbstractContextManager[BinaryIO]]]]


def members(stream: BinaryIO, suffix: str, name: str) -> Members:
    """Give each file's path, and a function that opens and unpacks it. Folders and links are left out.

    `suffix` is one of ARCHIVES, and `name` is what errors call the archive.
    """
    return _zip_members(stream, name) if suffix == ".zip" else _tar_members(stream, name)


@contextlib.contextmanager
def _opened(open_member: Callable[[], Any], name: str, archive_error: type[Exception]) -> Iterator[BinaryIO]:
    with reporting_damage(name, archive_error):
        try:
            file = open_member()
        except RuntimeError:
            problem = "has a password, or a compression that Python lacks"
            raise ValueError(f"{name} {problem}; unpack it first") from None
        with file, unpacking(file, compression_of(name), name) as unpacked:
            yield unpacked


def _zip_members(stream: BinaryIO, name: str) -> Members:
    """Give the files in sorted order, as a folder does."""
    import zipfile

    with reporting_damage(name, zipfile.BadZipFile), zipfile.ZipFile(stream) as archive:
        entries = [(entry.filename.replace("\\", "/"), entry) for entry in archive.infolist()]
        for path, entry in sorted(entries, key=lambda pair: pair[0].split("/")):
            is_link = stat.S_ISLNK(entry.external_attr >> 16)
            if not path.endswith("/") and not is_link:
                open_member = functools.partial(archive.open, entry)
                yield path, functools.partial(_opened, open_member, f"{name}/{path}", zipfile.BadZipFile)


def _tar_members(stream: Any, name: str) -> Members:
    """Give the files in the archive's own order: any other would need it unpacked whole."""
    import tarfile

    # `tar cJf c.tar` compresses though the name does not say so. tarfile would read only the first stream.
    extension = compression_by_start(stream.peek(_BLOCK))
    latest: collections.deque[int] = collections.deque(maxlen=_HEADERS_IN_A_RECORD)
    with (
        reporting_damage(name, tarfile.TarError),
        unpacking(stream, extension, name) as unpacked,
        tarfile.open(fileobj=unpacked, mode="r|", bufsize=_TAR_BUFFER) as archive,
    ):
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            latest.append(member.chksum)
            if member.isfile():
                open_member = functools.partial(archive.extractfile, member)
                full_name = f"{name}/{member.name}"
                yield member.name, functools.partial(_opened, open_member, full_name, tarfile.TarError)
        _check_end(archive.fileobj, latest)


def _check_end(rest: Any, latest_checksums: Collection[int]) -> None:
    """Raise a ReadError unless a tar really ends here: tarfile takes any damaged header for the end.

    The end is two blocks of zeros, of which tarfile has read one. The rest of their record may hold anything, and
    old programs leave there what they wrote last. Reading all of it also lets an unpacker compare its checksum.
    """
    import tarfile

    if rest.read(_BLOCK) != bytes(_BLOCK):
        raise tarfile.ReadError("it stops before its end")
    end = rest.tell()
    end_of_record = end + -end % tarfile.RECORDSIZE
    while block := rest.read(_BLOCK):
        if not block.strip(b"\0"):
            continue
        is_padding = len(block) == _BLOCK and rest.tell() <= end + _LONGEST_PADDING
        with contextlib.suppress(tarfile.HeaderError):
            header = tarfile.TarInfo.frombuf(block, "utf-8", "replace")
            is_padding = rest.tell() <= end_of_record and header.chksum in latest_checksums
        if not is_padding:
            raise tarfile.ReadError("more follows its end, as when archives were joined")
