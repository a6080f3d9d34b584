import importlib
import subprocess
import sys

import pytest

from tests.samples import environment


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
