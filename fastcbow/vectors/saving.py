"""Writing vectors in other tools' formats."""

import codecs
import csv
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fastcbow.system.files import PathLike, check_writable, format_suffix, shown, writing
from fastcbow.system.threads import map_ahead

_BLOCK_NUMBERS = 1 << 17
_WHITE_SPACE = re.compile(r"[ \t\n\r\v\f]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Such a name promises a format that is not written here.
_OTHER_FORMAT = re.compile(
    r"\.(np[yz]|pth?|pkl|pickle|joblib|h5|hdf5|onnx|mat|ftz|magnitude|parquet|arrow|feather|jsonl?|xlsx?"
    r"|sqlite|zip|tar|t[gx]z|7z|rar|gzip|bzip2|zstd|lz4|lzma|safetensors)"
)
# These are also in use for word2vec files, so they only get a warning.
_MISLEADING_SUFFIXES = (".model", ".kv", ".wordvectors", ".csv", ".tsv", ".vocab")
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@])")
_BLANK = re.compile(r"[\s\ufeff]+")


def check_vector_name(path: PathLike) -> None:
    """Refuse a name under which vectors are never written. It can be asked before they exist."""
    if _OTHER_FORMAT.fullmatch(suffix := format_suffix(path)):
        is_model = suffix == ".safetensors"
        kind = "that name is for whole models" if is_model else f"fastcbow writes no {suffix} files"
        raise ValueError(
            f"cannot write vectors to {shown(path)}: {kind}; use .txt or .bin (.gz compresses). "
            "In Python, Vectors.load(...).vectors is the matrix and .index_to_key its words"
        )


def check_exportable(words: Sequence[str]) -> None:
    """Refuse, by name, a token that would not read back from a word2vec file."""
    joined = "".join(words)
    if all(words) and not _WHITE_SPACE.search(joined) and not _SURROGATE.search(joined):
        return
    word = next(word for word in words if not word or _WHITE_SPACE.search(word) or _SURROGATE.search(word))
    if _SURROGATE.search(word):
        raise ValueError(f"cannot write the token {word!r} as UTF-8; decode its text with errors='replace'")
    raise ValueError(
        f"cannot write the token {word!r} to a vector file, where white space ends a word; "
        f"replace it, as in {_WHITE_SPACE.sub('_', word) or '_'!r}"
    )


def _blocks(words: Sequence[str], matrix: np.ndarray) -> Iterator[tuple[Sequence[str], np.ndarray]]:
    step = max(1, _BLOCK_NUMBERS // matrix.shape[1])
    for start in range(0, len(words), step):
        rows = matrix[start : start + step]
        if not np.isfinite(rows).all():
            word = words[start + int(np.isfinite(rows).all(axis=1).argmin())]
            raise ValueError(f"cannot write the vector of {word!r}: it holds a value that is not finite")
        yield words[start : start + step], rows


def _write_text(
    stream: BinaryIO, words: Sequence[str], matrix: np.ndarray, separator: str = " ", labelled: bool = True
) -> None:
    from fastcbow.kernels.text.formatting import format_block  # loads Numba

    for text in map_ahead(
        lambda block: format_block(block[0], block[1], separator, labelled), _blocks(words, matrix)
    ):
        stream.write(text.data)


def _write_binary(stream: BinaryIO, words: Sequence[str], matrix: np.ndarray) -> None:
    for labels, rows in _blocks(words, matrix):
        pairs = zip(labels, rows.astype("<f4", copy=False), strict=True)
        stream.write(b"".join([b"%b %b\n" % (word.encode(), row.tobytes()) for word, row in pairs]))


def write_word2vec(
    path: PathLike, words: Sequence[str], matrix: np.ndarray, binary: bool | None, header: bool
) -> None:
    check_vector_name(path)
    if binary is None:
        binary = format_suffix(path) == ".bin"
    if binary and not header:
        raise ValueError(
            f"cannot write {shown(path)} without a header: only a text file can be read without one"
        )
    check_exportable(words)
    with writing(path) as stream:
        if header:
            stream.write(b"%d %d\n" % matrix.shape)
        (_write_binary if binary else _write_text)(stream, words, matrix)
    if format_suffix(path) in _MISLEADING_SUFFIXES:
        warnings.warn(
            f"{shown(path)} holds word2vec {'binary' if binary else 'text'}, not what its name suggests; "
            "name it .txt or .bin, or see fastcbow convert --help for other formats",
            stacklevel=3,
        )


def write_vocabulary(path: PathLike, words: Sequence[str], counts: np.ndarray | None) -> None:
    if counts is None:
        raise ValueError(
            f"cannot write {shown(path)}: a vector file has no word counts; start from the saved model"
        )
    check_vector_name(path)
    check_exportable(words)
    with writing(path) as stream:
        stream.write("".join(map("{} {}\n".format, words, counts.tolist())).encode())


def write_projector(
    path: PathLike, metadata_path: PathLike, words: Sequence[str], matrix: np.ndarray
) -> None:
    if Path(path).resolve() == Path(metadata_path).resolve():
        raise ValueError(f"the vectors and their words need two files, not {shown(path)} for both")
    check_vector_name(path)
    # The projector skips a line of white space, which would shift all later labels.
    labels = [ascii(word) if _BLANK.fullmatch(word) else word for word in words]
    check_exportable([label.replace(" ", "_") for label in labels])  # a label may hold spaces
    check_writable(path)
    with writing(metadata_path) as metadata:
        # The projector expects no header above a single column.
        metadata.write("".join(f"{label}\n" for label in labels).encode())
        metadata.flush()  # a full disk must show before the other file is replaced
        with writing(path) as stream:
            _write_text(stream, words, matrix, separator="\t", labelled=False)


def write_neighbours(
    path: PathLike, words: Sequence[str], rankings: Iterable[Sequence[tuple[str, float]]]
) -> None:
    if _OTHER_FORMAT.fullmatch(suffix := format_suffix(path)) or suffix == ".bin":
        raise ValueError(f"cannot write a table to {shown(path)}: name it .csv or .tsv (.gz compresses)")
    # A spreadsheet would run a word like =1+1 as a formula, unless an apostrophe comes first.
    escaped = {word: f"'{word}" for word in words if _FORMULA.match(word)}
    style: dict[str, Any] = {"delimiter": "\t"} if suffix == ".tsv" else {"quoting": csv.QUOTE_NONNUMERIC}
    with writing(path) as stream:
        stream.write(style.get("delimiter", ",").join(["word", "rank", "neighbour", "cosine\r\n"]).encode())
        csv.writer(codecs.getwriter("utf-8")(stream), **style).writerows(
            (escaped.get(word, word), rank, escaped.get(neighbour, neighbour), round(cosine, 6))
            for word, ranking in zip(words, rankings, strict=True)
            for rank, (neighbour, cosine) in enumerate(ranking, 1)
        )
