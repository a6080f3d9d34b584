"""Saving vectors, their vocabulary and their neighbours: choosing the format by the name, and checking it fits."""

import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from fastcbow.system.files import PathLike, check_writable, compression_suffix, format_suffix, shown, writing

from .formats import parquet, tables
from .formats.spreadsheets import DELIMITERS, as_cell
from .formats.word2vec_writing import (
    check_encodable,
    check_words,
    text_blocks,
    write_binary_rows,
    write_text_rows,
)
from .geometry import Ranking

TABLE_SUFFIXES = (*DELIMITERS, ".parquet")
# Such a name promises a format that is not written here.
_OTHER_FORMAT = re.compile(
    r"\.(np[yz]|pth?|pkl|pickle|joblib|h5|hdf5|onnx|mat|ftz|magnitude|arrow|feather|jsonl?|xlsx?"
    r"|sqlite|zip|tar|t[gx]z|7z|rar|gzip|bzip2|zstd|lz4|lzma|safetensors)"
)
# These are also in use for word2vec files, so they only get a warning.
_MISLEADING_SUFFIXES = (".model", ".kv", ".wordvectors", ".vocab")
_USE_A_TABLE = "save the vectors as .csv, .tsv or .parquet, which hold any key"
_BLANK = re.compile(r"[\s\ufeff]+")


def check_vector_name(path: PathLike) -> None:
    """Refuse a name under which vectors cannot be written. This can be asked before the vectors exist."""
    suffix = format_suffix(path)
    if _OTHER_FORMAT.fullmatch(suffix):
        is_model = suffix == ".safetensors"
        cause = "that name is for whole models" if is_model else f"fastcbow writes no {suffix} files"
        raise ValueError(
            f"cannot write vectors to {shown(path)}: {cause}; use .txt or .bin, or for a table .csv, .tsv or "
            ".parquet. In Python, Vectors.load(...).vectors is the matrix and .index_to_key its words"
        )
    if suffix == ".parquet":
        if compression_suffix(path):
            raise ValueError(
                f"cannot write {shown(path)}: Parquet compresses itself, so end the name in .parquet"
            )
        parquet.import_pyarrow()


def check_exportable(words: Sequence[str], path: PathLike | None = None) -> None:
    """Refuse, by name, a word that would not read back from `path`, or by default from a word2vec file."""
    if path is not None and format_suffix(path) in TABLE_SUFFIXES:
        check_encodable(words)
    else:
        check_words(words, cure=_USE_A_TABLE)


def _check_text_name(path: PathLike) -> None:
    """Refuse the name of another format for a file that is always text."""
    if format_suffix(path) == ".parquet":
        raise ValueError(f"cannot write {shown(path)}: this is a text file, so name it .txt or .tsv")
    check_vector_name(path)


def write_vectors(
    path: PathLike, words: Sequence[str], matrix: np.ndarray, binary: bool | None, header: bool
) -> None:
    """Write a table or a word2vec file, as `Vectors.save` describes."""
    check_vector_name(path)
    suffix = format_suffix(path)
    if suffix in TABLE_SUFFIXES:
        if binary or not header:
            raise ValueError(
                f"cannot write {shown(path)} as binary or without a header: that name is for a table; "
                "use .bin for word2vec's binary, and .txt for GloVe's text"
            )
        write_table(path, words, matrix)
        return
    if binary is None:
        binary = suffix == ".bin"
    if binary and not header:
        raise ValueError(
            f"cannot write {shown(path)} without a header: only a text file can be read without one"
        )
    check_exportable(words)
    with writing(path) as stream:
        if header:
            stream.write(b"%d %d\n" % matrix.shape)
        if binary:
            write_binary_rows(stream, words, matrix, row_end=b"\n")
        else:
            write_text_rows(stream, words, matrix)
    if suffix in _MISLEADING_SUFFIXES:
        warnings.warn(
            f"{shown(path)} holds word2vec {'binary' if binary else 'text'}, not what its name suggests; "
            "name it .txt or .bin, or see fastcbow convert --help for other formats",
            stacklevel=3,
        )


def write_table(path: PathLike, keys: Sequence[str], matrix: np.ndarray) -> None:
    """Write a row for each key, as Parquet or TSV if the name says so, and else as CSV."""
    suffix = format_suffix(path)
    check_vector_name(path)
    if suffix == ".bin":
        raise ValueError(f"cannot write a table to {shown(path)}: name it .csv, .tsv or .parquet")
    check_encodable(keys)
    with writing(path) as stream:
        if suffix == ".parquet":
            parquet.write_parquet(stream, keys, matrix)
        else:
            tables.write_table(stream, keys, matrix, DELIMITERS.get(suffix, ","))


def write_vocabulary(path: PathLike, words: Sequence[str], counts: np.ndarray | None) -> None:
    """Write a line `word count` for each word."""
    if counts is None:
        raise ValueError(
            f"cannot write {shown(path)}: a vector file has no word counts; start from the saved model"
        )
    _check_text_name(path)
    check_words(words, cure="in Python, the counts are in vectors.counts")
    lines = (f"{word} {count}\n" for word, count in zip(words, counts.tolist(), strict=True))
    with writing(path) as stream:
        stream.write("".join(lines).encode())


def write_projector(
    path: PathLike, metadata_path: PathLike, words: Sequence[str], matrix: np.ndarray
) -> None:
    """Write the numbers and the words for TensorBoard's projector. Both files are replaced, or neither."""
    if Path(path).resolve() == Path(metadata_path).resolve():
        raise ValueError(f"the vectors and their words need two files, not {shown(path)} for both")
    _check_text_name(path)
    # The projector skips a line of white space, which would shift all later labels.
    labels = [ascii(word) if _BLANK.fullmatch(word) else word for word in words]
    check_words([label.replace(" ", "_") for label in labels], cure=_USE_A_TABLE)  # a label may hold spaces
    check_writable(path)
    with writing(metadata_path) as metadata:
        # The projector expects no header above a single column.
        metadata.write("".join(f"{label}\n" for label in labels).encode())
        metadata.flush()  # a full disk must show before the other file is replaced
        with writing(path) as stream:
            stream.writelines(text for _, text in text_blocks(words, matrix, separator="\t", labelled=False))


def write_neighbours(path: PathLike, words: Sequence[str], rankings: Iterable[Ranking]) -> None:
    """Write a row for each neighbour of each word, as TSV if the name says so, and else as CSV."""
    suffix = format_suffix(path)
    if _OTHER_FORMAT.fullmatch(suffix) or suffix in (".bin", ".parquet"):
        raise ValueError(f"cannot write a table to {shown(path)}: name it .csv or .tsv (.gz compresses)")
    check_encodable(words)
    delimiter = DELIMITERS.get(suffix, ",")
    cells = {word: as_cell(word, delimiter) for word in words}
    with writing(path) as stream:
        stream.write(f"{delimiter.join(['word', 'rank', 'neighbour', 'cosine'])}\r\n".encode())
        for word, ranking in zip(words, rankings, strict=True):
            for rank, (neighbour, cosine) in enumerate(ranking, start=1):
                row = [cells[word], str(rank), cells[neighbour], str(round(cosine, 6))]
                stream.write(f"{delimiter.join(row)}\r\n".encode())
