"""Opening users' files, and writing files whole or not at all."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .compression import COMPRESSED, packing, unpacking
from .replacing import replacing
from .urls import Download, without_secrets

PathLike = str | os.PathLike[str]
STANDARD_INPUT = "-"
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")


def is_url(name: PathLike) -> bool:
    return "://" in os.fspath(name)


def is_stream(name: str) -> bool:
    """Whether it can be read only once."""
    return name == STANDARD_INPUT or not (is_url(name) or Path(name).is_file())


def shown(name: PathLike) -> str:
    """A name for a message or a record. A URL loses its login and its query, which may be secrets."""
    name = os.fspath(name)
    return "standard input" if name == STANDARD_INPUT else without_secrets(name) if is_url(name) else name


def _compression(name: PathLike) -> str:
    return next((ending for ending in COMPRESSED if shown(name).lower().endswith(ending)), "")


def is_compressed(name: PathLike) -> bool:
    return bool(_compression(name))


def format_suffix(name: PathLike) -> str:
    """The suffix that names a file's format: ".bin" for "vectors.BIN.gz" and for "https://host/v.bin?a=b"."""
    return Path(shown(name).lower().removesuffix(_compression(name))).suffix


@contextlib.contextmanager
def reading(name: PathLike, unpack: bool = True) -> Iterator[BinaryIO]:
    """The bytes of a file, a URL or standard input, unpacked if its name says that it is compressed."""
    if os.fspath(name) == STANDARD_INPUT:
        yield sys.stdin.buffer
        return
    opened = (
        io.BufferedReader(Download(os.fspath(name))) if is_url(name) else Path(name).expanduser().open("rb")
    )
    with opened as stream:
        if unpack and (ending := _compression(name)):
            with unpacking(stream, ending, shown(name)) as unpacked:
                yield unpacked
        else:
            yield stream


def is_device(path: PathLike) -> bool:
    """Pipes and /dev/stdout can only be written in place."""
    file = Path(path).expanduser()
    return file.exists() and (str(file).startswith(_DESCRIPTORS) or not (file.is_file() or file.is_dir()))


def _destination(target: Path, keep: bool) -> contextlib.AbstractContextManager[BinaryIO]:
    if not is_device(target):
        return replacing(Path(os.path.realpath(target)), keep)
    if target.is_socket() or not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "it cannot be opened for writing")
    # Appending respects the shell's >>. A trial must not open a pipe, as closing it would end its reader.
    return target.open("ab") if keep else io.BytesIO()


@contextlib.contextmanager
def _writing(path: PathLike, pack: bool, keep: bool) -> Iterator[BinaryIO]:
    if is_url(path):
        raise ValueError(f"cannot write to {shown(path)}: give a local path, and upload the file afterwards")
    try:
        with _destination(Path(path).expanduser(), keep) as stream:
            if pack and (ending := _compression(path)):
                with packing(stream, ending) as packed:
                    yield packed
            else:
                yield stream
    except OSError as error:
        cause = "its folder does not exist" if error.errno == errno.ENOENT else error.strerror or str(error)
        raise OSError(error.errno, f"cannot write {path}: {cause}") from error


def writing(path: PathLike, pack: bool = True) -> contextlib.AbstractContextManager[BinaryIO]:
    """A stream that replaces `path` when it is complete, compressed if the name says so."""
    return _writing(path, pack, keep=True)


def check_writable(path: PathLike) -> None:
    """Take every step of `writing` but the last, to raise now the error that would come after hours of work."""
    with _writing(path, pack=True, keep=False):
        pass
