"""A write that fails names its folder, and names the option `scratch` only if that chose the folder."""

import re

import pytest

import fastcbow
from tests.samples import topic_lines

resource = pytest.importorskip("resource")
LINES = topic_lines(3000)


def failure_of(action):
    """Return the message of an action while no file may grow past 10 KB."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError, match="cannot write") as caught:
            action()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    return str(caught.value)


def test_a_full_folder_of_results(tmp_path):
    folder = tmp_path / "full"
    for message in (
        failure_of(lambda: fastcbow.Corpus.encode(LINES, folder)),
        failure_of(lambda: fastcbow.train(LINES, checkpoint=folder, scratch=tmp_path)),
    ):
        assert str(folder) in message
        assert "scratch" not in message


def test_a_full_temporary_folder(tmp_path):
    message = failure_of(lambda: fastcbow.train(LINES, scratch=tmp_path))
    assert re.search(f"{re.escape(str(tmp_path))}.*--scratch", message)
