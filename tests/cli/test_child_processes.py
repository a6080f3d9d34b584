"""No process that a command starts imports from the working folder, or outlives the command."""

import json
import multiprocessing
import subprocess
import sys
import time

import psutil
import pytest

from fastcbow.cli.bench.timing import TimedJob, time_fastcbow, time_peer
from tests.samples import environment, run_python, topic_lines, write_lines

JOB = TimedJob(options={}, tokens=0, seconds={}, peak_bytes=0)


def test_a_timed_job_imports_nothing_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    for module in ("fastcbow", "click", "json", "linecache"):
        (tmp_path / f"{module}.py").write_text("raise SystemExit('imported from the working folder')")
    with pytest.raises(ValueError, match=r"missing\.txt: no such file"):
        time_fastcbow(tmp_path / "missing.txt", tmp_path / "v.txt", {})
    (tmp_path / "peer.py").write_text("import json; print(json.dumps({'training': 1}))")
    assert time_peer("a peer", tmp_path, tmp_path, JOB, "peer.py").seconds["training"] == 1


def test_a_timed_job_ends_when_its_parent_is_killed(tmp_path):
    script = tmp_path / "peer.py"
    script.write_text("import os, sys, time; os.mkdir(sys.argv[3]); time.sleep(60)")
    started = tmp_path / "started"
    code = (
        "import sys; from fastcbow.cli.bench.timing import TimedJob, time_peer; "
        "time_peer('a peer', '', sys.argv[1], TimedJob({}, 0, {}, 0), sys.argv[2])"
    )
    with subprocess.Popen([sys.executable, "-c", code, started, script], env=environment()) as parent:
        while not started.exists():
            assert parent.poll() is None
            time.sleep(0.02)
        (child,) = psutil.Process(parent.pid).children()
        parent.kill()
    deadline = time.monotonic() + 30
    while is_running(child):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif("forkserver" not in multiprocessing.get_all_start_methods(), reason="needs a fork server")
def test_training_starts_no_process(tmp_path):
    """Under "forkserver", the default since Python 3.14, any lock of multiprocessing starts a resource tracker."""
    code = """
import multiprocessing, sys, psutil
multiprocessing.context._default_context._default_context = multiprocessing.get_context("forkserver")
from fastcbow.cli import main
flags = ["--workers", "2", "--epochs", "1", "--progress"]
main(["train", sys.argv[1], "-o", sys.argv[2] + ".txt", "--report", sys.argv[2], *flags], standalone_mode=False)

import numba
from fastcbow.engine.threads import numbas_pool
with numbas_pool():  # which only a long run would start
    numba.get_num_threads()
assert numba.threading_layer()
assert not psutil.Process().children(), [child.cmdline() for child in psutil.Process().children()]
"""
    run_python(code, write_lines(tmp_path / "text", topic_lines(12_000)), tmp_path / "run")
    assert json.loads((tmp_path / "run").read_text())["workers"] == 2
