"""Options as help() and editors show them, and as files of other releases hold them."""

import dataclasses
import inspect
import pydoc
import re

import pytest

import fastcbow
from fastcbow.options import Cluster, Options, Reading, Settings, as_stored
from fastcbow.options.definition import option
from fastcbow.options.kinds import whole
from fastcbow.options.signature import shows_options
from fastcbow.system import storage
from tests import stub
from tests.samples import ROOT, same_weights, topic_lines

FIELDS = [field for group in (Options, Reading, Settings, Cluster) for field in dataclasses.fields(group)]
LINES = topic_lines(500)
SMALL = {"preset": "classic", "vector_size": 8, "workers": 1, "sample": 0.01, "epochs": 2}


def rewrite(path, change):
    """As if another release had written the file."""
    stored = storage.Stored(path, "model", "corpus", "checkpoint")
    tensors = {name: stored.tensor(name) for name in stored.header["checksums"]}
    change(stored.header)
    storage.write(path, stored.kind, stored.header, tensors)


def test_help_shows_every_option_with_its_meaning():
    shown = " ".join(pydoc.render_doc(fastcbow.train).split())
    assert list(inspect.signature(fastcbow.train).parameters) == ["source", *(field.name for field in FIELDS)]
    assert all(f"{field.name}: {field.metadata['help']}" in shown for field in FIELDS)


def test_the_options_stand_with_the_other_parameters_and_before_the_result():
    @shows_options(Cluster)
    def function(source: str, **options: object) -> int:
        """Do something.

        Args:
            source: What to
                read.

        Returns:
            A number.
        """

    lines = function.__doc__.splitlines()
    assert [line.split(":")[0].strip() for line in lines if re.match(r" {0,4}\w+:", line)] == [
        *["Args", "source", "client", "replicas", "round_tokens"],
        "Returns",
    ]


def test_the_reference_names_every_option():
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [field.name for field in FIELDS if f"`{field.name}`" not in page] == []


def test_the_stub_for_editors_is_current():
    assert stub.PATH.read_text("utf-8") == stub.text(), "run: python -m tests.stub"


def test_an_option_that_a_file_lacks_does_what_older_releases_did():
    @dataclasses.dataclass
    class Group:
        old: int = option(1, whole(0), "")
        new: int = option(8, whole(0), "", formerly=1)

    assert as_stored({"old": 3}, Group, "file") == {"old": 3, "new": 1}


@pytest.mark.parametrize(
    ("file", "part", "newer"),
    [
        ("checkpoint.safetensors", "options", {"momentum": 0.9}),
        ("checkpoint.safetensors", "options", {"loss": "sampled"}),
        ("checkpoint.safetensors", "tokenizer", {"name": "sentences"}),
        ("corpus/corpus.safetensors", "reading", {"dialect": "excel"}),
    ],
)
def test_what_a_newer_release_stored_asks_for_an_upgrade(tmp_path, file, part, newer):
    fastcbow.train(LINES, checkpoint=tmp_path, **SMALL)
    rewrite(tmp_path / file, lambda header: header[part].update(newer))
    with pytest.raises(ValueError, match="upgrade fastcbow"):
        fastcbow.train(LINES, checkpoint=tmp_path, resume=True, **SMALL)
    with pytest.raises(ValueError, match="upgrade fastcbow"):
        if part == "reading":
            fastcbow.Corpus.open(tmp_path / "corpus")
        else:
            fastcbow.load(tmp_path / file)


def test_a_run_resumes_in_a_release_with_other_chunks_presets_and_options(tmp_path, monkeypatch):
    options = SMALL | {"preset": "quality"}

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as older:
        older.setattr("fastcbow.training.run.chunk_size", lambda _: 64)
        older.setitem(fastcbow.options.presets.PRESETS["quality"], "weight_decay", 0.5)
        expected = fastcbow.train(LINES, **options)
        with pytest.raises(KeyboardInterrupt):
            fastcbow.train(LINES, checkpoint=tmp_path, callbacks=interrupt, **options)
    rewrite(tmp_path / "checkpoint.safetensors", lambda header: header["options"].pop("min_count"))
    rewrite(tmp_path / "corpus/corpus.safetensors", lambda header: header["reading"].pop("errors"))
    assert same_weights(fastcbow.train(LINES, checkpoint=tmp_path, resume=True, **options), expected)
