"""gensim's `KeyedVectors`, with its files. The classes that it is built from have the other methods."""

import contextlib
import importlib
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
from numpy.typing import DTypeLike

from fastcbow.system.files import is_url
from fastcbow.vectors import Vectors
from fastcbow.vectors.formats.gensim_reading import KEYED_VECTORS
from fastcbow.vectors.formats.rows import Contents, ReadOptions
from fastcbow.vectors.formats.streams import File, created, name_of, opened
from fastcbow.vectors.formats.word2vec_writing import check_words, write_binary_rows, write_text_rows
from fastcbow.vectors.loading import read_vectors

from .keyed_evaluation import KeyedEvaluation
from .keyed_queries import logger
from .saveload import SaveLoad

_COPIED_ROWS = 1 << 16


class KeyedVectors(KeyedEvaluation, SaveLoad, gensim_class=KEYED_VECTORS):
    """Keys with their vectors: gensim 4's class of this name, with its methods and its results.

    vector_size: how many numbers a vector has.
    count: rows to reserve for `add_vector`.
    dtype: the type of the numbers.
    mapfile_path: not used, as in gensim.

    Its attributes may be read and changed:

    vectors: the matrix, with a row for each key.
    index_to_key, key_to_index: the key of each row, and the row of each key.
    expandos: for each attribute of `set_vecattr`, such as "count", an array with a value for each key.
    norms: the vectors' lengths, or None until a query needs them. Set it to None after changing `vectors`.
    """

    def vectors_for_all(
        self, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """Return a new `KeyedVectors` with those of these keys that have a vector, each once.

        allow_inference: also take the unknown words to which fastText's subwords give a vector.
        copy_vecattrs: copy the attributes of `set_vecattr` too.
        """
        has_vector = self.__contains__ if allow_inference else self.has_index_for
        chosen = list(filter(has_vector, dict.fromkeys(keys)))
        subset = KeyedVectors(self.vector_size, dtype=self.vectors.dtype)
        if chosen:
            subset.add_vectors(chosen, self[chosen])
        subset.next_index = len(subset)
        subset._make_up_counts()
        if copy_vecattrs:
            for name, values in self.expandos.items():
                subset.allocate_vecattrs([name], [values.dtype])
                for key in filter(self.has_index_for, chosen):
                    subset.set_vecattr(key, name, self.get_vecattr(key, name))
        return subset

    def _make_up_counts(self) -> None:
        """Give the keys the counts V, V - 1 and so on, which keep their order, as gensim does where none are known."""
        self.expandos["count"] = np.arange(len(self), 0, -1)

    def _adopt(self, contents: Contents) -> None:
        """Take the words, vectors and counts of a file as they are, without a copy."""
        self.index_to_key = contents.words
        self.key_to_index = dict(zip(contents.words, range(len(contents.words)), strict=True))
        self.vectors = contents.matrix
        self.next_index = len(self)
        if contents.counts is None:
            self._make_up_counts()
        else:
            self.expandos["count"] = contents.counts

    @classmethod
    def load_word2vec_format(
        cls,
        fname: File,
        fvocab: File | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
    ) -> Self:
        """Read a file in word2vec's text or binary format, or in GloVe's.

        fname: a path, a URL or an open binary file. A name that ends in ".gz" or the like is unpacked.
        fvocab: a file of lines `word count`, which gives each key its "count".
        binary: whether the file is binary.
        encoding, unicode_errors: how to decode the words, as in `bytes.decode`.
        limit: read only this many vectors.
        datatype: the type of the numbers, such as `numpy.float16` to save memory.
        no_header: the file has no first line with its sizes, as GloVe writes it.

        Raises EOFError for a file that is cut off, UnicodeDecodeError for a word that cannot be decoded, and
        ValueError for other faults. Of a word that occurs twice, the first vector is kept.
        """
        options = ReadOptions(
            binary=bool(binary),
            limit=limit or None,
            encoding=encoding,
            errors=unicode_errors,
            dtype=datatype,
            has_no_header=no_header,
        )
        contents = _read(fname, options)
        loaded = cls(contents.matrix.shape[1], dtype=datatype)
        loaded._adopt(contents)
        if fvocab is not None:
            counts = _read_counts(fvocab, encoding, unicode_errors)
            if missing := [word for word in contents.words if word not in counts]:
                logger.warning(
                    "%s has no count for %i words, such as %r", name_of(fvocab), len(missing), missing[0]
                )
            loaded.expandos["count"] = np.array([counts.get(word, 0) for word in contents.words], np.int64)
        message = f"loaded {loaded.vectors.shape} matrix of type {loaded.vectors.dtype} from {name_of(fname)}"
        loaded.add_lifecycle_event("load_word2vec_format", msg=message, binary=binary, encoding=encoding)
        return loaded

    def intersect_word2vec_format(
        self,
        fname: File,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Take the vectors of the known keys from a word2vec file. No key is added.

        lockf: the factor on those vectors' updates in later training: 0 freezes them, and 1 lets them train.

        The other arguments and the errors are those of `load_word2vec_format`. Another vector size raises ValueError.
        """
        options = ReadOptions(
            binary=bool(binary), encoding=encoding, errors=unicode_errors, wanted_words=self.key_to_index
        )
        contents = _read(fname, options)
        if contents.matrix.shape[1] != self.vector_size:
            raise ValueError(
                f"{name_of(fname)} has vectors of size {contents.matrix.shape[1]}, not {self.vector_size}"
            )
        places = [place for place, word in enumerate(contents.words) if word in self.key_to_index]
        rows = [self.key_to_index[contents.words[place]] for place in places]
        self.vectors[rows] = contents.matrix[places]
        self.norms = None
        # A new model has one factor for all rows.
        self.vectors_lockf = np.resize(getattr(self, "vectors_lockf", 1), len(self)).astype(np.float32)
        self.vectors_lockf[rows] = lockf
        message = f"took {len(rows)} of the {len(self)} vectors from {name_of(fname)}"
        self.add_lifecycle_event("intersect_word2vec_format", msg=message)

    def save_word2vec_format(
        self,
        fname: File,
        fvocab: File | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write the vectors in word2vec's text or binary format.

        fname: a path, a URL or an open binary file. A name that ends in ".gz" or the like is compressed.
        fvocab: a further file, for a line `word count` for each key.
        binary: whether to write binary.
        total_vec: the number of vectors for the header, if more will be appended.
        write_header: without the first line, text is in GloVe's format.
        prefix: text to put before each key.
        append: add to local files instead of replacing them.
        sort_attr: the attribute by which the keys are written, highest first.

        Raises ValueError for a key with white space or a value that is not finite, which would not read back.
        """
        rows = np.flatnonzero([key is not None for key in self.index_to_key])  # without reserved rows
        if sort_attr in self.expandos:
            self.allocate_vecattrs()
            rows = rows[np.argsort(-self.expandos[sort_attr][rows].astype(np.float64), kind="stable")]
        elif fvocab is not None:
            raise ValueError(f"cannot write {name_of(fvocab)}: the keys have no attribute {sort_attr!r}")
        words = [f"{prefix}{self.index_to_key[row]}" for row in rows.tolist()]
        check_words(
            words, cure="keep such keys with save, or with fastcbow.Vectors.from_gensim(...).save('x.csv')"
        )

        size = self.vectors.shape[1]  # a program that has reduced the vectors may have left `vector_size`
        logger.info("writing %i vectors of size %i to %s", len(rows), size, name_of(fname))
        with _output(fname, append) as stream:
            if write_header:
                stream.write(b"%d %d\n" % (len(rows) if total_vec is None else total_vec, size))
            for start in range(0, len(rows), _COPIED_ROWS):
                block = slice(start, start + _COPIED_ROWS)
                if binary:
                    write_binary_rows(stream, words[block], self.vectors[rows[block]], row_end=b"")
                else:
                    write_text_rows(stream, words[block], self.vectors[rows[block]])
            if fvocab is not None:
                lines = map("{} {}\n".format, words, self.expandos[sort_attr][rows].tolist())
                with _output(fvocab, append) as vocabulary:
                    vocabulary.write("".join(lines).encode())

    @staticmethod
    def from_vectors(vectors: Vectors) -> "KeyedVectors":
        """Return a copy of fastcbow's `Vectors`, such as a trained model's, with all of gensim's methods."""
        converted = KeyedVectors(vectors.vector_size)
        counts = None if vectors.counts is None else vectors.counts.copy()
        converted._adopt(Contents(list(vectors), vectors.vectors.copy(), counts))
        return converted

    def to_gensim(self) -> Any:
        """Return gensim's own object for this one. The two share their arrays, keys and attributes.

        Raises ImportError where gensim is not installed.
        """
        module, _, name = self._gensim_class.rpartition(".")
        converted = object.__new__(getattr(importlib.import_module(module), name))
        vars(converted).update(vars(self))
        return converted


def _read(file: File, options: ReadOptions) -> Contents:
    """Read a vector file, with the error for an undecodable word that gensim's users catch."""
    try:
        return read_vectors(file, options)
    except ValueError as error:
        cause = error.__cause__
        if not isinstance(cause, UnicodeDecodeError):
            raise
        cause.reason += f" in a word of {name_of(file)}; pass its encoding=, or unicode_errors='replace'"
        raise cause from None


def _read_counts(file: File, encoding: str, errors: str) -> dict[str, int]:
    with opened(file) as stream:
        entries = [line.rsplit(None, 1) for line in stream if line.strip()]
    try:
        return {word.decode(encoding, errors).removeprefix("\ufeff"): int(count) for word, count in entries}
    except UnicodeDecodeError:
        raise
    except ValueError as error:
        raise ValueError(f"each line of {name_of(file)} must be a word and its count ({error})") from None


@contextlib.contextmanager
def _output(file: File, append: bool) -> Iterator[BinaryIO]:
    """Open a file for writing, whole or not at all. To append, its present contents are copied first."""
    if not isinstance(file, str | os.PathLike):
        yield file
        return
    if append and is_url(file):
        raise ValueError(f"cannot append to {name_of(file)}: write a local file, and upload it afterwards")
    with created(file) as stream:
        if append and Path(file).expanduser().is_file():
            with opened(file) as earlier:
                shutil.copyfileobj(earlier, stream)
        yield stream
