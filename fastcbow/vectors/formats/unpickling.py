"""Reading a pickle without running code from it.

A pickle names classes and functions, and has them called. Here no name is ever imported. Each is looked up in a
fixed list, and any other becomes a `Foreign` placeholder that does nothing, for the caller to drop or refuse.
NumPy's objects are built by stand-ins, because NumPy trusts the memory layout that a pickle claims.
"""

import collections
import datetime
import decimal
import functools
import math
import pickle
import re
import uuid
from collections.abc import Callable, Collection
from typing import Any, BinaryIO, ClassVar

import numpy as np

_PLAIN_DTYPE = re.compile(r"[biufcSUO]\d+")
_TWISTER_WORDS = 624  # the length of a Mersenne Twister's state
_SCALARS = frozenset([str, bytes, int, float, bool, type(None)])
# Modules that older protocols, or other versions of Python and NumPy, spell differently.
_MODULE_ALIASES = {
    "__builtin__": "builtins",
    "copy_reg": "copyreg",
    "pathlib._local": "pathlib",
    "numpy._core.multiarray": "numpy.core.multiarray",
    "numpy._core.numeric": "numpy.core.numeric",
}


class RefusedType(pickle.UnpicklingError, ValueError):
    """A file holds an object that is not on the list of types."""


class Foreign:
    """A placeholder for an object of a type that is not on the list. It accepts anything and keeps nothing."""

    type_name: ClassVar[str]

    def __init__(self, *arguments: object, **options: object) -> None:
        pass

    def __call__(self, *arguments: object) -> "Foreign":
        return self

    __setstate__ = __setitem__ = append = extend = add = __call__


class Record:
    """An object of one of the caller's classes, as plain data: the name of its class, and its attributes."""

    type_name: str
    attributes: dict[str, Any]

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        self.attributes = dict(attributes)


class _Dtype:
    """Stands in for `numpy.dtype`. Of the state that a pickle sets, it takes only the byte order."""

    def __init__(self, code: str, *_: object) -> None:
        self._code = code
        self._byte_order: Any = "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._byte_order = state[1]

    def is_plain(self) -> bool:
        return bool(_PLAIN_DTYPE.fullmatch(self._code))

    def build(self) -> np.dtype:
        if not self.is_plain():
            raise RefusedType(f"numpy.dtype({self._code!r})")
        return np.dtype(object if self._code[0] == "O" else self._code).newbyteorder(self._byte_order)


class _Array:
    """Stands in for `numpy.ndarray` until `build` is called."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._state = state

    def build(self, build_item: Callable[[Any], Any] = lambda item: item) -> np.ndarray:
        """`build_item` is applied to the items of an array of objects."""
        _, shape, dtype_stand_in, is_fortran, contents = self._state
        dtype = _Dtype.build(dtype_stand_in)
        if dtype.hasobject:
            return np.fromiter(map(build_item, contents), object).reshape(shape)
        if len(contents) != math.prod(shape) * dtype.itemsize:
            raise pickle.UnpicklingError("an array's size does not fit its shape")
        array = np.empty(0)
        array.__setstate__((1, shape, dtype, is_fortran, contents))  # this does not copy a large array
        return array


class _RandomState:
    """Stands in for `numpy.random.RandomState`, and for the generator inside it."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self._state = state

    def build(self) -> np.random.RandomState:
        twister = self._state["state"]
        if not 0 <= twister["pos"] <= _TWISTER_WORDS:
            raise pickle.UnpicklingError("a random generator's position is outside its state")
        random = np.random.RandomState(0)
        key = _Array.build(twister["key"])
        random.set_state(("MT19937", key, twister["pos"], self._state["has_gauss"], self._state["gauss"]))
        return random


def _array_from_buffer(contents: bytes, dtype: _Dtype, shape: tuple[int, ...], order: str) -> _Array:
    """Build the stand-in for an array of protocol 5."""
    array = _Array()
    array.__setstate__((1, shape, dtype, order == "F", bytes(contents)))
    return array


def _scalar(dtype: _Dtype, contents: bytes) -> Any:
    if not _Dtype.is_plain(dtype):
        return _placeholder("numpy.generic")()
    return np.frombuffer(contents, dtype.build())[0] if contents else dtype.build().type()


def _latin1_bytes(text: str, _encoding: str) -> bytes:
    """Protocol 2 stores bytes as text."""
    return str.encode(text, "latin-1")


def _path_as_text(*parts: str) -> str:
    return "/".join(parts).replace("//", "/")


