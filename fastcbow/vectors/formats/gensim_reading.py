"""Reading what gensim 4's `save` writes: a pickle, with its large arrays in files beside it."""

import dataclasses
import errno
import io
import os
import pickle
import re
import zipfile
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any, BinaryIO

import numpy as np

from fastcbow.system.files import PathLike, is_url, reading, shown
from fastcbow.system.filetypes import refuse_foreign
from fastcbow.system.progress import log
from fastcbow.system.threads import ThreadPool

from .streams import File, name_of, opened
from .unpickling import Foreign, Record, RefusedType, SafeUnpickler

KEYED_VECTORS = "gensim.models.keyedvectors.KeyedVectors"
FASTTEXT_VECTORS = "gensim.models.fasttext.FastTextKeyedVectors"
WORD2VEC = "gensim.models.word2vec.Word2Vec"
DOC2VEC = "gensim.models.doc2vec.Doc2Vec"
FASTTEXT = "gensim.models.fasttext.FastText"

# For each class that a file may name, gensim's class that it is read as.
_CLASSES = {name: name for name in (KEYED_VECTORS, FASTTEXT_VECTORS, WORD2VEC, DOC2VEC, FASTTEXT)} | {
    "fastcbow.gensim.keyedvectors.KeyedVectors": KEYED_VECTORS,
    "fastcbow.gensim.fasttext.FastTextKeyedVectors": FASTTEXT_VECTORS,
    "fastcbow.gensim.word2vec.Word2Vec": WORD2VEC,
}
# gensim shadows its class methods on each model with this function, which only raises an error.
_SHADOW = "gensim.utils.call_on_class_only"
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]|c\w+\n\w+\n")
_GENSIM_3_CLASS = re.compile(r"gensim\..*(?:Vocab|Trainables|(?:Word2Vec|Doc2Vec|Euclidean)KeyedVectors)")
_KEY_TABLES = ("index_to_key", "key_to_index", "raw_vocab")
# What reading a damaged pickle can raise.
_DAMAGE = (pickle.UnpicklingError, EOFError, AttributeError, LookupError, TypeError, ArithmeticError)


@dataclasses.dataclass
class SavedObject:
    """One of gensim's objects as plain data. A model's `wv` and `dv` are again a `SavedObject`."""

    gensim_class: str
    attributes: dict[str, Any]


def side_file(path: PathLike, owners: tuple[str, ...], name: str) -> str:
    """Return the file in which gensim keeps an array, such as "model.wv.vectors.npy" for the owners ("wv",)."""
    extension = "npz" if os.fspath(path).endswith((".gz", ".bz2")) else "npy"
    return ".".join([os.fspath(path), *owners, name, extension])


def read_gensim(file: File, mmap: Any = None, more_classes: Mapping[str, str] | None = None) -> SavedObject:
    """Open a file that gensim 4 saved, without running code from it. Callbacks are left out.

    mmap: a mode of `numpy.load`, such as "r", in which to map the side files.
    more_classes: further full names of classes to accept, each with gensim's class that it is read as.

    Raises ValueError for a damaged file, one from before gensim 4, or one that holds a type that is not on the list.
    """
    path = file if isinstance(file, str | os.PathLike) else name_of(file)
    with opened(file) as stream:
        if hasattr(stream, "peek"):
            _check_is_pickle(stream.peek(1024), shown(path))
        saved = _Reader(stream, path, mmap, _CLASSES | dict(more_classes or {})).read()
        if stream is not file:
            stream.read(1)  # only at its end does a compressed file compare its checksum
    return saved


def _check_is_pickle(head: bytes, name: str) -> None:
    if not _PICKLE_START.match(head):
        refuse_foreign(head, name)
        raise ValueError(
            f"{name} was not written by gensim's save; if it holds vectors, open it with "
            "KeyedVectors.load_word2vec_format or fastcbow.Vectors.load"
        )


