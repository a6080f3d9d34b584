"""What every worker must have and see before it is given work."""

import asyncio
import os
from pathlib import Path

from distributed import Client

from fastcbow.system.files import is_url, reading
from fastcbow.system.version import __version__

_SHARE_FOLDER = "set scratch or checkpoint to a folder that all machines can write under the same path"
_SHARE_FILE = "put it on storage that all machines see under the same path, or give a URL that they can open"


def check_versions(client: Client, addresses: list[str]) -> None:
    """The scheduler unpacks tasks, so it needs fastcbow as well."""

    def installed() -> str:  # a nested function travels as code, and so runs without fastcbow
        try:
            return f"fastcbow {__import__('fastcbow').__version__}"
        except ImportError:
            return "no fastcbow"

    answers = client.run(installed, workers=addresses, on_error="ignore")
    versions = {f"the worker {address}": version for address, version in answers.items()}
    for who, version in {**versions, "the scheduler": client.run_on_scheduler(installed)}.items():
        if version != f"fastcbow {__version__}":
            raise ImportError(
                f"{who} has {version}, and this machine has {__version__}; "
                "install the same version everywhere, and restart it"
            )


def check_storage(
    client: Client, addresses: list[str], folder: Path, files: list[str], seconds: float
) -> None:
    """Opening a URL is slow, so only the first is tried here; reading the others fails as clearly."""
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
    if not os.access(folder, os.R_OK | os.W_OK):
        return f"cannot see or write the job's folder in {folder.parent}; {_SHARE_FOLDER}"
    for name, size in sizes.items():
        try:
            with reading(name, unpack=False) as stream:
                if size is not None and (found := stream.seek(0, os.SEEK_END)) != size:
                    return f"sees {found:,} bytes in {name}, and this machine {size:,}; {_SHARE_FILE}"
        except Exception as error:  # each kind of URL has exceptions of its own
            return unreadable(name, error)
    return None


def unreadable(name: str, error: Exception) -> str:
    # A URL's query may hold a secret.
    return (
        f"cannot read {name.partition('?')[0]} ({getattr(error, 'strerror', None) or error}); {_SHARE_FILE}"
    )
