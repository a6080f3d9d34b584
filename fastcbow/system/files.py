"""Opening users' files, and writing files whole or not at all."""

import contextlib
import errno
import lzma
import os
import secrets
import stat
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
PARTIAL = ".partial"
STANDARD_INPUT = "-"


def is_url(name: PathLike) -> bool:
    return "://" in os.fspath(name)


def is_stream(name: str) -> bool:
    """Whether it can be read only once."""
    return name == STANDARD_INPUT or not (is_url(name) or Path(name).is_file())


def is_compressed(name: PathLike) -> bool:
    return os.fspath(name).lower().endswith(COMPRESSED)


def format_suffix(name: PathLike) -> str:
    """The suffix that names a file's format: ".bin" for "vectors.BIN.gz"."""
    path = Path(name)
    return (path.with_suffix("") if is_compressed(name) else path).suffix.lower()


def _open(name: PathLike, mode: str, named_like: PathLike) -> BinaryIO:
    if not is_url(name) and not is_compressed(named_like):
        return Path(name).expanduser().open(mode)  # type: ignore[return-value]
    import smart_open  # slow to import, so plain files do without it

    compression = Path(named_like).suffix.lower() if is_compressed(named_like) else "disable"
    return smart_open.open(os.fspath(name), mode, compression=compression)


@contextlib.contextmanager
def reading(name: PathLike, unpack: bool = True) -> Iterator[BinaryIO]:
    """The bytes of a file, a URL or standard input, unpacked if its name says that it is compressed."""
    if os.fspath(name) == STANDARD_INPUT:
        yield sys.stdin.buffer
        return
    with _open(name, "rb", name if unpack else "") as stream:
        try:
            yield stream
        except (EOFError, lzma.LZMAError, zlib.error, OSError) as error:
            # The unpackers' own OSErrors are the ones without an error number.
            if not is_compressed(name) or getattr(error, "errno", None) is not None:
                raise
            raise ValueError(
                f"{name} is cut off, damaged or not the archive that its name says ({error}); "
                "fetch or pack it again"
            ) from error


def _target(path: PathLike) -> Path:
    if is_url(path):
        raise ValueError(f"cannot write to {path}: give a local path, and upload the file afterwards")
    return Path(path).expanduser()


def _is_device(path: Path) -> bool:
    """Pipes and /dev/stdout can only be written in place."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _failure(path: PathLike, error: OSError) -> OSError:
    cause = "its folder does not exist" if error.errno == errno.ENOENT else error.strerror or str(error)
    return OSError(error.errno, f"cannot write {path}: {cause}")


def _new_sibling(target: Path) -> Path:
    if target.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
    sibling = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}{PARTIAL}")
    sibling.touch(exist_ok=False)
    return sibling


def check_writable(path: PathLike) -> None:
    """Raise now the error that writing `path` would raise after hours of work."""
    if not _is_device(_target(path)):
        try:
            _new_sibling(_target(path).resolve()).unlink()
        except OSError as error:
            raise _failure(path, error) from error


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block ends well, and disappears if it does not."""
    if _is_device(_target(path)):
        raise ValueError(f"cannot write {path}: this format needs a regular file")
    target, sibling = _target(path).resolve(), None
    try:
        sibling = _new_sibling(target)
        mode = stat.S_IMODE((target if target.exists() else sibling).stat().st_mode)
        yield sibling
        with sibling.open("rb+") as file:
            os.fsync(file.fileno())
        sibling.chmod(mode)
        sibling.replace(target)
    except OSError as error:
        raise _failure(path, error) from error
    finally:
        if sibling is not None:
            sibling.unlink(missing_ok=True)


@contextlib.contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream that replaces `path` when it is complete, compressed if the name says so."""
    target = _target(path)
    destination = contextlib.nullcontext(target) if _is_device(target) else replacing(path)
    with destination as name, _open(name, "wb", path) as stream:
        yield stream
