import pytest

from fastcbow.system.files import writing


@pytest.fixture
def saved(tmp_path):
    """A function that writes text or bytes to a file, compressed as its name says, and returns the path."""

    def save(name, content):
        with writing(tmp_path / name, pack=not name.endswith(".tgz")) as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save