def _new_object(record_class: type, *_: object) -> object:
    return object.__new__(record_class) if issubclass(record_class, Record | Foreign) else None


def _getattr(owner: object, name: str) -> Any:
    """Allow `object.__new__`, through which fastcbow 0.2 pickled its `Word2Vec`, and nothing else."""
    if owner is object and name == "__new__":
        return functools.partial(_new_object)
    return _placeholder("builtins.getattr")


def _placeholder(name: str) -> type[Foreign]:
    return type("Foreign", (Foreign,), {"type_name": name})


# These are given to the pickle as they are, since it can neither change them nor act through them.
_VALUE_TYPES = {
    f"{value.__module__}.{value.__name__}": value
    for value in (
        *(object, int, float, complex, str, bytes, tuple, list, dict, set, frozenset, hash),
        *(collections.defaultdict, collections.OrderedDict),
        *(datetime.date, datetime.datetime, datetime.timedelta, datetime.timezone),
        *(decimal.Decimal, uuid.UUID),
    )
} | {"builtins.long": int, "builtins.unicode": str}  # as protocol 2 calls them
_BUILDERS: dict[str, Callable[..., Any]] = {
    "builtins.getattr": _getattr,
    "_codecs.encode": _latin1_bytes,
    "collections.Counter": collections.Counter,
    "copyreg._reconstructor": _new_object,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _array_from_buffer,
    "numpy.dtype": _Dtype,
    "numpy.memmap": _Array,
    "numpy.ndarray": _Array,
    "numpy.random._mt19937.MT19937": _RandomState,
    "numpy.random._pickle.__bit_generator_ctor": _RandomState,
    "numpy.random._pickle.__randomstate_ctor": _RandomState,
    "numpy.random.bit_generator.SeedSequence": _RandomState,
    "numpy.random.bit_generator.__pyx_unpickle_SeedSequence": _RandomState,
    "numpy.random.mtrand.RandomState": _RandomState,
    "pathlib.PosixPath": _path_as_text,
    "pathlib.WindowsPath": _path_as_text,
}


def _full_name(module: str, name: str) -> str:
    return f"{_MODULE_ALIASES.get(module, module)}.{name}"


def is_listed(module: str, name: str) -> bool:
    """Return whether a pickle that names this class or function can be read."""
    return _full_name(module, name) in _VALUE_TYPES or _full_name(module, name) in _BUILDERS


class SafeUnpickler(pickle.Unpickler):
    """Reads one pickle. Call `load`, drop what is not needed, and pass the rest through `build`.

    record_types: the full names of the classes whose objects become a `Record`.
    """

    def __init__(self, stream: BinaryIO, record_types: Collection[str]) -> None:
        super().__init__(stream, encoding="latin-1")
        self.foreign_names: list[str] = []
        self._record_types = record_types
        self._built: dict[int, tuple[Any, Any]] = {}  # by id: the object as loaded, and as built

    def find_class(self, module: str, name: str) -> Any:
        full_name = _full_name(module, name)
        if full_name in _VALUE_TYPES:
            return _VALUE_TYPES[full_name]
        if full_name in _BUILDERS:
            return functools.partial(_BUILDERS[full_name])  # a pickle can set attributes on what it is given
        if full_name in self._record_types:
            return type("Record", (Record,), {"type_name": full_name})
        self.foreign_names.append(full_name)
        return _placeholder(full_name)

    def build(self, value: Any) -> Any:
        """Return a loaded value with NumPy's real objects for the stand-ins. A placeholder raises RefusedType."""
        if type(value) in _SCALARS:
            return value
        if id(value) not in self._built:
            self._built[id(value)] = value, value  # in case it holds itself
            self._built[id(value)] = value, self._build_new(value)
        return self._built[id(value)][1]

    def _build_new(self, value: Any) -> Any:
        if isinstance(value, _Array):
            return value.build(self.build)
        if isinstance(value, _Dtype | _RandomState):
            return value.build()
        if issubclass(value if isinstance(value, type) else type(value), Foreign | Record):
            raise RefusedType(value.type_name)
        if isinstance(value, collections.defaultdict):
            self.build(value.default_factory)
        if isinstance(value, dict):
            self.build(list(value))
            for key, item in value.items():
                value[key] = self.build(item)
        elif isinstance(value, list | tuple | set | frozenset) and not _SCALARS.issuperset(map(type, value)):
            return type(value)(map(self.build, value))
        return value
