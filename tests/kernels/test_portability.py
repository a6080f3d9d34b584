"""Other CPUs, and the cache of compiled code."""

import platform
import shutil
import subprocess
import sys

import pytest

from fastcbow.kernels.simd.matrix import vector_registers
from tests.samples import ROOT, environment, run_python

AVX2 = "+avx,+avx2,+fma,+bmi,+bmi2,+sse4.2,+popcnt"
COMPILES = """
import sys, numba.core.event, fastcbow
with numba.core.event.install_recorder("numba:compile") as recorder:
    model = fastcbow.train([["a", "b", "c"]] * 50, vector_size=4, sample=0, **eval(sys.argv[1]))
print(len(recorder.buffer) > 0, model.history[0].loss)
"""


@pytest.mark.parametrize(("cpu", "features"), [("haswell", AVX2), ("generic", "")])
def test_other_cpus_match_the_reference(cpu, features):
    if features and (platform.machine() != "x86_64" or vector_registers()[0] < 8):
        pytest.skip("this CPU cannot run AVX2")
    tests = [str(ROOT / "tests/kernels/test_against_reference.py"), "-k", "100 and (sizes or position)"]
    variables = environment(NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES=features)
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *tests], env=variables, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout


@pytest.fixture
def installed(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "fastcbow", tmp_path / "fastcbow", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return tmp_path / "fastcbow"


def test_the_cache_is_used_and_never_stale(installed):
    compiled, loss = run_python(COMPILES, "{}").split()
    assert compiled == "True"
    changed = "dict(epochs=2, alpha=0.1, window=(2, 1), negative=12, gradient='exact', shrink_windows=False)"
    assert run_python(COMPILES, changed).startswith("False")
    assert list(installed.rglob("*.nbi"))
    callee = installed / "kernels" / "simd" / "activations.py"
    callee.write_text(callee.read_text().replace("(sign * sign)", "(sign * sign * 2)"))
    assert float(run_python(COMPILES, "{}").split()[1]) == pytest.approx(2 * float(loss))


def test_runs_where_no_cache_can_be_written(installed):
    # A file in the way stops even root, whom permissions do not.
    for module in list(installed.rglob("__init__.py")):
        (blocked := module.with_name("__pycache__")).touch()
    assert run_python(COMPILES, "{}", HOME=str(blocked), XDG_CACHE_HOME=str(blocked)).startswith("True")
    assert not list(installed.parent.rglob("*.nbi"))
