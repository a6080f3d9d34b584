"""Small files are formatted by NumPy, and large ones by a kernel."""

import numpy as np
import pytest

from fastcbow.kernels.text import formatting
from fastcbow.vectors.formats import number_lines
from tests.samples import run_python


def awkward_numbers():
    random = np.random.default_rng(0)
    any_bits = random.integers(2**32, size=60_000, dtype=np.uint32).view(np.float32)
    round_ones = np.concatenate([10.0 ** np.arange(-45, 39), 2.0 ** np.arange(-149, 128), [0]]).astype(
        np.float32
    )
    neighbours = [np.nextafter(round_ones, np.float32(side)) for side in (0, np.inf)]
    usual = random.normal(size=30_000) * 10.0 ** random.integers(-6, 10, size=30_000)
    short = np.round(random.normal(size=10_000) * 100, 2)
    parts = [any_bits, round_ones, -round_ones, *neighbours, usual, short]
    numbers = np.concatenate([part.astype(np.float32) for part in parts])
    numbers = numbers[np.isfinite(numbers)]
    return numbers[: len(numbers) // 10 * 10].reshape(-1, 10)


@pytest.mark.parametrize(("separator", "labelled"), [(" ", True), ("\t", False), (",", True)])
def test_both_give_the_same_bytes_which_read_back(separator, labelled):
    rows = awkward_numbers()
    words = ["", "a\0b", "ü", *(f"w{k}" for k in range(len(rows) - 3))]
    plain = number_lines.format_block(words, rows, separator, labelled).tobytes().splitlines()
    assert plain == formatting.format_block(words, rows, separator, labelled).tobytes().splitlines()
    numbers = [[float(text) for text in line.split(separator.encode())[-10:]] for line in plain]
    assert np.array(numbers, np.float32).tobytes() == rows.tobytes()


@pytest.mark.parametrize(("rows", "loads_numba"), [(10, False), (10_000, True)])
def test_only_a_large_file_needs_the_compiler(rows, loads_numba, tmp_path):
    code = """
import sys, numpy as np, fastcbow
matrix = np.random.default_rng(0).normal(size=(int(sys.argv[2]), 100)).astype(np.float32)
fastcbow.Vectors([f"w{k}" for k in range(len(matrix))], matrix).save(sys.argv[1])
print("numba" in sys.modules, np.array_equal(fastcbow.Vectors.load(sys.argv[1]).vectors, matrix))
"""
    assert run_python(code, tmp_path / "v.txt", rows).split() == [str(loads_numba), "True"]
