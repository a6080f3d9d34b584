"""Stand-ins for numbers, vectors and pointers, whose operators write LLVM instructions."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils

F32 = ir.FloatType()
I32 = ir.IntType(32)
I64 = ir.IntType(64)

Operand: TypeAlias = "Value | float"
_MAY_FUSE = ("contract", "nsz")


class Value:
    """An int64, a float32, a truth value, or a vector of such. Beside a vector, a number fills all lanes."""

    def __init__(self, builder: ir.IRBuilder, llvm: ir.Value) -> None:
        self.builder = builder
        self.llvm = llvm

    @property
    def lanes(self) -> int:
        """The length of a vector, or 0 for a number."""
        return getattr(self.llvm.type, "count", 0)

    @property
    def _is_float(self) -> bool:
        return getattr(self.llvm.type, "element", self.llvm.type) == F32

    def _new(self, llvm: ir.Value) -> "Value":
        return Value(self.builder, llvm)

    def like(self, other: "Operand | list[float]") -> "Value":
        """Return a number, or a list with one for each lane, as a value of this one's type."""
        if isinstance(other, Value):
            return other.spread(self.lanes) if self.lanes and not other.lanes else other
        number = float if self._is_float else int
        if isinstance(other, list):
            return self._new(ir.Constant(self.llvm.type, [number(each) for each in other]))
        if self.lanes:
            return self.like([other] * self.lanes)
        return self._new(ir.Constant(self.llvm.type, number(other)))

    def spread(self, lanes: int) -> "Value":
        """Return a vector with this number in every lane."""
        empty = ir.Constant(ir.VectorType(self.llvm.type, lanes), None)
        first = self.builder.insert_element(empty, self.llvm, I32(0))
        picks = ir.Constant(ir.VectorType(I32, lanes), None)
        return self._new(self.builder.shuffle_vector(first, first, picks))

    def _matched(self, other: Operand) -> tuple[ir.Value, ir.Value]:
        second = self.like(other)
        return second.like(self).llvm, second.llvm

    def _arithmetic(self, instruction: str, other: Operand) -> "Value":
        first, second = self._matched(other)
        if self._is_float:
            return self._new(getattr(self.builder, f"f{instruction}")(first, second, flags=_MAY_FUSE))
        return self._new(getattr(self.builder, instruction)(first, second))

    def __add__(self, other: Operand) -> "Value":
        return self._arithmetic("add", other)

    def __sub__(self, other: Operand) -> "Value":
        return self._arithmetic("sub", other)

    def __mul__(self, other: Operand) -> "Value":
        return self._arithmetic("mul", other)

    def __truediv__(self, other: Operand) -> "Value":
        return self._arithmetic("div", other)

    def __and__(self, other: Operand) -> "Value":
        return self._arithmetic("and_", other)

    def __lshift__(self, other: Operand) -> "Value":
        return self._arithmetic("shl", other)

    def __rshift__(self, other: Operand) -> "Value":
        return self._arithmetic("lshr", other)

    def __neg__(self) -> "Value":
        return self.like(0) - self

    def _compare(self, comparison: str, other: Operand) -> "Value":
        """Compare lane by lane. Nothing holds of NaN."""
        compare = self.builder.fcmp_ordered if self._is_float else self.builder.icmp_signed
        return self._new(compare(comparison, *self._matched(other)))

    def __lt__(self, other: Operand) -> "Value":
        return self._compare("<", other)

    def __gt__(self, other: Operand) -> "Value":
        return self._compare(">", other)

    def __ge__(self, other: Operand) -> "Value":
        return self._compare(">=", other)

    def equals(self, other: Operand) -> "Value":
        return self._compare("==", other)

    def is_below(self, limit: "Value") -> "Value":
        """Return whether 0 <= self < limit, by one comparison."""
        return self._new(self.builder.icmp_unsigned("<", *self._matched(limit)))

    def _function(self, name: str) -> "Value":
        kind = self.llvm.type
        suffix = f"v{self.lanes}f32" if self.lanes else "f32"
        signature = ir.FunctionType(kind, [kind])
        function = cgutils.get_or_insert_function(self.builder.module, signature, f"llvm.{name}.{suffix}")
        return self._new(self.builder.call(function, [self.llvm]))

    def __abs__(self) -> "Value":
        return self._function("fabs")

    def sqrt(self) -> "Value":
        return self._function("sqrt")

    def to_float(self) -> "Value":
        return self._new(
            self.builder.sitofp(self.llvm, ir.VectorType(F32, self.lanes) if self.lanes else F32)
        )

    def to_int32(self) -> "Value":
        """Narrow an integer, for use beside a vector of 32-bit ones."""
        return self._new(self.builder.trunc(self.llvm, I32))

    def view(self, element: ir.Type) -> "Value":
        """Return a vector's bits as lanes of another type of the same size."""
        return self._new(self.builder.bitcast(self.llvm, ir.VectorType(element, self.lanes)))

    def pick(self, lanes: Sequence[int], other: "Value | None" = None) -> "Value":
        """Return these lanes, where those of `other` are numbered after this vector's."""
        picks = ir.Constant(ir.VectorType(I32, len(lanes)), list(lanes))
        return self._new(self.builder.shuffle_vector(self.llvm, (other or self).llvm, picks))

    def fold(self, lanes: int, combine: Callable[["Value", "Value"], "Value"] = operator.add) -> "Value":
        """Combine the two halves of a vector, again and again, until so many lanes are left."""
        vector = self
        while vector.lanes > lanes:
            half = vector.lanes // 2
            vector = combine(vector.pick(range(half)), vector.pick(range(half, 2 * half)))
        return vector

    def reduce(self, combine: Callable[["Value", "Value"], "Value"] = operator.add) -> "Value":
        """Combine all lanes into one number."""
        return self._new(self.builder.extract_element(self.fold(1, combine).llvm, I32(0)))


