"""Packing and unpacking streams with gzip, bzip2, xz and Zstandard."""

import contextlib
import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

# Each format's file extension, and how its bytes start.
SIGNATURES = {
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh\d1AY&SY",
    ".xz": rb"\xfd7zXZ\0",
    ".zst": rb"\x28\xb5\x2f\xfd",
}
COMPRESSED = tuple(SIGNATURES)
_PACKED_TARS = {"tgz": ".gz", "tbz": ".bz2", "tbz2": ".bz2", "txz": ".xz", "tzst": ".zst"}
_GZIP_LEVEL = 6  # as the gzip program; Python's 9 takes over three times as long to save 1%
_ZSTD_WINDOW_BITS = 31 if sys.maxsize > 2**32 else 30  # large dumps are packed with --long=31
_READ_BYTES = 1 << 18


def full_name(name: str) -> str:
    """Return a file's name in lower case, with short forms such as .tgz spelt out as .tar.gz."""
    stem, _, extension = name.lower().rpartition(".")
    if stem and extension in _PACKED_TARS:
        return f"{stem}.tar{_PACKED_TARS[extension]}"
    return name.lower()


def compression_of(name: str) -> str:
    """Return the one of COMPRESSED that a file's name ends in, or ""."""
    name = full_name(name)
    return name[name.rindex(".") :] if name.endswith(COMPRESSED) else ""


def compression_by_start(head: bytes) -> str:
    """Return the one of COMPRESSED whose files start with these bytes, or ""."""
    return next((extension for extension, start in SIGNATURES.items() if re.match(start, head)), "")


def damaged(name: str, cause: object) -> ValueError:
    """Make the error for a compressed file or an archive that cannot be unpacked."""
    return ValueError(
        f"{name} is cut off, damaged or not the archive that its name says ({cause}); fetch or pack it again"
    )


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


@contextlib.contextmanager
def reporting_damage(name: str, *other_errors: type[Exception]) -> Iterator[None]:
    """Turn what any unpacker raises for bad data, and these other errors, into one ValueError."""
    try:
        yield
    except Exception as error:
        # gzip and bzip2 raise OSErrors, which differ from a disk's in having no number.
        is_unnumbered = isinstance(error, OSError) and error.errno is None
        is_of_an_optional_module = type(error).__name__ in ("LZMAError", "ZstdError")
        if (
            is_unnumbered
            or is_of_an_optional_module
            or isinstance(error, (EOFError, zlib.error, *other_errors))
        ):
            raise damaged(name, error) from error
        raise


class _AllStreams(io.RawIOBase):
    """Unpacks each stream of a file in turn. Python's readers of bzip2 and xz take a damaged one for the end."""

    def __init__(self, file: BinaryIO, new_decompressor: Callable[[], Any]) -> None:
        self._file = file
        self._new_decompressor = new_decompressor
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        unpacked = b""
        while len(view) and not unpacked:
            packed = b""
            if self._decompressor.eof:
                packed = self._after_padding()
                if not packed:
                    break
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input:
                packed = self._file.read(_READ_BYTES)
                if not packed:
                    raise EOFError("it ends inside a stream")
            unpacked = self._decompressor.decompress(packed, len(view))
        view[: len(unpacked)] = unpacked
        return len(unpacked)

    def _after_padding(self) -> bytes:
        """Return the first bytes of the next stream, or none at the end of the file."""
        packed = self._decompressor.unused_data.lstrip(b"\0")
        while not packed and (more := self._file.read(_READ_BYTES)):
            packed = more.lstrip(b"\0")
        return packed


def _unpacker(stream: BinaryIO, extension: str) -> Any:
    if extension == ".gz":
        return gzip.GzipFile(fileobj=stream, mode="rb")
    if extension == ".bz2":
        import bz2

        return io.BufferedReader(_AllStreams(stream, bz2.BZ2Decompressor))
    if extension == ".xz":
        import lzma

        return io.BufferedReader(_AllStreams(stream, lzma.LZMADecompressor))
    zstd = _zstd()
    return zstd.ZstdFile(
        stream, "rb", options={zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_BITS}
    )


@contextlib.contextmanager
def unpacking(stream: BinaryIO, extension: str, name: str) -> Iterator[BinaryIO]:
    """Give the unpacked bytes of a stream, or the stream itself if `extension` is "". Errors call it `name`."""
    if not extension:
        yield stream
        return
    with reporting_damage(name), _unpacker(stream, extension) as unpacked:
        yield unpacked


def packing(stream: BinaryIO, extension: str) -> Any:
    """Return a file that compresses what is written to it into `stream`. Closing it leaves `stream` open."""
    if extension == ".gz":
        # No name and no time, so that the same contents give the same bytes.
        return gzip.GzipFile(filename="", mode="wb", compresslevel=_GZIP_LEVEL, fileobj=stream, mtime=0)
    if extension == ".bz2":
        import bz2

        return bz2.BZ2File(stream, "wb")
    if extension == ".xz":
        import lzma

        return lzma.LZMAFile(stream, "wb")
    zstd = _zstd()
    return zstd.ZstdFile(stream, "wb", options={zstd.CompressionParameter.checksum_flag: 1})
