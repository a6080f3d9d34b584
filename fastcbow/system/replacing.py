"""Replacing a file in one step, through a hidden sibling that no crash leaves behind for good."""

import contextlib
import errno
import glob
import os
import stat
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_PARTIAL = ".partial"
_SECONDS_TO_LOCK = 1


def _lock(file: BinaryIO) -> None:
    """Held until the file is closed or its process dies. Windows by itself keeps an open file from removal."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_abandoned(folder: Path, prefix: str) -> None:
    for sibling in folder.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 8}{_PARTIAL}"):
        with contextlib.suppress(OSError):
            # A writer locks its file before it writes, so a new and empty one may have a writer yet.
            if (found := sibling.stat()).st_size or time.time() - found.st_mtime > _SECONDS_TO_LOCK:
                with sibling.open("rb+") as file:
                    _lock(file)
                sibling.unlink()


@contextlib.contextmanager
def replacing(target: Path, keep: bool = True) -> Iterator[BinaryIO]:
    """A new file that becomes `target` if the block ends well and it is to be kept, and else disappears."""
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
