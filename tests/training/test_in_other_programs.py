import importlib
import subprocess
import sys

import pytest
from click.testing import CliRunner

import fastcbow
from fastcbow.cli import main
from fastcbow.engine import engine, threads
from tests.samples import environment, run_python, topic_lines, topic_purity, write_lines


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
    monkeypatch.setattr(engine, "_TOKENS_FOR_NUMBAS_POOL", 0)
    compile_driver, launches = threads.on_threads.compile, []

    def spy(*arguments):
        launches.append(arguments[0])
        if not works:
            raise AttributeError("a private part has moved")
        return compile_driver(*arguments)

    monkeypatch.setattr(threads.on_threads, "compile", spy)
    monkeypatch.setattr(threads.numba, "get_num_threads", lambda: 2)
    with threads.numbas_pool():
        model = fastcbow.train(
            topic_lines(6000), preset="classic", vector_size=16, sample=0, workers=2, epochs=3
        )
    assert topic_purity(model.vectors) == 1
    assert len(launches) > 3 if works else len(launches) == 1


@pytest.mark.parametrize("caller", ["command", "library"])
@pytest.mark.parametrize("is_long", [True, False])
def test_only_long_runs_of_our_own_programs_ask_for_numbas_pool(caller, is_long, tmp_path, monkeypatch):
    if is_long:
        monkeypatch.setattr(engine, "_TOKENS_FOR_NUMBAS_POOL", 0)
    asked, options = [], {"vector_size": 16, "sample": 0, "workers": 2}
    monkeypatch.setattr(threads.on_threads, "compile", lambda count, *_: asked.append(count))
    monkeypatch.setattr(threads.numba, "get_num_threads", lambda: 2)
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "text", topic_lines(6000))
    if caller == "command":
        CliRunner().invoke(main, "train text -o v.txt --vector-size 16 --sample 0 --workers 2")
    else:
        fastcbow.train("text", **options).vectors.save("v.txt")
    assert set(asked) == ({2} if caller == "command" and is_long else set())
    assert topic_purity(fastcbow.Vectors.load("v.txt")) == 1


_AFTER_THE_MAIN_THREAD = """
import sys, threading

def work():
    threading.main_thread().join()
    import fastcbow
    from tests.samples import topic_lines, topic_purity

    text = [" ".join(line) for line in topic_lines(12000)]
    corpus = fastcbow.Corpus.encode(text, sys.argv[1] + "/corpus")
    for more in ({}, {"deterministic": True}):
        model = fastcbow.train(corpus.directory, vector_size=16, sample=0, workers=2, **more)
        model.vectors.save(sys.argv[1] + "/v.txt")
        print(topic_purity(fastcbow.Vectors.load(sys.argv[1] + "/v.txt")))

threading.Thread(target=work).start()
"""


@pytest.mark.skipif((3, 12) <= sys.version_info < (3, 12, 3), reason="these start no thread by then")
def test_a_thread_trains_after_the_main_thread_has_ended(tmp_path):
    command = [sys.executable, "-c", _AFTER_THE_MAIN_THREAD, str(tmp_path)]
    result = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=300)
    assert list(map(float, result.stdout.split())) == [1, 1], result.stderr


def test_the_process_is_left_as_it_was(tmp_path):
    """With an empty cache, so that the threads also compile side by side."""
    code = "import sys, pathlib; from tests.training.host_state import main; main(pathlib.Path(sys.argv[1]))"
    printed = run_python(code, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"), OPENBLAS_NUM_THREADS="2")
    assert printed.strip() == "changed: []"
