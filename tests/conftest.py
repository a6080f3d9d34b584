import os
import signal
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_interrupts():
    """A shell starts its background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(scope="session")
def data():
    """The folder of corpora, evaluation sets and vector files that are not part of the repository."""
    folder = Path(os.environ.get("FASTCBOW_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set FASTCBOW_DATA to the folder of test data")
    return folder


@pytest.fixture(scope="session")
def austen():
    return ROOT / "corpora" / "austen.txt.xz"
