"""The second process that compiles on the first run."""

import subprocess

import pytest

import fastcbow
from fastcbow.training import first_run
from tests.samples import run_python, same_weights, zipf_lines

COMPILED_HERE = """
import sys, numba.core.event, fastcbow, fastcbow.training.first_run
fastcbow.training.first_run.usable_cores = lambda: 2
with numba.core.event.install_recorder("numba:compile") as recorder:
    fastcbow.train(sys.argv[1], epochs=1, workers=1).save(sys.argv[2])
print(*{event.data["dispatcher"].py_func.__name__ for _, event in recorder.buffer})
"""


@pytest.fixture
def processes(monkeypatch):
    """Each run is taken for the first, and its second process never ends by itself."""
    started = []

    def start(*arguments, **options):
        started.append(subprocess.Popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(first_run.cache, "lacks", lambda _: True)
    monkeypatch.setattr(first_run, "usable_cores", lambda: 2)
    monkeypatch.setattr(first_run, "Popen", start)
    monkeypatch.setattr(first_run, "_PROGRAM", "import time; time.sleep(1000)")
    monkeypatch.setattr(first_run, "_SECONDS_TO_WAIT", 1000)
    return started


def test_the_training_kernel_comes_from_the_other_process(austen, tmp_path):
    path = tmp_path / "model.safetensors"
    compiled = run_python(COMPILED_HERE, str(austen), str(path), NUMBA_CACHE_DIR=str(tmp_path)).split()
    assert "_look_up" in compiled
    assert "_work" not in compiled
    assert same_weights(fastcbow.load(path), fastcbow.train(austen, epochs=1, workers=1))


def test_an_error_ends_the_other_process(processes):
    with pytest.raises(ValueError, match="min_count"):
        fastcbow.train([["too", "little"]])
    assert [process.returncode is None for process in processes] == [False]


def test_a_corpus_that_needs_another_kernel_does_not_wait(processes):
    model = fastcbow.train([["a", "b", "c"]] * 50, preset="classic", vector_size=16, sample=0)
    assert len(model.vocabulary) == 3
    assert [process.returncode is None for process in processes] == [False]


def test_the_other_process_may_fail(processes, monkeypatch):
    monkeypatch.setattr(first_run, "_PROGRAM", "raise SystemExit(3)")
    model = fastcbow.train(zipf_lines(20_000, 500), preset="classic", vector_size=16, epochs=1, sample=1e-4)
    assert len(model.history) == 1
    assert [process.returncode for process in processes] == [3]
