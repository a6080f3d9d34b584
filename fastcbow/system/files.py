"""Opening users' files, and writing files whole or not at all."""

import contextlib
import errno
import glob
import io
import os
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .compression import compression_by_start, compression_of, full_name, packing, unpacking
from .progress import log
from .urls import Download, without_secrets

PathLike = str | os.PathLike[str]
STANDARD_INPUT = "-"
_PARTIAL = ".partial"
_SECONDS_TO_LOCK = 1
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")


def is_url(name: PathLike) -> bool:
    """Whether the name has a scheme, such as https or s3."""
    return "://" in os.fspath(name)


def is_stream(name: str) -> bool:
    """Whether this names a pipe or a device, which can be read only once."""
    return name == STANDARD_INPUT or not (is_url(name) or os.path.isfile(name))  # noqa: PTH113 - quicker


def shown(name: PathLike) -> str:
    """Return a name for a message or a record. A URL loses its login and its query, which may be secrets."""
    name = os.fspath(name)
    if name == STANDARD_INPUT:
        return "standard input"
    return without_secrets(name) if is_url(name) else name


def compression_suffix(name: PathLike) -> str:
    """Return the extension that names a file's compression, such as ".gz", or "" if it has none."""
    return compression_of(shown(name))


def format_suffix(name: PathLike) -> str:
    """Return the extension that names a file's format: ".bin" for "v.BIN.gz" and for "https://host/v.bin?a=b"."""
    unpacked_name = full_name(shown(name)).removesuffix(compression_suffix(name))
    return os.path.splitext(unpacked_name)[1]  # noqa: PTH122 - quicker


@contextlib.contextmanager
def reading(name: PathLike, unpack: bool = True) -> Iterator[BinaryIO]:
    """Open a file, a URL or standard input for its bytes, unpacked if its name says that it is compressed."""
    if os.fspath(name) == STANDARD_INPUT:
        yield sys.stdin.buffer
        return
    extension = compression_suffix(name) if unpack else ""
    download = Download(os.fspath(name)) if is_url(name) else None
    with io.BufferedReader(download or io.FileIO(os.path.expanduser(name))) as stream:  # noqa: PTH111 - quicker
        # Some servers call a .gz file gzip-encoded, so that it arrives unpacked.
        may_be_unpacked = download and download.is_encoded and extension == ".gz"
        if may_be_unpacked and compression_by_start(stream.peek(2)) != ".gz":
            extension = ""
        with unpacking(stream, extension, shown(name)) as unpacked:
            yield unpacked


def is_device(path: PathLike) -> bool:
    """Whether this is a pipe or the like of /dev/stdout, which can only be written in place."""
    file = Path(path).expanduser()
    return file.exists() and (str(file).startswith(_DESCRIPTORS) or not (file.is_file() or file.is_dir()))


def _lock(file: BinaryIO) -> None:
    """Lock a file until it is closed or its process dies, so that a crash leaves no lock behind."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs out of this lock file's folder, where the file system has locks."""
    with path.open("ab") as file:
        try:
            _lock(file)
        except (BlockingIOError, PermissionError):
            raise BlockingIOError(
                f"{path.parent} is in use by another run; let that one end, or choose another folder"
            ) from None
        except OSError:
            log.warning("The file system of %s has no locks. Start no second run there.", path.parent)
        yield


def _remove_abandoned(folder: Path, prefix: str) -> None:
    """Delete the partial files that killed writers have left, which are those that nobody has locked."""
    for sibling in folder.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 8}{_PARTIAL}"):
        with contextlib.suppress(OSError):
            # A writer locks its file before it writes, so a new and empty one may have a writer yet.
            status = sibling.stat()
            if status.st_size or time.time() - status.st_mtime > _SECONDS_TO_LOCK:
                with sibling.open("rb+") as file:
                    _lock(file)
                sibling.unlink()


@contextlib.contextmanager
def _replacing(target: Path, keep: bool) -> Iterator[BinaryIO]:
    """Open a hidden sibling of `target`. It becomes `target` if the block ends well and `keep` is set."""
    if target.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
    prefix = f".{target.name[:40]}."
    _remove_abandoned(target.parent, prefix)
    sibling = target.with_name(f"{prefix}{os.urandom(4).hex()}{_PARTIAL}")
    try:
        with sibling.open("xb") as file:
            with contextlib.suppress(OSError):  # a file system without locks
                _lock(file)
            yield file
            if not keep:
                return
            file.flush()
            os.fsync(file.fileno())
            if target.exists():
                sibling.chmod(stat.S_IMODE(target.stat().st_mode))
            if sys.platform == "win32":  # which cannot rename an open file
                file.close()
            sibling.replace(target)
    finally:
        with contextlib.suppress(OSError):
            sibling.unlink()


def _destination(target: Path, keep: bool) -> contextlib.AbstractContextManager[BinaryIO]:
    if not is_device(target):
        return _replacing(Path(os.path.realpath(target)), keep)
    if target.is_socket() or not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "it cannot be opened for writing")
    # Appending respects the shell's >>. A trial must not open a pipe, as closing it would end its reader.
    return target.open("ab") if keep else io.BytesIO()


@contextlib.contextmanager
def writing(path: PathLike, pack: bool = True, keep: bool = True) -> Iterator[BinaryIO]:
    """Open a stream that replaces the file at `path` once it is complete.

    With `pack`, it is compressed if the name says so. Without `keep`, it is thrown away at the end.
    """
    if is_url(path):
        raise ValueError(f"cannot write to {shown(path)}: give a local path, and upload the file afterwards")
    try:
        with _destination(Path(path).expanduser(), keep) as stream:
            if pack and (extension := compression_suffix(path)):
                with packing(stream, extension) as packed:
                    yield packed
            else:
                yield stream
    except OSError as error:
        cause = "its folder does not exist" if error.errno == errno.ENOENT else error.strerror or str(error)
        raise OSError(error.errno, f"cannot write {path}: {cause}") from error


def check_writable(path: PathLike) -> None:
    """Take every step of `writing` but the last, to raise now the error that would come after hours of work."""
    with writing(path, keep=False):
        pass
