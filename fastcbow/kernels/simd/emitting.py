"""A thin layer over LLVM's IR builder, so that vector intrinsics read as arithmetic."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Sequence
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

    def like(self, other: "Vector | float | list[float]") -> "Vector":
        if isinstance(other, Vector):
            return other
        numbers = other if isinstance(other, list) else [other] * self.value.type.count
        return Vector(self.builder, ir.Constant(self.value.type, list(map(float, numbers))))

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

    def _function(self, name: str) -> "Vector":
        kind = self.value.type
        name = f"llvm.{name}.v{kind.count}f32"
        function = cgutils.get_or_insert_function(self.builder.module, ir.FunctionType(kind, [kind]), name)
        return Vector(self.builder, self.builder.call(function, [self.value]))

    def __abs__(self) -> "Vector":
        return self._function("fabs")

    def root(self) -> "Vector":
        return self._function("sqrt")

    def log(self) -> "Vector":
        return self._function("log")

    def select(self, comparison: str, other: "Vector | float", yes: "Vector | float",
               no: "Vector | float") -> "Vector":  # fmt: skip
        """`yes` in the lanes where the comparison holds, `no` in the others and where either is NaN."""
        compare = self.builder.fcmp_ordered if self.value.type.element == F32 else self.builder.icmp_unsigned
        holds = compare(comparison, self.value, self.like(other).value)
        return Vector(self.builder, self.builder.select(holds, self.like(yes).value, self.like(no).value))

    def reduce(self, combine: Callable[["Vector", "Vector"], "Vector"] = __add__) -> ir.Value:
        """Fold the lanes into one float, half onto half."""
        vector = self
        while (half := vector.value.type.count // 2) > 0:
            vector = combine(vector.picked(range(half)), vector.picked(range(half, 2 * half)))
        return self.builder.extract_element(vector.value, I32(0))

    def picked(self, lanes: Sequence[int], other: "Vector | None" = None) -> "Vector":
        """These lanes, where those of `other` are numbered after this one's."""
        picks = ir.Constant(ir.VectorType(I32, len(lanes)), list(lanes))
        return Vector(self.builder, self.builder.shuffle_vector(self.value, (other or self).value, picks))

    def store(self, pointer: ir.Value, align: int = 4) -> None:
        self.builder.store(self.value, self.builder.bitcast(pointer, self.value.type.as_pointer()), align)


def sums_of(vectors: list[Vector]) -> Vector:
    """A vector whose first lanes hold the sums of these, 5 to 16, vectors. It has 8 lanes, or 16."""
    lanes = vectors[0].value.type.count

    def folded(first: list[int], second: list[int]) -> list[Vector]:
        pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]], strict=False)
        return [a.picked(first, b) + a.picked(second, b) for a, b in pairs]

    # Two rounds stay inside blocks of four lanes, where shuffles are cheapest.
    for pattern in ((0, lanes, 1, lanes + 1), (0, 1, lanes, lanes + 1)):
        lows = [block + lane for block in range(0, lanes, 4) for lane in pattern]
        vectors = folded(lows, [lane + 2 for lane in lows])
    for _ in range((lanes // 4).bit_length() - 1):
        evens = [lane for lane in range(lanes * min(2, len(vectors))) if lane % 8 < 4]
        vectors, lanes = folded(evens, [lane + 4 for lane in evens]), len(evens)
    while len(vectors) > 1:
        vectors = [a.picked(range(2 * lanes), b) for a, b in zip(vectors[::2], vectors[1::2], strict=True)]
        lanes *= 2
    return vectors[0]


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

    def named(self, members: Argument) -> dict[str, Argument]:
        return dict(zip(members.type.fields, self.fields(members), strict=True))

    def element(self, array: Argument, index: Argument | ir.Value) -> ir.Value:
        """The address of an element behind a pointer, or of a contiguous array as if that were flat."""
        data = array.value
        if isinstance(array.type, types.Array):
            data = self.context.make_array(array.type)(self.context, self.builder, data).data
        return self.builder.gep(data, [self.cast(index) if isinstance(index, Argument) else index])

    def offset(self, pointer: ir.Value, elements: ir.Value) -> ir.Value:
        return self.builder.gep(pointer, [elements], inbounds=True)

    def load(self, pointer: ir.Value, lanes: int, align: int = 4, kind: ir.Type = F32) -> Vector:
        pointer = self.builder.bitcast(pointer, ir.VectorType(kind, lanes).as_pointer())
        return Vector(self.builder, self.builder.load(pointer, align=align))

    def spread(self, number: Argument | ir.Value, lanes: int) -> Vector:
        value = self.cast(number, types.float32) if isinstance(number, Argument) else number
        zeros = ir.Constant(ir.VectorType(value.type, lanes), None)
        first = self.builder.insert_element(zeros, value, I32(0))
        picks = ir.Constant(ir.VectorType(I32, lanes), None)
        return Vector(self.builder, self.builder.shuffle_vector(first, first, picks))

    def spread_element(self, array: Argument, index: ir.Value, lanes: int) -> Vector:
        return self.spread(self.builder.load(self.element(array, index)), lanes)

    def plus(self, index: ir.Value, number: int) -> ir.Value:
        return self.builder.add(index, I64(number), flags=["nsw"])

    def smaller(self, first: ir.Value, second: ir.Value) -> ir.Value:
        return self.builder.select(self.builder.icmp_signed("<", first, second), first, second)

    def larger(self, first: ir.Value, second: ir.Value) -> ir.Value:
        return self.builder.select(self.builder.icmp_signed(">", first, second), first, second)

    def call(self, name: str, *values: ir.Value) -> None:
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), values)

    def prefetch(self, pointer: ir.Value, to_write: bool = False) -> None:
        """A line to write is taken from the other cores at once, so that the store need not wait for them."""
        address = self.builder.bitcast(pointer, cgutils.voidptr_t)
        self.call("llvm.prefetch.p0", address, I32(int(to_write)), I32(3), I32(1))

    def when(
        self, first: ir.Value, comparison: str, second: ir.Value
    ) -> contextlib.AbstractContextManager[Any]:
        return self.builder.if_then(self.builder.icmp_signed(comparison, first, second))

    @contextlib.contextmanager
    def loop(self, start: ir.Value, stop: ir.Value, step: int = 1) -> Iterator[ir.Value]:
        """A loop of at least one turn."""
        builder, before = self.builder, self.builder.block
        body, after = builder.append_basic_block("loop"), builder.append_basic_block("after")
        builder.branch(body)
        builder.position_at_end(body)
        index = builder.phi(I64)
        index.add_incoming(start, before)
        yield index
        following = self.plus(index, step)
        index.add_incoming(following, builder.block)
        again = builder.cbranch(builder.icmp_signed("<", following, stop), body, after)
        # Unrolling would add branches that cannot be predicted. A loop's hints must start with themselves.
        hints = ir.MDValue(builder.module, [], name=str(len(builder.module.metadata)))
        hints.operands = (hints, builder.module.add_metadata(["llvm.loop.unroll.disable"]))
        again.set_metadata("llvm.loop", hints)
        builder.position_at_end(after)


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
