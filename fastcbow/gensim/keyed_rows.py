"""The storage of gensim's `KeyedVectors`: keys, their vectors and their other attributes, which can all grow."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fastcbow.vectors.geometry import divisors, lengths

# What programs for gensim 3 ask for, and what replaced it.
_REMOVED_IN_GENSIM_4 = {
    "vocab": "key_to_index, index_to_key, get_vecattr() and set_vecattr()",
    "index2word": "index_to_key",
    "index2entity": "index_to_key",
    "vectors_norm": "get_normed_vectors()",
}


def _removed(name: str) -> property:
    """Make a property that names the replacement of an attribute of gensim 3."""

    def refuse(*_: object) -> None:
        raise AttributeError(f"{name} was removed in gensim 4; use {_REMOVED_IN_GENSIM_4[name]}")

    return property(refuse, refuse)


def _resized(array: np.ndarray, rows: int) -> np.ndarray:
    """Return the array cut, or padded with zeros, to this many rows."""
    if len(array) == rows:
        return array
    resized = np.zeros((rows, *array.shape[1:]), array.dtype)
    resized[: len(array)] = array[:rows]
    return resized


class KeyedRows:
    """Keys of any hashable type, each with a vector. `KeyedVectors` adds the queries and the files."""

    vocab = _removed("vocab")
    index2word = _removed("index2word")
    index2entity = _removed("index2entity")
    vectors_norm = _removed("vectors_norm")

    vectors_lockf: np.ndarray  # set by `Word2Vec`: a factor for each row's updates, or one for all

    def __init__(
        self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32, mapfile_path: str | None = None
    ) -> None:
        self.vector_size = vector_size
        self.index_to_key: list[Any] = [None] * count
        self.next_index = 0  # where `add_vector` looks for a free row
        self.key_to_index: dict[Any, int] = {}
        self.vectors: np.ndarray = np.zeros((count, vector_size), dtype)
        self.norms: np.ndarray | None = None
        self.expandos: dict[str, np.ndarray] = {}
        self.mapfile_path = mapfile_path

    def __str__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __contains__(self, key: Hashable) -> bool:
        return self.has_index_for(key)

    def __getitem__(self, key_or_keys: Any) -> np.ndarray:
        """Return a key's vector, or a matrix with a row for each of several keys."""
        if type(key_or_keys) is str or self._is_one_key(key_or_keys):
            return self.get_vector(key_or_keys)
        return np.vstack([self.get_vector(key) for key in key_or_keys])

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        """Add or replace the vector of a key, or those of a list of keys."""
        self.add_vectors(keys if isinstance(keys, list) else [keys], weights, replace=True)

    def _is_one_key(self, given: object) -> bool:
        """Tell one key from a collection of keys. A tuple is one key only if it is a known one."""
        if isinstance(given, (str, bytes)) or not isinstance(given, Iterable):
            return True
        try:
            return given in self.key_to_index
        except TypeError:  # it cannot be hashed
            return False

    def get_index(self, key: Hashable, default: int | None = None) -> int:
        """Return the row of a key. An integer that is not itself a key is taken as a row number.

        An unknown key gives `default`, or raises KeyError if that is None.
        """
        row = self.key_to_index.get(key)
        if row is not None:
            return row
        if isinstance(key, int | np.integer) and 0 <= key < len(self.index_to_key):
            return int(key)
        if default is None:
            raise KeyError(f"Key '{key}' not present")
        return default

    def has_index_for(self, key: Hashable) -> bool:
        """Return whether the key has a row of its own."""
        return self.get_index(key, -1) >= 0

    def get_vector(self, key: Hashable, norm: bool = False) -> np.ndarray:
        """Return the read-only vector of a key, scaled to length 1 if `norm`. An unknown key raises KeyError."""
        row = self.get_index(key)
        vector = self.vectors[row]
        if norm:
            vector = vector / (self._filled_norms()[row] or 1)
        vector.setflags(write=False)
        return vector

    def word_vec(self, key: Hashable, norm: bool = False) -> np.ndarray:
        """The older name of `get_vector`."""
        return self.get_vector(key, norm)

    def add_vector(self, key: Hashable, vector: ArrayLike) -> int:
        """Add one vector, and return its row.

        This takes the next row that `count=` has reserved. Without one it copies the matrix, so for many
        vectors call `add_vectors`.
        """
        row = self.next_index
        if key not in self.key_to_index and row < len(self) and self.index_to_key[row] is None:
            self.vectors[row] = vector
            self.index_to_key[row] = key
            self.key_to_index[key] = row
            self.norms = None
        else:
            self.add_vectors([key], [vector])
            row = self.key_to_index[key]
        self.next_index = max(self.next_index, row + 1)
        return row

    def add_vectors(
        self, keys: Any, weights: Any, extras: Mapping[str, ArrayLike] | None = None, replace: bool = False
    ) -> None:
        """Append keys with their vectors.

        keys: one key, or a list of keys.
        weights: a vector for each key.
        extras: for each attribute of `set_vecattr` that is to be set, a value for each key.
        replace: overwrite the vectors of known keys. By default they are kept.

        Raises ValueError if the shape of `weights` does not fit.
        """
        keys = [keys] if self._is_one_key(keys) else list(keys)
        if not keys:
            return
        matrix = np.atleast_2d(np.asarray(weights, self.vectors.dtype))
        if matrix.shape != (len(keys), self.vector_size):
            raise ValueError(
                f"{len(keys):,} key(s) need a vector of size {self.vector_size} each, "
                f"not an array of shape {matrix.shape}"
            )
        sources: dict[int, int] = {}  # for each row that changes, its place in `keys`
        for place, key in enumerate(keys):
            is_new = key not in self.key_to_index
            if is_new:
                self.key_to_index[key] = len(self.index_to_key)
                self.index_to_key.append(key)
            if is_new or replace:
                sources[self.key_to_index[key]] = place
        rows = list(sources)
        places = slice(None) if list(sources.values()) == list(range(len(keys))) else list(sources.values())
        self.vectors = _resized(self.vectors, len(self))
        self.vectors[rows] = matrix[places]
        self.norms = None
        self.allocate_vecattrs()
        for name, values in (extras or {}).items():
            column = np.asarray(values)
            self.allocate_vecattrs([name], [object if column.dtype.kind == "U" else column.dtype])
            self.expandos[name][rows] = column[places]

    def resize_vectors(self, seed: int = 0) -> None:
        """Give `vectors` and the attributes a row for each key of `index_to_key`.

        New vectors get the small random values that gensim gives them for this `seed`.
        """
        shape = len(self), self.vector_size
        if self.vectors.shape != shape:
            resized = np.random.default_rng(seed).random(shape, np.float32)
            resized *= 2
            resized -= 1
            resized /= self.vector_size
            rows, columns = np.minimum(shape, self.vectors.shape)
            resized[:rows, :columns] = self.vectors[:rows, :columns]
            self.vectors = resized
        self.allocate_vecattrs()
        self.norms = None

    def allocate_vecattrs(
        self, attrs: Sequence[str] | None = None, types: Sequence[Any] | None = None
    ) -> None:
        """Make sure that attributes exist in `expandos`, with a value for each key. New values are 0.

        attrs: their names. By default, all that exist.
        types: the type of each. An attribute that exists keeps its type.
        """
        if attrs is None:
            attrs = list(self.expandos)
            types = [values.dtype for values in self.expandos.values()]
        for name, kind in zip(attrs, types or (), strict=True):
            if name in self.expandos:
                self.expandos[name] = _resized(self.expandos[name], len(self))
            else:
                # NumPy would cut strings to a fixed length.
                is_text = isinstance(kind, type) and issubclass(kind, str | bytes)
                self.expandos[name] = np.zeros(len(self), object if is_text else kind)

    def set_vecattr(self, key: Hashable, attr: str, val: Any) -> None:
        """Set an attribute of a key, such as its "count". The first value decides the attribute's type."""
        row = self.get_index(key)
        if len(self.expandos.get(attr, ())) != len(self):
            self.allocate_vecattrs([attr], [type(val)])
        self.expandos[attr][row] = val

    def get_vecattr(self, key: Hashable, attr: str) -> Any:
        """Return an attribute of a key, such as its "count". An unknown key or attribute raises KeyError."""
        return self.expandos[attr][self.get_index(key)]

    def sort_by_descending_frequency(self) -> None:
        """Reorder the keys, their vectors and their attributes, so that the highest "count" comes first."""
        if not len(self):
            return
        # Reversing a rising order puts equal counts where gensim has them.
        order = np.argsort(self.expandos["count"], kind="stable")[::-1]
        self.allocate_vecattrs()
        self.index_to_key = [self.index_to_key[row] for row in order.tolist()]
        self.key_to_index = dict(zip(self.index_to_key, range(len(self)), strict=True))
        for name, values in self.expandos.items():
            self.expandos[name] = values[order]
        if len(self.vectors):
            self.vectors = self.vectors[order]
        if len(getattr(self, "vectors_lockf", ())) == len(self):
            self.vectors_lockf = self.vectors_lockf[order]
        self.norms = None

    def fill_norms(self, force: bool = False) -> None:
        """Compute `norms`, the vectors' lengths. After changing `vectors` yourself, pass `force=True`."""
        if force:
            self.norms = None
        self._filled_norms()

    def _filled_norms(self) -> np.ndarray:
        norms = self.norms
        if norms is None or len(norms) != len(self.vectors):
            norms = lengths(self.vectors)
            self.norms = norms
        return norms

    def get_normed_vectors(self) -> np.ndarray:
        """Return a new matrix with all vectors scaled to length 1."""
        return self.vectors / divisors(self._filled_norms())[:, None]

    def unit_normalize_all(self) -> None:
        """Scale all vectors to length 1 in place. A model cannot sensibly be trained further after this."""
        self.vectors /= divisors(lengths(self.vectors))[:, None]
        self.norms = None
        self.fill_norms()

    def init_sims(self, replace: bool = False) -> None:
        """The older name of `fill_norms`, or with `replace=True` of `unit_normalize_all`."""
        if replace:
            self.unit_normalize_all()
        self.fill_norms()
