"""Writing files that gensim 4's `load` opens, without importing gensim."""

import contextlib
import dataclasses
import io
import os
import pickle
import types
import warnings
from collections.abc import Collection
from typing import Any, BinaryIO

import numpy as np

from fastcbow.system.files import PathLike

from .gensim_reading import SavedObject, side_file
from .streams import File, created
from .unpickling import is_listed

LARGE_ARRAY = 10 * 1024**2  # gensim's default for `sep_limit`, in numbers


@dataclasses.dataclass(frozen=True)
class Layout:
    """What goes where, under the names of the arguments of gensim's `save`."""

    separately: Collection[str] | None = None  # the arrays for side files; None for all large ones
    sep_limit: float = LARGE_ARRAY
    ignore: Collection[str] = frozenset()  # attributes that are left out, and are None after loading
    pickle_protocol: int = 4

    def is_separate(self, name: str, value: object) -> bool:
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            return False
        return value.size >= self.sep_limit if self.separately is None else name in self.separately


class _Pickler(pickle.Pickler):
    """Pickles plain values, and notes the types among them that fastcbow will refuse to read."""

    def __init__(self, file: BinaryIO, protocol: int) -> None:
        super().__init__(file, protocol)
        self.unlisted: list[str] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.random.RandomState):  # NumPy 1 cannot read the form that NumPy 2 gives it
            return np.random.RandomState, (), value.get_state(legacy=False)
        if isinstance(value, np.memmap):
            return np.asarray(value).__reduce__()
        is_named = isinstance(value, type | types.FunctionType)
        if is_named and not is_listed(value.__module__, value.__qualname__):
            self.unlisted.append(f"{value.__module__}.{value.__qualname__}")
        return NotImplemented


class _Writer:
    """Assembles the pickle of a `SavedObject`.

    `pickle` imports each class that it names. So the few opcodes that make gensim's objects are written here, and
    `pickle` writes their attributes in between.
    """

    def __init__(self, saved: SavedObject, layout: Layout) -> None:
        protocol = pickle.HIGHEST_PROTOCOL if layout.pickle_protocol < 0 else max(layout.pickle_protocol, 2)
        self.buffer = io.BytesIO()
        self.buffer.write(pickle.PROTO + bytes([protocol]))
        self.pickler = _Pickler(self.buffer, protocol)
        # For each side file: the attributes that lead to its owner, its own name, and the array.
        self.side_arrays: list[tuple[tuple[str, ...], str, np.ndarray]] = []
        self._add_object(saved, layout, owners=())
        self.buffer.write(pickle.STOP)

    def _add_object(self, saved: SavedObject, layout: Layout, owners: tuple[str, ...]) -> None:
        kept = {name: value for name, value in saved.attributes.items() if name not in layout.ignore}
        nested = {name: value for name, value in kept.items() if isinstance(value, SavedObject)}
        separate = {name: value for name, value in kept.items() if layout.is_separate(name, value)}
        inline = {name: value for name, value in kept.items() if name not in nested | separate}
        inline["__numpys"] = list(separate)
        inline["__scipys"] = []
        inline["__ignoreds"] = [name for name in saved.attributes if name in layout.ignore]
        inline["__recursive_saveloads"] = list(nested)
        self.side_arrays += [(owners, name, array) for name, array in separate.items()]

        module, _, class_name = saved.gensim_class.rpartition(".")
        self.buffer.write(pickle.GLOBAL + f"{module}\n{class_name}\n".encode())
        self.buffer.write(pickle.EMPTY_TUPLE + pickle.NEWOBJ)
        self._add_value(inline)
        for name, value in nested.items():
            self._add_value(name)
            self._add_object(value, dataclasses.replace(layout, separately=None), (*owners, name))
            self.buffer.write(pickle.SETITEM)
        self.buffer.write(pickle.BUILD)

    def _add_value(self, value: object) -> None:
        self.pickler.dump(value)
        # That ended in STOP, whose byte counts towards the length of a frame. These two cancel out in its place.
        self.buffer.seek(-len(pickle.STOP), io.SEEK_END)
        self.buffer.write(pickle.NONE + pickle.POP)


def write_gensim(destination: File, saved: SavedObject, layout: Layout) -> None:
    """Write an object as gensim's `save` does. No file is replaced until all have been written.

    destination: a path or URL, or an open binary file, which then holds all arrays too.
    """
    if isinstance(destination, str | os.PathLike):
        writer = _Writer(saved, layout)
        _write_files(destination, writer)
    else:
        writer = _Writer(saved, dataclasses.replace(layout, separately=None, sep_limit=np.inf))
        destination.write(writer.buffer.getbuffer())
    if writer.pickler.unlisted:
        warnings.warn(
            f"the saved file holds {writer.pickler.unlisted[0]}, so only gensim will open it, since fastcbow runs "
            "no code from a file; to keep such keys or attributes, use pickle.dump, or make them strings",
            stacklevel=3,
        )


def _write_files(path: PathLike, writer: _Writer) -> None:
    with contextlib.ExitStack() as files:
        main_file = files.enter_context(created(path))
        main_file.write(writer.buffer.getbuffer())
        main_file.flush()  # a full disk must show before any file is replaced
        for owners, name, array in writer.side_arrays:
            file = side_file(path, owners, name)
            stream = files.enter_context(created(file))
            if file.endswith(".npz"):
                np.savez_compressed(stream, val=array)
            else:
                np.save(stream, array)
            stream.flush()