class _Reader:
    """Turns the records of one pickle into `SavedObject`s."""

    def __init__(self, stream: BinaryIO, path: PathLike, mmap: Any, classes: Mapping[str, str]) -> None:
        self._unpickler = SafeUnpickler(stream, classes)
        self._path = path
        self._name = shown(path)
        self._mmap = mmap
        self._classes = classes
        self._has_dropped_code = False
        self._read_ahead: dict[str, Future[np.ndarray]] = {}

    def read(self) -> SavedObject:
        with ThreadPool(1) as pool:
            # Reading the vectors takes about as long as unpickling their keys, so the two overlap.
            for owners in (), ("wv",):
                file = side_file(self._path, owners, "vectors")
                if not self._mmap and os.path.isfile(file):  # noqa: PTH113 (it may be a URL)
                    self._read_ahead[file] = pool.submit(_read_array, file, None)
            return self._read_pickle()

    def _read_pickle(self) -> SavedObject:
        try:
            record = self._unpickler.load()
            if not isinstance(record, Record):
                raise RefusedType(
                    self._foreign_names()[0] if self._foreign_names() else type(record).__name__
                )
            saved = self._saved_object(record, owners=())
        except RefusedType as error:
            raise self._refusal(str(error)) from None
        except (*_DAMAGE, UnicodeError, RecursionError) as error:
            if self._foreign_names() and not isinstance(error, pickle.UnpicklingError | EOFError):
                raise self._refusal(self._foreign_names()[0]) from None
            raise ValueError(
                f"{self._name} is cut off or damaged ({error}); fetch or save it again"
            ) from error
        if self._foreign_names() and not self._has_dropped_code:
            raise self._refusal(self._foreign_names()[0])
        return saved

    def _foreign_names(self) -> list[str]:
        return [name for name in self._unpickler.foreign_names if name != _SHADOW]

    def _refusal(self, type_name: str) -> ValueError:
        if any(map(_GENSIM_3_CLASS.fullmatch, self._foreign_names())):
            return self._too_old()
        return RefusedType(
            f"{self._name} holds an object of the type {type_name}, which is not read: fastcbow runs no code from "
            "a file, and builds only gensim's word vectors, their models and plain data. If you trust the file, "
            "open it in gensim, and save it again without that object"
        )

    def _too_old(self) -> ValueError:
        return ValueError(
            f"{self._name} was saved by gensim 3 or older; open it in gensim 4 and save it again, "
            "or write its vectors with save_word2vec_format"
        )

    def _saved_object(self, record: Record, owners: tuple[str, ...]) -> SavedObject:
        loaded = self._without_code(record.attributes)
        if "wv" not in loaded and "key_to_index" not in loaded:
            raise self._too_old()
        if loaded.pop("__scipys", None):
            raise RefusedType("scipy.sparse")
        loaded.pop("__recursive_saveloads", None)
        attributes: dict[str, Any] = dict.fromkeys(loaded.pop("__ignoreds", ()))
        in_side_files = loaded.pop("__numpys", ())
        for name, value in loaded.items():
            if isinstance(value, Record):
                attributes[name] = self._saved_object(value, (*owners, name))
            elif name in _KEY_TABLES and isinstance(value, list | dict) and not self._foreign_names():
                attributes[name] = value  # long, and with nothing to build
            else:
                attributes[name] = self._unpickler.build(value)
        for name in in_side_files:
            attributes[name] = self._side_array(owners, name)
        if "key_to_index" in attributes:
            self._check_rows(attributes)
        return SavedObject(self._classes[record.type_name], attributes)

    def _without_code(self, attributes: dict[str, Any]) -> dict[str, Any]:
        """Return the attributes without the callbacks and functions, which a model works without."""
        kept = {}
        for name, value in attributes.items():
            function = value.type_name if isinstance(value, type) and issubclass(value, Foreign) else None
            if name == "callbacks":
                self._has_dropped_code |= bool(value)
            elif name == "hashfxn" and function:
                log.warning("%s names %s as its hashfxn, which is not loaded.", self._name, function)
                self._has_dropped_code = True
                kept[name] = hash
            elif function != _SHADOW:
                kept[name] = value
        return kept

    def _side_array(self, owners: tuple[str, ...], name: str) -> np.ndarray:
        if not all(part.isidentifier() for part in (*owners, name)):  # it could lead to any other file
            raise pickle.UnpicklingError(f"it names the side file {name!r}")
        file = side_file(self._path, owners, name)
        if self._mmap and (file.endswith(".npz") or is_url(file)):
            raise OSError(
                errno.EINVAL, f"{shown(file)} is compressed or remote, so it cannot be mapped; pass mmap=None"
            )
        try:
            if file in self._read_ahead:
                return self._read_ahead[file].result()
            return _read_array(file, self._mmap)
        except FileNotFoundError:
            raise FileNotFoundError(
                errno.ENOENT,
                f"{self._name} keeps an array in {shown(file)}, which is missing; copy or rename the two together",
            ) from None
        except (ValueError, EOFError, KeyError, zipfile.BadZipFile) as error:
            raise ValueError(f"{shown(file)} is cut off, or is no array of numbers ({error})") from error

    def _check_rows(self, attributes: dict[str, Any]) -> None:
        """Refuse keys and vectors that do not belong together."""
        matrix = attributes.get("vectors_vocab", attributes.get("vectors"))
        expected = len(attributes["index_to_key"]), attributes["vector_size"]
        if matrix is not None and len(matrix) and matrix.shape != expected:
            raise ValueError(
                f"{self._name} has {expected[0]:,} keys for vectors of size {expected[1]}, but a matrix of the "
                f"shape {matrix.shape}; its side files may be those of another model"
            )


def _read_array(file: str, mmap: Any) -> np.ndarray:
    source: Any = os.path.expanduser(file)  # noqa: PTH111 (it may be a URL)
    if is_url(file):
        with reading(file) as stream:
            source = io.BytesIO(stream.read())
    loaded = np.load(source, mmap_mode=mmap, allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return loaded
    with loaded as archive:
        return archive["val"]
