"""Iterables of strings, of token lists or of integer sequences."""

import functools
import itertools
import os
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping

from fastcbow.corpus.tokenizers import LINE_BREAK
from fastcbow.options import Reading

from .text import Part, string_parts


class IterableSource:
    """The first row decides whether all are text or tokens."""

    def __init__(self, rows: object) -> None:
        self._given = rows

    @functools.cached_property
    def _opened(self) -> tuple[bool, Iterator[object]]:
        source = self._given
        if hasattr(source, "columns"):
            raise TypeError("the source is a whole table; pass its column of text, such as table['text']")
        if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping):
            raise TypeError(
                f"the source must be a path, Files, a Corpus or an iterable, not {type(source).__name__}"
            )
        rows = iter(source)
        head = list(itertools.islice(rows, 1))
        is_text = bool(head) and isinstance(head[0], str)
        if is_text and os.path.isfile(head[0]):  # noqa: PTH113 - Path.is_file raises on a long text
            warnings.warn(
                f"the first string, {head[0]!r}, names a file, but strings in an iterable are read as text; "
                "to read the files, pass fastcbow.Files(paths)",
                stacklevel=2,
            )
        return is_text, itertools.chain(head, rows)

    def _strings(self) -> Iterator[str]:
        for number, row in enumerate(self._opened[1]):
            if not isinstance(row, str):
                raise bad_row(number, row, "a string like the first")
            yield row.removeprefix("\ufeff")

    def token_rows(self) -> Iterator[object] | None:
        is_text, rows = self._opened
        return None if is_text else rows

    def parts(self, how: Reading, separators: bytes) -> Generator[Part, None, None]:
        yield from string_parts(self._strings(), separators)

    def lines(self, how: Reading) -> Iterator[str]:
        return (line for row in self._strings() for line in LINE_BREAK.split(row) if line)

    def size(self) -> None:
        return None

    def fingerprints(self) -> None:
        return None

    def locations(self) -> None:
        return None


def bad_row(number: int, row: object, expected: str) -> Exception:
    """The error for a row of an iterable that is not what the others are."""
    if row is None or isinstance(row, float) or type(row).__name__ == "NAType":
        return ValueError(
            f"row {number} (counting from 0) is a missing value, {row!r}; drop or fill such rows"
        )
    cure = "; pass fastcbow.Files(paths) to read files" if isinstance(row, os.PathLike) else ""
    return TypeError(f"row {number} (counting from 0) is of type {type(row).__name__}, not {expected}{cure}")
