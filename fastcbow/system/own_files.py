"""Recognising the files that fastcbow writes, so that none is read as a corpus or overwritten by mistake."""

import re
from pathlib import Path

from .files import PathLike, compression_suffix, format_suffix, reading

CLUSTER_FOLDER_PREFIX = "fastcbow-cluster-"
CHECKPOINT_FILE = "checkpoint.safetensors"
_WORKING_NAME = re.compile(
    r"tokens-[0-9a-f]{16}\.u32|documents-[0-9a-f]{16}\.i64|(checkpoint|corpus)\.safetensors"
)
_STORED_OR_REPORT = re.compile(
    rb'.{8}\{"__metadata__":\{"fastcbow"|\{\n  "version": "[^"]+",\n  "options": \{', re.DOTALL
)
_TABLE_HEADER = re.compile(rb"key[,\t]dim_0[,\t\r\n]|word[,\t]rank[,\t]neighbour[,\t]cosine\r?\n")
_PARQUET_MARK = b"\x08fastcbow\x18\x07vectors"  # this key and value of its metadata, as the footer holds them
_FOOTER_BYTES = 1 << 13
_WORD2VEC_HEADER = re.compile(rb"\d+ (?P<vector_size>\d+)\r?\n")
_NUMBER = re.compile(rb"-?\d+(\.\d*)?(e[-+]?\d+)?")
_HEAD_BYTES = 64
_LONGEST_ROW = 1 << 22


def is_working_name(name: str) -> bool:
    """Whether a checkpoint or an encoded corpus gives one of its files this name."""
    return bool(_WORKING_NAME.fullmatch(name))


def is_own_file(path: PathLike) -> bool:
    """Whether this is a file of vectors, a model, a report, or part of a checkpoint or an encoded corpus."""
    file = Path(path)
    try:
        return file.is_file() and (_is_working_file(file) or _starts_like_a_result(file))
    except (OSError, ValueError):  # whoever reads it as text will say what is wrong
        return False


def _is_working_file(file: Path) -> bool:
    is_lock = file.name == "lock" and not file.stat().st_size
    is_of_a_cluster = any(folder.startswith(CLUSTER_FOLDER_PREFIX) for folder in file.parts[:-1])
    return is_working_name(file.name) or is_lock or is_of_a_cluster


def _starts_like_a_result(file: Path) -> bool:
    with reading(file.absolute()) as stream:
        head = stream.read(_HEAD_BYTES)
        if head.startswith(b"PAR1") and not compression_suffix(file):
            stream.seek(max(0, file.stat().st_size - _FOOTER_BYTES))
            return _PARQUET_MARK in stream.read()
        header = _WORD2VEC_HEADER.match(head)
        if not header:
            return bool(_STORED_OR_REPORT.match(head) or _TABLE_HEADER.match(head))
        rows = head[header.end() :] + stream.readline(_LONGEST_ROW)
    first_row = rows.partition(b"\n")[0]
    return format_suffix(file) == ".bin" or _is_word2vec_text(first_row, int(header["vector_size"]))


def _is_word2vec_text(row: bytes, vector_size: int) -> bool:
    numbers = row.split()[1:]
    # Lines of integer tokens can have this shape too, but no fractions.
    return len(numbers) == vector_size and all(map(_NUMBER.fullmatch, numbers)) and b"." in row
