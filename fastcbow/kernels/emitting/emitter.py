"""The decorator that makes an emitter callable from kernels, and the loops that an emitter can write."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .values import F32, I64, Pointer, Value, as_index


class Variable:
    """A value that changes from one turn of an emitted loop to the next. It ends up in registers."""

    def __init__(self, first: Value) -> None:
        self._builder = first.builder
        self._place = cgutils.alloca_once(first.builder, first.llvm.type)
        self.value = first

    @property
    def value(self) -> Value:
        return Value(self._builder, self._builder.load(self._place))

    @value.setter
    def value(self, new: Value) -> None:
        self._builder.store(new.llvm, self._place)


class Emitter:
    """An emitter's first argument, with which it writes loops and branches."""

    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context = context
        self.builder = builder

    def stand_in(self, kind: Any, llvm: ir.Value) -> Any:
        """Wrap a value of this Numba type. Integers become int64, floats float32, and arrays flat pointers."""
        if hasattr(kind, "stand_in"):
            return kind.stand_in(self, llvm)
        if isinstance(kind, types.Array):
            array = self.context.make_array(kind)(self.context, self.builder, llvm)
            return Pointer(self.builder, array.data, kind.dtype)
        if isinstance(kind, types.CPointer):
            return Pointer(self.builder, llvm, kind.dtype)
        usual = types.float32 if isinstance(kind, types.Float) else types.int64
        return Value(self.builder, self.context.cast(self.builder, llvm, kind, usual))

    def zeros(self, lanes: int) -> Value:
        return Value(self.builder, ir.Constant(ir.VectorType(F32, lanes), None))

    def when(self, condition: Value) -> contextlib.AbstractContextManager[Any]:
        """Write `if condition:` round the block."""
        return self.builder.if_then(condition.llvm)

    @contextlib.contextmanager
    def loop(self, start: Value | int, stop: Value, step: int = 1) -> Iterator[Value]:
        """Write `for index in range(start, stop, step):` round the block. There must be at least one turn."""
        builder = self.builder
        before = builder.block
        body = builder.append_basic_block("loop")
        after = builder.append_basic_block("after")
        builder.branch(body)
        builder.position_at_end(body)
        index = builder.phi(I64)
        index.add_incoming(as_index(start), before)
        yield Value(builder, index)
        following = builder.add(index, I64(step), flags=["nsw"])
        index.add_incoming(following, builder.block)
        again = builder.cbranch(builder.icmp_signed("<", following, stop.llvm), body, after)
        again.set_metadata("llvm.loop", self._no_unrolling())
        builder.position_at_end(after)

    def each(self, count: Value | int) -> Iterator[Any]:
        """Yield the indexes of range(count): one by one if the count is known now, and else as an emitted loop."""
        if isinstance(count, int):
            yield from range(count)
        else:
            with self.loop(0, count) as index:
                yield index

    def _no_unrolling(self) -> ir.MDValue:
        """Return a loop's hints, which must start with themselves. Unrolling would add branches and compile time."""
        module = self.builder.module
        hints = ir.MDValue(module, [], name=str(len(module.metadata)))
        hints.operands = (hints, module.add_metadata(["llvm.loop.unroll.disable"]))
        return hints


def emitted(returns: Any = types.void) -> Callable[[Callable[..., Any]], Any]:
    """Make `emitter(emit, *arguments)` callable from kernels as `emitter(*arguments)`.

    `returns` is the Numba type of its result.
    """

    def decorate(emitter: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
            emit = Emitter(context, builder)
            result = emitter(emit, *map(emit.stand_in, signature.args, values))
            return context.get_dummy_value() if result is None else result.llvm

        def resolve(_: Any, *arguments: Any) -> Any:
            return returns(*map(types.unliteral, arguments)), generate

        resolve.__name__ = emitter.__name__
        resolve.__doc__ = emitter.__doc__
        resolve.__signature__ = inspect.signature(emitter)  # type: ignore[attr-defined]
        return intrinsic(resolve)

    return decorate
