"""A float32 matrix whose row width is part of its Numba type, so that rows can live in registers."""

import contextlib
import functools
import mmap
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

LINE_FLOATS = 16  # one 64-byte cache line
_HUGE_PAGE = 2 << 20


@functools.cache
def vector_registers() -> tuple[int, int]:
    """The floats in one vector register of the CPU compiled for, and how many a row may occupy."""
    features = config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    if "+avx512f" in features:
        return 16, 24
    if "+avx" in features:
        return 8, 13
    # Every 64-bit Arm CPU has NEON's 32 registers, though Apple's name no features.
    return 4, 26 if binding.get_process_triple().startswith(("aarch64", "arm64")) else 13


def padded_width(columns: int) -> int:
    """Rows are padded to whole cache lines, so that no two share one."""
    return -(-columns // LINE_FLOATS) * LINE_FLOATS


def aligned_zeros(shape: tuple[int, ...], dtype: type[np.generic]) -> np.ndarray:
    """Page-aligned zeros, on huge pages if the array is large and the system has them."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    alignment = _HUGE_PAGE if size >= _HUGE_PAGE else mmap.PAGESIZE
    memory = mmap.mmap(-1, size + alignment, access=mmap.ACCESS_COPY)
    if alignment == _HUGE_PAGE and hasattr(mmap, "MADV_HUGEPAGE"):
        with contextlib.suppress(OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
    raw = np.frombuffer(memory, np.uint8)
    start = -raw.ctypes.data % alignment
    return raw[start : start + size].view(dtype).reshape(shape)


class Matrix:
    """Zeros at first. Python sees `values`; kernels see a pointer, and use `rows.py` on it."""

    def __init__(self, rows: int, columns: int) -> None:
        self.values = aligned_zeros((rows, padded_width(columns)), np.float32)[:, :columns]
        self.address = self.values.ctypes.data
        lanes, registers = vector_registers()
        self.type = MatrixType(-(-columns // lanes), lanes, registers)


class MatrixType(types.Type):
    """Rows of `vectors` vectors of `lanes` floats, of which `registers` fit the CPU at once.

    A value is the address of the first row, so one row has the same type as its matrix.
    """

    def __init__(self, vectors: int, lanes: int, registers: int) -> None:
        self.vectors, self.lanes, self.registers = vectors, lanes, registers
        self.width = padded_width(vectors * lanes)
        super().__init__(f"Rows{vectors}x{lanes}r{registers}")


@register_model(MatrixType)
class _MatrixModel(models.PrimitiveModel):
    def __init__(self, manager: Any, matrix: MatrixType) -> None:
        super().__init__(manager, matrix, ir.FloatType().as_pointer())


@typeof_impl.register(Matrix)
def _typeof_matrix(matrix: Matrix, _: Any) -> MatrixType:
    return matrix.type


@unbox(MatrixType)
def _unbox_matrix(_: MatrixType, matrix: Any, unboxer: Any) -> NativeValue:
    address = unboxer.pyapi.object_getattr_string(matrix, "address")
    pointer = unboxer.pyapi.long_as_voidptr(address)
    unboxer.pyapi.decref(address)
    return NativeValue(unboxer.builder.bitcast(pointer, ir.FloatType().as_pointer()))
