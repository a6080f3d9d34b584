import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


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