def where(condition: Value, yes: Operand, no: Operand) -> Value:
    """Choose without a branch, like `np.where`. At least one of the two choices must be a `Value`."""
    model = yes if isinstance(yes, Value) else no
    assert isinstance(model, Value)
    chosen = condition.builder.select(condition.llvm, model.like(yes).llvm, model.like(no).llvm)
    chosen.set_metadata("unpredictable", condition.builder.module.add_metadata([]))  # or LLVM may branch
    return Value(condition.builder, chosen)


def as_index(index: Value | int) -> ir.Value:
    return index.llvm if isinstance(index, Value) else I64(index)


class Pointer:
    """The elements of an array. `pointer[k]` loads or stores one, and `pointer + k` starts k later."""

    def __init__(self, builder: ir.IRBuilder, llvm: ir.Value, dtype: Any = types.float32) -> None:
        self.builder = builder
        self.llvm = llvm
        self._dtype = dtype

    def __add__(self, elements: Value | int) -> "Pointer":
        address = self.builder.gep(self.llvm, [as_index(elements)], inbounds=True)
        return Pointer(self.builder, address, self._dtype)

    def __getitem__(self, index: Value | int) -> Value:
        element = self.builder.load((self + index).llvm)
        if isinstance(self._dtype, types.Integer):
            widen = self.builder.sext if self._dtype.signed else self.builder.zext
            element = widen(element, I64)
        return Value(self.builder, element)

    def __setitem__(self, index: Value | int, value: Value) -> None:
        """Store a number, or all lanes of a vector from this index on."""
        address = self.builder.bitcast((self + index).llvm, value.llvm.type.as_pointer())
        self.builder.store(value.llvm, address, align=self._dtype.bitwidth // 8)

    def unless(self, condition: Value, other: "Pointer") -> "Pointer":
        """Return the other pointer if the condition holds, and else this one."""
        return Pointer(self.builder, self.builder.select(condition.llvm, other.llvm, self.llvm), self._dtype)

    def vector(self, index: Value | int, lanes: int) -> Value:
        """Load so many elements from this index on."""
        element = F32 if self._dtype == types.float32 else ir.IntType(self._dtype.bitwidth)
        address = self.builder.bitcast((self + index).llvm, ir.VectorType(element, lanes).as_pointer())
        return Value(self.builder, self.builder.load(address, align=self._dtype.bitwidth // 8))

    def prefetch(self, to_write: bool = False) -> None:
        """Ask for this cache line. One to write is taken from other cores at once, so the store need not wait."""
        arguments = [self.builder.bitcast(self.llvm, cgutils.voidptr_t), I32(int(to_write)), I32(3), I32(1)]
        call(self.builder, "llvm.prefetch.p0", *arguments)


def call(builder: ir.IRBuilder, name: str, *arguments: ir.Value) -> None:
    """Call a function of LLVM or of the C library that returns nothing."""
    signature = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)
