"""What every worker must have and see before it is given work."""

import asyncio
import hashlib
import os
from pathlib import Path

from distributed import Client

from fastcbow.system.files import is_url, reading, shown
from fastcbow.system.version import __version__

_SHARE_FOLDER = "set scratch or checkpoint to a folder that all machines can write under the same path"
_SHARE_FILE = "put it on storage that all machines see under the same path, or give a URL that they can open"


def _source_digest() -> str:
    """Hash all of the package's source code."""
    paths = sorted(Path(__file__).parents[1].rglob("*.py"), key=lambda path: path.parts)
    return hashlib.sha256("".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()[:8]


# Tasks name functions by module, and code can change under one number. Found on import, this is the code that runs.
BUILD = f"fastcbow {__version__} (source {_source_digest()})"


def check_versions(client: Client, addresses: list[str]) -> None:
    """Raise an ImportError unless these workers run this very code. So must the scheduler, which unpacks tasks."""

    def installed(module: str) -> str:  # a nested function travels as code, and so runs without fastcbow
        try:
            version = __import__("fastcbow").__version__
        except ImportError:
            return "no fastcbow"
        try:
            return __import__(module, fromlist=["BUILD"]).BUILD
        except (ImportError, AttributeError):
            return f"fastcbow {version} (other source)"

    answers = client.run(installed, __name__, workers=addresses, on_error="ignore")
    builds = {f"the worker {address}": build for address, build in answers.items()}
    for who, build in {**builds, "the scheduler": client.run_on_scheduler(installed, __name__)}.items():
        if build != BUILD:
            raise ImportError(
                f"{who} has {build}, and this machine has {BUILD}; "
                "install the same version everywhere, and restart it"
            )


def check_storage(
    client: Client, addresses: list[str], folder: Path, files: list[str], seconds: float
) -> None:
    """Raise an OSError unless these workers can write the folder and read the files, within so many seconds.

    Opening a URL is slow, so only the first is tried here; reading the others fails as clearly.
    """
    sizes: dict[str, int | None] = {name: Path(name).stat().st_size for name in files if not is_url(name)}
    sizes |= dict.fromkeys([name for name in files if is_url(name)][:1])
    problems = client.run(_problem_within, seconds, folder, sizes, workers=addresses, on_error="ignore")
    for address, problem in problems.items():
        if problem:
            raise OSError(f"the worker {address} {problem}")


async def _problem_within(seconds: float, folder: Path, sizes: dict[str, int | None]) -> str | None:
    try:
        return await asyncio.wait_for(asyncio.to_thread(_problem, folder, sizes), seconds)
    except TimeoutError:
        return (
            f"got no answer from the storage of the corpus or of {folder} in {seconds:g} s; check its mounts"
        )


def _problem(folder: Path, sizes: dict[str, int | None]) -> str | None:
    """Say what this worker cannot do with the folder, or with files that should have these sizes."""
    if not os.access(folder, os.R_OK | os.W_OK):
        return f"cannot see or write the job's folder in {folder.parent}; {_SHARE_FOLDER}"
    for name, size in sizes.items():
        try:
            with reading(name, unpack=False) as stream:
                if size is not None and (found := stream.seek(0, os.SEEK_END)) != size:
                    return f"sees {found:,} bytes in {shown(name)}, and this machine {size:,}; {_SHARE_FILE}"
        except Exception as error:  # each kind of URL has exceptions of its own
            return unreadable(name, error)
    return None


def unreadable(name: str, error: Exception) -> str:
    """Say that a worker cannot read a file, and what to do about it."""
    cause = getattr(error, "strerror", None) or str(error)
    start = f"cannot read {shown(name)}: "  # as the errors of a URL begin already
    return f"{start}{cause.removeprefix(start)}; {_SHARE_FILE}"
