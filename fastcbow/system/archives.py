"""The files in a zip or tar archive."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from .compression import compression_of, damaged, unpacking

ARCHIVES = (".zip", ".tar")
_TAR_BUFFER = 1 << 16

Members = Iterator[tuple[str, Callable[[], contextlib.AbstractContextManager[BinaryIO]]]]


def members(stream: BinaryIO, suffix: str, name: str) -> Members:
    """Each file's path, and a function that opens and unpacks it. Folders and links are left out."""
    import lzma
    import tarfile
    import zipfile
    import zlib

    damage = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)

    @contextlib.contextmanager
    def opened(open_member: Callable[[Any], Any], member: object, path: str) -> Iterator[BinaryIO]:
        try:
            file = open_member(member)
        except RuntimeError:
            raise ValueError(
                f"{path} has a password, or a compression that Python lacks; unpack it first"
            ) from None
        except damage as error:
            raise damaged(name, error) from error
        try:
            with file, unpacking(file, compression_of(path), path) as unpacked:
                yield unpacked
        except damage as error:
            raise damaged(name, error) from error

    try:
        if suffix == ".zip":
            with zipfile.ZipFile(stream) as zipped:
                found = [(entry.filename.replace("\\", "/"), entry) for entry in zipped.infolist()]
                for path, entry in sorted(found, key=lambda pair: pair[0].split("/")):
                    if not path.endswith("/") and entry.external_attr >> 28 != 0o12:
                        yield path, functools.partial(opened, zipped.open, entry, f"{name}/{path}")
            return
        # In the archive's own order: any other would need it unpacked whole.
        with tarfile.open(fileobj=stream, mode="r|*", bufsize=_TAR_BUFFER) as tar:
            while member := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]
                if member.isfile():
                    yield (
                        member.name,
                        functools.partial(opened, tar.extractfile, member, f"{name}/{member.name}"),
                    )
            # tarfile takes a missing or damaged header for the end. A real end has nothing but zeros.
            end = tar.fileobj.read(tarfile.BLOCKSIZE)
            if len(end) < tarfile.BLOCKSIZE:
                raise tarfile.ReadError("it stops before its end")
            while end:  # which also lets an unpacker compare its checksum
                if end.strip(b"\0"):
                    raise tarfile.ReadError("more follows its end, as when archives were joined")
                end = tar.fileobj.read(_TAR_BUFFER)
    except damage as error:
        raise damaged(name, error) from error
