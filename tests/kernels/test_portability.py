"""Other CPUs, and the cache of compiled code."""

import compileall
import contextlib
import itertools
import os
import platform
import shutil
import signal
import subprocess
import sys

import numba.core.event
import pytest

from fastcbow.kernels.compiling import Kernel
from fastcbow.kernels.simd.matrix import register_floats
from tests.samples import PROGRAM, ROOT, environment, run_python

AVX2 = "+avx,+avx2,+fma,+bmi,+bmi2,+sse4.2,+popcnt"
COMPILES = """
import sys, numba.core.event, fastcbow
with numba.core.event.install_recorder("numba:compile") as recorder:
    model = fastcbow.train([["a", "b", "c"]] * 50, preset="classic", sample=0, **eval(sys.argv[1]))
print(len(recorder.buffer) > 0, model.history[0].loss)
"""


@pytest.mark.parametrize(("cpu", "features"), [("haswell", AVX2), ("generic", "")])
def test_other_cpus_match_the_reference(cpu, features):
    if features and (platform.machine() != "x86_64" or register_floats() < 8):
        pytest.skip("this CPU cannot run AVX2")
    tests = [str(ROOT / "tests/kernels/test_against_reference.py"), "-k", "100 and (sizes or position)"]
    variables = environment(NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES=features)
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *tests], env=variables, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout


def test_registers_of_16_floats_match_the_reference(tmp_path):
    """The loops of AVX-512, which LLVM cuts down to this CPU's registers."""
    code = """
import sys, pytest, fastcbow.kernels.simd.matrix as matrix
matrix.register_floats = lambda: 16
sys.exit(pytest.main(["-q", sys.argv[1], "-k", "(100 and (sizes or position)) or (negatives_and and 60-8)"]))
"""
    tests = ROOT / "tests/kernels/test_against_reference.py"
    assert " passed" in run_python(code, tests, NUMBA_CACHE_DIR=str(tmp_path))


@pytest.fixture
def installed(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "fastcbow", tmp_path / "fastcbow", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return tmp_path / "fastcbow"


def test_the_cache_is_used_and_never_stale(installed):
    compiled, loss = run_python(COMPILES, "{}").split()
    assert compiled == "True"
    changed = "dict(epochs=2, alpha=0.1, window=(2, 1), negative=12, gradient='exact', "
    changed += "shrink_windows=False, vector_size=300)"
    assert run_python(COMPILES, changed).startswith("False")
    assert list(installed.rglob("*.nbc"))
    callee = installed / "kernels" / "training" / "decisions.py"
    callee.write_text(callee.read_text().replace("    return total\n", "    return 2 * total\n"))
    assert float(run_python(COMPILES, "{}").split()[1]) == pytest.approx(2 * float(loss), rel=1e-6)


def test_without_sources_nothing_is_cached(installed):
    compileall.compile_dir(installed, legacy=True, quiet=1)
    for source in list(installed.rglob("*.py")):
        source.unlink()
    frozen = "import sys; sys.frozen = True"
    assert run_python(frozen + COMPILES, "{}", XDG_CACHE_HOME=str(installed)).startswith("True")
    assert not list(installed.rglob("*.nbc"))


def test_a_damaged_cache_is_a_miss(tmp_path):
    _, loss = run_python(COMPILES, "{}", NUMBA_CACHE_DIR=str(tmp_path)).split()
    files = sorted(tmp_path.rglob("*.nbc"))
    for file, damage in zip(files, itertools.cycle([b"", b"\0" * 64]), strict=False):
        whole = file.read_bytes()
        file.write_bytes(
            whole[: len(whole) // 2] + damage + (whole[len(whole) // 2 + 64 :] if damage else b"")
        )
    for compiles in ("True", "False"):
        assert run_python(COMPILES, "{}", NUMBA_CACHE_DIR=str(tmp_path)).split() == [compiles, loss]


def test_other_private_parts_of_numba_cost_only_the_cache():
    changed = (
        "import numba.core.caching as c; c.FunctionCache.cache_path = c.CompileResultCacheImpl.rebuild = None"
    )
    assert run_python(changed + COMPILES, "{}").startswith("True")


def test_ctrl_c_waits_for_the_compiler():
    class Interrupter(numba.core.event.Listener):
        def on_start(self, _):
            with contextlib.suppress(KeyboardInterrupt):  # as a callback from LLVM does
                signal.raise_signal(signal.SIGINT)

        def on_end(self, _):
            pass

    with (
        numba.core.event.install_listener("numba:compiler_lock", Interrupter()),
        pytest.raises(KeyboardInterrupt),
    ):
        Kernel(lambda number: number)(1)


def test_without_the_jit_the_error_says_so():
    command = [*PROGRAM, "train", __file__, "-o", os.devnull]
    result = subprocess.run(command, env=environment(NUMBA_DISABLE_JIT="1"), capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "unset NUMBA_DISABLE_JIT" in result.stderr


def test_runs_where_no_cache_can_be_written(installed):
    # A file in the way stops even root, whom permissions do not.
    for module in list(installed.rglob("__init__.py")):
        (blocked := module.with_name("__pycache__")).touch()
    assert run_python(COMPILES, "{}", HOME=str(blocked), XDG_CACHE_HOME=str(blocked)).startswith("True")
    assert not list(installed.parent.rglob("*.nbc"))
