"""Recognising what fastcbow writes, so that a folder of text may hold its own results."""

import re
from pathlib import Path

from .files import PathLike, format_suffix, reading

CLUSTER_FOLDER_PREFIX = "fastcbow-cluster-"
CHECKPOINT_FILE = "checkpoint.safetensors"
_WORKING_NAME = re.compile(r"tokens-[0-9a-f]{16}\.u32|(checkpoint|corpus)\.safetensors")
_STORED_OR_REPORT = re.compile(
    rb'.{8}\{"__metadata__":\{"fastcbow"|\{\n  "version": "[^"]+",\n  "options": \{', re.DOTALL
)
_VECTORS_HEADER = re.compile(rb"\d+ (\d+)\r?\n")
_NUMBER = re.compile(rb"-?\d+(\.\d*)?(e[-+]?\d+)?")
_LONGEST_ROW = 1 << 22


def is_working_name(name: str) -> bool:
    """Whether a checkpoint or an encoded corpus gives one of its files this name."""
    return bool(_WORKING_NAME.fullmatch(name))


def is_own_file(path: PathLike) -> bool:
    """Whether this regular file is a word2vec file, a model, a report, or part of a checkpoint or encoded corpus."""
    file = Path(path)
    try:
        if not file.is_file():
            return False
        if is_working_name(file.name) or (file.name == "lock" and not file.stat().st_size):
            return True
        if any(folder.startswith(CLUSTER_FOLDER_PREFIX) for folder in file.parts[:-1]):
            return True
        with reading(file.absolute()) as stream:
            head = stream.read(64)
            if not (header := _VECTORS_HEADER.match(head)):
                return bool(_STORED_OR_REPORT.match(head))
            row = (head[header.end() :] + stream.readline(_LONGEST_ROW)).partition(b"\n")[0]
    except (OSError, ValueError):  # whoever reads it as text will say what is wrong
        return False
    numbers = row.split()[1:]
    # Lines of integer tokens can have this shape too, but no fractions.
    is_text = len(numbers) == int(header[1]) and all(map(_NUMBER.fullmatch, numbers)) and b"." in row
    return is_text or format_suffix(file) == ".bin"
