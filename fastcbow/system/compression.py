"""The compressed formats, by the ending of a name."""

import contextlib
import sys
from collections.abc import Iterator
from typing import BinaryIO, Literal, cast

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_GZIP_LEVEL = 6  # as the gzip program; Python's 9 takes over three times as long to save 1%
_ZSTD_WINDOW_BITS = 31 if sys.maxsize > 2**32 else 30  # large dumps are packed with --long=31


def _codec(stream: BinaryIO, ending: str, mode: Literal["rb", "wb"]) -> tuple[object, type[Exception]]:
    """A stream through this format, and the exception with which it reports damage."""
    if ending == ".gz":
        import gzip
        import zlib

        # No name and no time, so that the same contents give the same bytes.
        return gzip.GzipFile("", mode, _GZIP_LEVEL, stream, mtime=0), zlib.error
    if ending == ".bz2":
        import bz2

        return bz2.BZ2File(stream, mode), EOFError
    if ending == ".xz":
        import lzma

        return lzma.LZMAFile(stream, mode), lzma.LZMAError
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
    return cast(BinaryIO, _codec(stream, ending, "wb")[0])


@contextlib.contextmanager
def unpacking(stream: BinaryIO, ending: str, name: str) -> Iterator[BinaryIO]:
    codec, damage = _codec(stream, ending, "rb")
    try:
        with cast(BinaryIO, codec) as unpacked:
            yield unpacked
    except (EOFError, OSError, damage) as error:
        # The unpackers' own OSErrors are the ones without an error number.
        if getattr(error, "errno", None) is not None:
            raise
        raise ValueError(
            f"{name} is cut off, damaged or not the archive that its name says ({error}); "
            "fetch or pack it again"
        ) from error
