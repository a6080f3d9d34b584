"""A thin layer over LLVM's IR builder, so that vector intrinsics read as arithmetic."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

F32, I32, I64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_FLAGS = ("contract", "nsz")


class Vector:
    """One SIMD value. Its operators emit instructions; a Python number is spread over the lanes."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value

    def like(self, other: "Vector | float") -> "Vector":
        if isinstance(other, Vector):
            return other
        return Vector(self.builder, ir.Constant(self.value.type, [float(other)] * self.value.type.count))

    def _apply(self, instruction: Callable[..., ir.Value], other: "Vector | float") -> "Vector":
        return Vector(self.builder, instruction(self.value, self.like(other).value, flags=_FLAGS))

    def __add__(self, other: "Vector | float") -> "Vector":
        return self._apply(self.builder.fadd, other)

    def __sub__(self, other: "Vector | float") -> "Vector":
        return self._apply(self.builder.fsub, other)

    def __mul__(self, other: "Vector | float") -> "Vector":
        return self._apply(self.builder.fmul, other)

    def __truediv__(self, other: "Vector | float") -> "Vector":
        return self._apply(self.builder.fdiv, other)

    def __neg__(self) -> "Vector":
        return Vector(self.builder, self.builder.fneg(self.value))

    def root(self) -> "Vector":
        kind = self.value.type
        sqrt = cgutils.get_or_insert_function(
            self.builder.module, ir.FunctionType(kind, [kind]), f"llvm.sqrt.v{kind.count}f32"
        )
        return Vector(self.builder, self.builder.call(sqrt, [self.value]))

    def select(self, comparison: str, other: "Vector | float", yes: "Vector | float",
               no: "Vector | float") -> "Vector":  # fmt: skip
        """`yes` in the lanes where the comparison holds, `no` in the others and where either is NaN."""
        holds = self.builder.fcmp_ordered(comparison, self.value, self.like(other).value)
        return Vector(self.builder, self.builder.select(holds, self.like(yes).value, self.like(no).value))

    def polynomial(self, *coefficients: float) -> "Vector":
        """Horner's rule, highest power first."""
        total = self.like(coefficients[0])
        for coefficient in coefficients[1:]:
            total = total * self + coefficient
        return total

    def reduce(self, combine: Callable[["Vector", "Vector"], "Vector"] = __add__) -> ir.Value:
        """Fold the lanes into one float, half onto half."""
        vector = self
        while (half := vector.value.type.count // 2) > 0:
            vector = combine(vector._lanes(0, half), vector._lanes(half, half))
        return self.builder.extract_element(vector.value, I32(0))

    def _lanes(self, first: int, count: int) -> "Vector":
        picks = ir.Constant(ir.VectorType(I32, count), list(range(first, first + count)))
        return Vector(self.builder, self.builder.shuffle_vector(self.value, self.value, picks))

    def store(self, pointer: ir.Value, align: int = 4) -> None:
        self.builder.store(self.value, self.builder.bitcast(pointer, self.value.type.as_pointer()), align)


class Argument(NamedTuple):
    type: Any
    value: ir.Value


class Emitter:
    """What the body of an intrinsic writes its instructions with."""

    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context, self.builder = context, builder

    def cast(self, number: Argument, to: Any = types.int64) -> ir.Value:
        return self.context.cast(self.builder, number.value, number.type, to)

    def fields(self, members: Argument) -> list[Argument]:
        values = cgutils.unpack_tuple(self.builder, members.value)
        return [Argument(*pair) for pair in zip(members.type, values, strict=True)]

    def element(self, array: Argument, index: Argument | ir.Value) -> ir.Value:
        """The address of an element of a contiguous array, counted as if the array were flat."""
        data = self.context.make_array(array.type)(self.context, self.builder, array.value).data
        return self.builder.gep(data, [self.cast(index) if isinstance(index, Argument) else index])

    def load(self, pointer: ir.Value, lanes: int, align: int = 4) -> Vector:
        pointer = self.builder.bitcast(pointer, ir.VectorType(F32, lanes).as_pointer())
        return Vector(self.builder, self.builder.load(pointer, align=align))

    def spread(self, number: Argument | ir.Value, lanes: int) -> Vector:
        value = self.cast(number, types.float32) if isinstance(number, Argument) else number
        first = self.builder.insert_element(ir.Constant(ir.VectorType(F32, lanes), None), value, I32(0))
        picks = ir.Constant(ir.VectorType(I32, lanes), None)
        return Vector(self.builder, self.builder.shuffle_vector(first, first, picks))

    def call(self, name: str, *values: ir.Value) -> None:
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), values)

    def prefetch(self, pointer: ir.Value) -> None:
        """Into the second-level cache, which can wait for far more lines at once than the first."""
        self.call(
            "llvm.prefetch.p0", self.builder.bitcast(pointer, cgutils.voidptr_t), I32(0), I32(2), I32(1)
        )

    @contextlib.contextmanager
    def loop(self, start: ir.Value, stop: ir.Value) -> Iterator[ir.Value]:
        with cgutils.for_range(self.builder, stop, start=start) as loop:
            yield loop.index


def emitted(returns: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `body(emitter, *arguments)` callable from kernels as `body(*arguments)`.

    `returns` is the result's Numba type, or a function from the first argument's type to it.
    """

    def decorate(body: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
            result = body(Emitter(context, builder), *map(Argument, signature.args, values))
            return context.get_dummy_value() if result is None else result

        def resolve(_: Any, *arguments: Any) -> Any:
            result = returns if isinstance(returns, types.Type) else returns(arguments[0])
            return result(*map(types.unliteral, arguments)), generate

        resolve.__name__, resolve.__doc__ = body.__name__, body.__doc__
        resolve.__signature__ = inspect.signature(body)  # type: ignore[attr-defined]
        return intrinsic(resolve)

    return decorate
