"""No finished run and no input is lost."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import fastcbow
from fastcbow.cli import main
from fastcbow.system.own_files import is_own_file
from tests.samples import same_weights, topic_lines, write_lines

LINES = topic_lines(500)
SMALL = {"preset": "classic", "vector_size": 8, "epochs": 2, "workers": 1}


@pytest.fixture(autouse=True)
def books(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("books").mkdir()
    write_lines(Path("books/a.txt"), LINES)


def train(arguments, status=0):
    command = f"train books --preset classic --vector-size 8 --epochs 2 --workers 1 {arguments}"
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr


def after_training(monkeypatch, action):
    from fastcbow.api import run

    def run_and_act(*arguments, **options):
        result = run(*arguments, **options)
        action()
        return result

    monkeypatch.setattr("fastcbow.api.run", run_and_act)


def fail(kind):
    def failing(*_):
        raise kind

    return failing


@pytest.mark.parametrize("vectors", ["v.txt", "v.bin", "v.txt.gz"])
def test_a_corpus_folder_may_hold_the_results(vectors):
    for _ in range(2):
        train(f"-o books/{vectors} --model books/m --report books/r --checkpoint books/run --resume")
    train("--model m --report r")
    assert json.loads(Path("r").read_text())["tokens"] == 6000
    assert same_weights(fastcbow.load("books/m"), fastcbow.load("m"))


@pytest.mark.parametrize("text", ["3 2\n5 7 8\n", "1984 2\nchapter one two.\n", '{"version": "1"}', ""])
def test_text_is_not_taken_for_a_result(text):
    Path("text").write_text(text)
    assert not is_own_file("text")


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_an_input_behind_a_link_is_not_overwritten():
    Path("books/link.txt").symlink_to(write_lines(Path("elsewhere.txt"), LINES).absolute())
    assert "also an input" in train("-o elsewhere.txt", 1)


@pytest.mark.skipif(os.name != "posix", reason="needs named pipes")
def test_a_model_goes_into_a_pipe_or_nowhere():
    train("--model /dev/null -o /dev/null")
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path("pipe").read_bytes)
        train("--model pipe --export sum")
        Path("m").write_bytes(received.result())
    assert same_weights(fastcbow.load("m"), fastcbow.train(LINES, export="sum", **SMALL))


@pytest.mark.parametrize("lost", ["model", "output", "report"])
def test_a_failed_output_does_not_stop_the_others(monkeypatch, lost):
    names = {name: name for name in ("model", "output", "report")} | {lost: "gone/file"}
    Path("gone").mkdir()
    after_training(monkeypatch, Path("gone").rmdir)
    said = train(" ".join(f"--{flag} {name}" for flag, name in names.items()), 1)
    del names[lost]
    assert f"cannot write gone/file: its folder does not exist. Wrote {', '.join(names)}." in said
    assert all(map(is_own_file, names))


def test_a_run_whose_only_output_fails_is_kept_elsewhere(monkeypatch):
    expected = fastcbow.train(LINES, **SMALL).vectors
    Path("gone").mkdir()
    after_training(monkeypatch, Path("gone").rmdir)
    kept = re.search(r"kept in (.+), from", train("-o gone/v.txt --scratch scratch", 1))[1]
    assert np.array_equal(fastcbow.Vectors.load(kept).vectors, expected.vectors)


@pytest.mark.parametrize(("kind", "status"), [(MemoryError, 1), (KeyboardInterrupt, 130)])
def test_the_model_is_saved_before_the_export(monkeypatch, kind, status):
    with monkeypatch.context() as patch:
        patch.setattr(fastcbow.Model, "vectors", property(fail(kind)))
        said = train("--export sum --model m -o v.txt", status)
    assert "Wrote m." in said
    assert "Nothing" not in said
    expected = fastcbow.train(LINES, export="sum", **SMALL)
    assert np.array_equal(fastcbow.load("m").vectors.vectors, expected.vectors.vectors)


def test_an_interrupt_says_what_is_on_the_disk(monkeypatch):
    def interrupted(stage, arguments):
        with monkeypatch.context() as patch:
            patch.setattr(f"fastcbow.{stage}", fail(KeyboardInterrupt))
            return train(f"-o v.txt {arguments}", 130)

    assert "Nothing was saved. With --checkpoint" in interrupted("api.run_job", "")
    assert "Nothing was saved yet" in interrupted("api.run_job", "--checkpoint run --resume")
    assert "The encoded corpus is in run" in interrupted("training.run.prepare", "--checkpoint run --resume")
    train("-o v.txt --checkpoint run --resume")
    assert "The checkpoint is in run" in interrupted("api.run_job", "--checkpoint run --resume")
