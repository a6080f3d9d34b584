"""Matrices of float32 whose rows start on cache lines, as Python, kernels and emitters see them."""

import contextlib
import functools
import mmap
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import NativeValue, lower_builtin, models, register_model, typeof_impl, unbox

from fastcbow.kernels.emitting.emitter import Emitter, emitted
from fastcbow.kernels.emitting.values import F32, I64, Pointer, Value
from fastcbow.kernels.structs import load_invariant, unbox_address

LINE_FLOATS = 16  # one 64-byte cache line
_HUGE_PAGE = 2 << 20


@functools.cache
def register_floats() -> int:
    """Return the number of floats in one vector register of the CPU that kernels are compiled for."""
    features = config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    if "+avx512f" in features:
        return 16
    return 8 if "+avx" in features else 4


def padded_width(columns: int) -> int:
    """Round a row's length up to whole cache lines, so that no two rows share one."""
    return -(-columns // LINE_FLOATS) * LINE_FLOATS


def aligned_zeros(shape: tuple[int, ...], dtype: type[np.generic]) -> np.ndarray:
    """Return page-aligned zeros, on huge pages if the array is large and the system has them."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    alignment = _HUGE_PAGE if size >= _HUGE_PAGE else mmap.PAGESIZE
    memory = mmap.mmap(-1, size + alignment, access=mmap.ACCESS_COPY)
    if alignment == _HUGE_PAGE and hasattr(mmap, "MADV_HUGEPAGE"):
        with contextlib.suppress(OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
    raw = np.frombuffer(memory, np.uint8)
    start = -raw.ctypes.data % alignment
    return raw[start : start + size].view(dtype).reshape(shape)


class Span(NamedTuple):
    """Neighbouring columns that an emitter works on at once."""

    first: Value
    lanes: int


class Row:
    """A row as an emitter sees it. `row[span]` loads or stores those columns as one vector."""

    def __init__(self, start: Pointer) -> None:
        self.start = start

    def __getitem__(self, span: Span) -> Value:
        return self.start.vector(span.first, span.lanes)

    def __setitem__(self, span: Span, vector: Value) -> None:
        self.start[span.first] = vector

    def prefetch(self, span: Span) -> None:
        """Ask for these columns. Loops do so a part at a time, since the CPU stalls on a burst of requests."""
        for offset in range(0, span.lanes, LINE_FLOATS):
            (self.start + span.first + offset).prefetch(to_write=True)


class Rows(Row):
    """A matrix as an emitter sees it. It also stands for its first row."""

    def __init__(self, start: Pointer, width: Value, columns: Value) -> None:
        super().__init__(start)
        self.width = width  # with the padding, which holds zeros
        self.columns = columns

    def row(self, number: Value | int) -> Row:
        return Row(self.start + self.width * number)

    def listed(self, ids: Pointer, count: Value | int) -> Callable[[Any], Row]:
        """Return a function from k to the row ids[k]. If their count is known now, their addresses are found once."""
        if isinstance(count, int):
            return [self.row(ids[k]) for k in range(count)].__getitem__
        return lambda k: self.row(ids[k])


class MatrixType(types.Type):
    """Numba's type for a matrix of any size: its first row's address, its padded width, and its columns."""

    parts = (F32.as_pointer(), I64, I64)

    def load_from(self, emit: Emitter, address: ir.Value) -> ir.Value:
        """Write the instructions that read the three parts from a `Matrix.address`."""
        matrix = ir.Constant(ir.LiteralStructType(self.parts), None)
        for place, kind in enumerate(self.parts):
            part = load_invariant(emit, emit.builder.gep(address, [I64(place)]), kind)
            matrix = emit.builder.insert_value(matrix, part, place)
        return matrix

    def stand_in(self, emit: Emitter, matrix: ir.Value) -> Rows:
        builder = emit.builder
        start, width, columns = (builder.extract_value(matrix, place) for place in range(len(self.parts)))
        return Rows(Pointer(builder, start), Value(builder, width), Value(builder, columns))


class Matrix:
    """A matrix of zeros, which Python reads and writes as `values`.

    In a kernel, `matrix[k]` is the matrix from row k on. The functions of `rows.py` work on its first row.
    """

    kernel_type = MatrixType("Matrix")

    def __init__(self, rows: int, columns: int) -> None:
        width = padded_width(columns)
        self.values = aligned_zeros((rows, width), np.float32)[:, :columns]
        self._parts = np.array([self.values.ctypes.data, width, columns], np.uint64)
        self.address = self._parts.ctypes.data

    def __getitem__(self, row: int) -> "Matrix":
        raise TypeError("only kernels index a Matrix; use its values")


@emitted(Matrix.kernel_type)
def matrix_at(emit: Emitter, like: Rows, address: Value) -> Value:
    """Return a matrix with the columns of `like`, whose values lie at this address."""
    start = emit.builder.inttoptr(address.llvm, F32.as_pointer())
    return Value(emit.builder, cgutils.pack_struct(emit.builder, [start, like.width.llvm, like.columns.llvm]))


# The rest teaches Numba the type, through its API for extensions.


@register_model(MatrixType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: MatrixType) -> None:
        super().__init__(manager, kind, ir.LiteralStructType(kind.parts))


@typeof_impl.register(Matrix)
def _type_of(matrix: Matrix, _: Any) -> MatrixType:
    return matrix.kernel_type


@unbox(MatrixType)
def _unbox(kind: MatrixType, matrix: ir.Value, unboxer: Any) -> NativeValue:
    emit = Emitter(unboxer.context, unboxer.builder)
    return NativeValue(kind.load_from(emit, unbox_address(matrix, unboxer)))


@infer_global(operator.getitem)
class _Indexing(AbstractTemplate):
    def generic(self, arguments: Any, _: Any) -> Any:
        matrix, row = arguments
        if isinstance(matrix, MatrixType) and isinstance(row, types.Integer):
            return matrix(matrix, types.int64)
        return None


@lower_builtin(operator.getitem, MatrixType, types.Integer)
def _from_row(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    matrix, number = arguments
    rows = signature.args[0].stand_in(Emitter(context, builder), matrix)
    return builder.insert_value(matrix, rows.row(Value(builder, number)).start.llvm, 0)
