"""The compressed formats and the archives, by the ending of a name."""

import contextlib
import functools
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, Literal

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_PACKED_TARS = {"tgz": ".gz", "tbz": ".bz2", "tbz2": ".bz2", "txz": ".xz", "tzst": ".zst"}
_GZIP_LEVEL = 6  # as the gzip program; Python's 9 takes over three times as long to save 1%
_ZSTD_WINDOW_BITS = 31 if sys.maxsize > 2**32 else 30  # large dumps are packed with --long=31
_READ_BYTES = 1 << 18
ARCHIVES = (".zip", ".tar")
_TAR_BUFFER = 1 << 16

Members = Iterator[tuple[str, Callable[[], contextlib.AbstractContextManager[BinaryIO]]]]


def full_name(name: str) -> str:
    """In lower case, and with .tar.gz for .tgz."""
    stem, _, ending = name.lower().rpartition(".")
    return f"{stem}.tar{_PACKED_TARS[ending]}" if stem and ending in _PACKED_TARS else name.lower()


def compression_of(name: str) -> str:
    """One of COMPRESSED, or ""."""
    name = full_name(name)
    return name[name.rindex(".") :] if name.endswith(COMPRESSED) else ""


class _Streams(io.RawIOBase):
    """All streams of a file. Python's own readers of bzip2 and xz take a damaged one, or padding, for the end."""

    def __init__(self, file: BinaryIO, new_decompressor: Callable[[], Any]) -> None:
        self._file, self._new, self._decompressor = file, new_decompressor, new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view, unpacked = memoryview(buffer).cast("B"), b""
        while len(view) and not unpacked:
            packed = b""
            if self._decompressor.eof:
                packed = self._decompressor.unused_data.lstrip(b"\0")
                while not packed and (more := self._file.read(_READ_BYTES)):
                    packed = more.lstrip(b"\0")
                if not packed:
                    break
                self._decompressor = self._new()
            elif self._decompressor.needs_input and not (packed := self._file.read(_READ_BYTES)):
                raise EOFError("it ends inside a stream")
            unpacked = self._decompressor.decompress(packed, len(view))
        view[: len(unpacked)] = unpacked
        return len(unpacked)


def _codec(stream: BinaryIO, ending: str, mode: Literal["rb", "wb"]) -> tuple[Any, type[Exception]]:
    """A stream through this format, and the exception with which it reports damage."""
    if ending == ".gz":
        # No name and no time, so that the same contents give the same bytes.
        return gzip.GzipFile("", mode, _GZIP_LEVEL, stream, mtime=0), zlib.error
    if ending == ".bz2":
        import bz2

        if mode == "wb":
            return bz2.BZ2File(stream, mode), EOFError
        return io.BufferedReader(_Streams(stream, bz2.BZ2Decompressor)), EOFError
    if ending == ".xz":
        import lzma

        if mode == "wb":
            return lzma.LZMAFile(stream, mode), lzma.LZMAError
        return io.BufferedReader(_Streams(stream, lzma.LZMADecompressor)), lzma.LZMAError
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    options: dict[int, int] = (
        {zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_BITS}
        if mode == "rb"
        else {zstd.CompressionParameter.checksum_flag: 1}
    )
    return zstd.ZstdFile(stream, mode, options=options), zstd.ZstdError


def packing(stream: BinaryIO, ending: str) -> BinaryIO:
    """Closing it leaves `stream` open."""
    return _codec(stream, ending, "wb")[0]


def damaged(name: str, cause: object) -> ValueError:
    return ValueError(
        f"{name} is cut off, damaged or not the archive that its name says ({cause}); fetch or pack it again"
    )


@contextlib.contextmanager
def unpacking(stream: BinaryIO, ending: str, name: str) -> Iterator[BinaryIO]:
    """With no `ending`, the stream itself."""
    if not ending:
        yield stream
        return
    codec, damage = _codec(stream, ending, "rb")
    try:
        with codec as unpacked:
            yield unpacked
    except (EOFError, OSError, damage) as error:
        # The unpackers' own OSErrors are the ones without an error number.
        if getattr(error, "errno", None) is not None:
            raise
        raise damaged(name, error) from error


def members(stream: BinaryIO, suffix: str, name: str) -> Members:
    """Each file's path, and a function that opens and unpacks it. Folders and links are left out."""
    import lzma
    import tarfile
    import zipfile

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
