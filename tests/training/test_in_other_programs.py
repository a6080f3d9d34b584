import importlib
import subprocess
import sys

import pytest

import fastcbow
from fastcbow.engine import threads
from tests.samples import environment, topic_lines, topic_purity


@pytest.mark.parametrize(
    ("layer", "module"), [("workqueue", "workqueue"), ("omp", "omppool"), ("tbb", "tbbpool")]
)
def test_threads_children_pools_and_leaks(layer, module):
    try:
        importlib.import_module(f"numba.np.ufunc.{module}")
    except ImportError:
        pytest.skip(f"the {layer} layer is not installed")
    command = [sys.executable, "-m", "tests.training.in_other_programs"]
    variables = environment(NUMBA_THREADING_LAYER=layer, NUMBA_NUM_THREADS="2")
    result = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stdout.strip()) == (0, layer), result.stderr


@pytest.mark.parametrize("works", [True, False])
def test_numbas_pool_is_used_when_asked_for_and_is_never_needed(works, monkeypatch):
    compile_driver, launches = threads.on_threads.compile, []

    def spy(*arguments):
        launches.append(arguments[0])
        if not works:
            raise AttributeError("a private part has moved")
        return compile_driver(*arguments)

    monkeypatch.setattr(threads.on_threads, "compile", spy)
    monkeypatch.setattr(threads.numba, "get_num_threads", lambda: 2)
    with threads.numbas_pool():
        model = fastcbow.train(topic_lines(6000), vector_size=16, sample=0, workers=2, epochs=3)
    assert topic_purity(model.vectors) == 1
    assert len(launches) > 3 if works else len(launches) == 2
