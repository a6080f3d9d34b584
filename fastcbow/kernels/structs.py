"""Objects that Python fills once and kernels read, with their methods compiled.

A kernel gets only the address of a struct, and sees its arrays as bare pointers. That compiles several times as fast
as tuples of arrays, which Numba takes apart at every call.
"""

import dataclasses
import functools
import hashlib
import inspect
import typing
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from .cache import source_hash
from .compiling import inline
from .emitting.emitter import Emitter
from .emitting.values import I64


class Constant(int):
    """An integer field that is known while the kernel compiles. Each value compiles a kernel of its own."""


@typing.dataclass_transform(kw_only_default=True)
class Struct:
    """The base of dataclasses that kernels can use. Changing a field afterwards does not reach them.

    A field holds an int, a float, a NumPy number, a contiguous array, a `Matrix`, a struct, or a list of structs.
    Kernels call the methods, and which class's method runs is decided when they compile.
    """

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, kw_only=True, eq=False, repr=False)

    def __post_init__(self) -> None:
        names = [field.name for field in dataclasses.fields(self)]  # type: ignore[arg-type]
        self._lists: list[np.ndarray] = []
        self._memory = np.zeros(len(names), np.uint64)
        kinds = {}
        for place, name in enumerate(names):
            kinds[name], stored = self._stored(getattr(self, name))
            self._memory[place : place + 1].view(stored.dtype)[0] = stored
        self.address = self._memory.ctypes.data
        self.kernel_type = _struct_type(type(self), tuple(kinds.items()))

    def _stored(self, value: Any) -> tuple[Any, Any]:
        """Return a field's Numba type, and the number or address that stands for it in memory."""
        if isinstance(value, Constant):
            return types.IntegerLiteral(int(value)), np.int64(value)
        if hasattr(value, "kernel_type"):
            return value.kernel_type, np.uint64(value.address)
        if isinstance(value, list):
            self._lists.append(np.array([member.address for member in value], np.uint64))
            return types.CPointer(value[0].kernel_type), np.uint64(self._lists[-1].ctypes.data)
        if isinstance(value, np.ndarray):
            if not value.flags.c_contiguous:
                raise ValueError("an array for a kernel must be contiguous")
            return types.CPointer(from_dtype(value.dtype)), np.uint64(value.ctypes.data)
        number = np.int64(value) if isinstance(value, int) else np.asarray(value)[()]
        return from_dtype(number.dtype), number


class StructType(types.Type):
    """Numba's type for the structs of one class whose fields have the same types."""

    def __init__(self, python_class: type, fields: tuple[tuple[str, Any], ...]) -> None:
        self.python_class = python_class
        self.fields = dict(fields)
        # A digest keeps the names of nested types short. With the source in it, changed methods miss the cache.
        facts = (python_class, source_hash(python_class.__module__), fields)
        digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:12]
        super().__init__(f"{python_class.__name__}_{digest}")

    def load(self, emit: Emitter, struct: ir.Value, name: str) -> ir.Value:
        """Write the instructions that read a field."""
        kind = self.fields[name]
        place = emit.builder.gep(struct, [I64(list(self.fields).index(name))], inbounds=True)
        if hasattr(kind, "load_from"):
            return kind.load_from(emit, load_invariant(emit, place, I64.as_pointer()))
        return load_invariant(emit, place, emit.context.get_value_type(kind))

    def stand_in(self, emit: Emitter, struct: ir.Value) -> "_StandIn":
        return _StandIn(emit, self, struct)


_struct_type: Callable[..., StructType] = functools.cache(StructType)


class _StandIn:
    """A struct as an emitter sees it. A `Constant` field is a Python int."""

    def __init__(self, emit: Emitter, kind: StructType, struct: ir.Value) -> None:
        self._emit = emit
        self._kind = kind
        self._struct = struct

    def __getattr__(self, name: str) -> Any:
        kind = self._kind.fields[name]
        if isinstance(kind, types.IntegerLiteral):
            return kind.literal_value
        return self._emit.stand_in(kind, self._kind.load(self._emit, self._struct, name))


def load_invariant(emit: Emitter, place: ir.Value, kind: ir.Type) -> ir.Value:
    """Load what no kernel changes, so that LLVM need not load it again after each store."""
    value = emit.builder.load(emit.builder.bitcast(place, kind.as_pointer()))
    value.set_metadata("invariant.load", emit.builder.module.add_metadata([]))
    return value


def unbox_address(holder: ir.Value, unboxer: Any) -> ir.Value:
    """Write the instructions that read a Python object's `address`."""
    number = unboxer.pyapi.object_getattr_string(holder, "address")
    address = unboxer.pyapi.long_as_voidptr(number)
    unboxer.pyapi.decref(number)
    return unboxer.builder.bitcast(address, I64.as_pointer())


# The rest teaches Numba the type, through its API for extensions.


@functools.cache
def _method_template(function: Callable[..., Any]) -> type:
    """Return what types a call of this method, as Numba's `jitclass` does."""
    dispatcher = inline(function)

    class Method(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            compiled = types.Dispatcher(dispatcher)
            return compiled.get_call_type(self.context, (self.this, *arguments), keywords).as_method()

    @lower_builtin(function, StructType, types.VarArg(types.Any))
    def call(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        implementation = context.get_function(types.Dispatcher(dispatcher), signature)
        context.add_linking_libs(getattr(implementation, "libs", ()))
        return implementation(builder, arguments)

    return Method


@register_model(StructType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: StructType) -> None:
        super().__init__(manager, kind, I64.as_pointer())


@typeof_impl.register(Struct)
def _type_of(struct: Struct, _: Any) -> StructType:
    return struct.kernel_type


@unbox(StructType)
def _unbox(_: StructType, struct: ir.Value, unboxer: Any) -> NativeValue:
    return NativeValue(unbox_address(struct, unboxer), is_error=cgutils.false_bit)


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        if name in struct.fields:
            return types.unliteral(struct.fields[name])
        method = getattr(struct.python_class, name, None)
        return types.BoundFunction(_method_template(method), struct) if inspect.isfunction(method) else None


@lower_getattr_generic(StructType)
def _get_field(
    context: Any, builder: ir.IRBuilder, kind: StructType, struct: ir.Value, name: str
) -> ir.Value:
    return kind.load(Emitter(context, builder), struct, name)
