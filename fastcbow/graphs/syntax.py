"""How the lines of a file of edges are written: their comments, their delimiter and their quotation marks."""

import csv
import re
from collections.abc import Iterable, Iterator

Line = tuple[int, str]  # its number from 1, and its text

ATTRIBUTES = re.compile(r"""[\s;,|]"?(\{(?:['"].*)?\})"?$""")  # the dict that networkx writes after an edge

_DELIMITERS = "\t;,|"  # in the order in which they are tried
_COMMENT = re.compile(r"#(?!N/A\b|[A-Z/0]+[!?](?:[\t;,|]|$))|%|//")  # a spreadsheet's #N/A or #REF! is none
_COMMENT_AMONG_HASHTAGS = re.compile(r"#(?!\w)|%|//")
_TRAILING_COMMENT = re.compile(r"\s+#(\s.*)?$")
_QUOTED_OR_BARE = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
_MANY_HASHTAGS = 5


class Syntax:
    """Splits lines as a file's first lines show that they are written."""

    def __init__(self, sample: list[Line]) -> None:
        has_hashtags = _has_hashtags([text.strip() for _, text in sample if text.strip()])
        self._comment = _COMMENT_AMONG_HASHTAGS if has_hashtags else _COMMENT
        self.delimiter = _delimiter_of([text for _, text in self.without_comments(sample)])

    def without_comments(self, lines: Iterable[Line]) -> Iterator[Line]:
        """Yield the lines that are neither blank nor comments, without their line ends."""
        for number, text in lines:
            bare = text.lstrip()
            if bare and not (bare[0] in "#%/" and self._comment.match(bare)):
                yield number, text.rstrip("\r\n ")

    def cells(self, text: str, has_header: bool = False) -> list[str]:
        """Split a line. Space round a cell stays."""
        delimiter = self.delimiter
        if delimiter == "\t" and delimiter not in text:
            delimiter = None
        if '"' in text:
            if delimiter is None:
                return [quoted or bare for quoted, bare in _QUOTED_OR_BARE.findall(text)]
            return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        if "#" in text and not (has_header and delimiter):  # in an exported table it is part of a name
            text = _TRAILING_COMMENT.sub("", text)
        return text.split(delimiter)


def _has_hashtags(texts: list[str]) -> bool:
    """Return whether a "#" before a word starts the name of a node, and not a comment."""
    if any(re.match(r"(?!# )[^\s;,|]+[\s;,|]+#\w", text) for text in texts):
        return True
    sources = sum(re.match(r"#\w", text) is not None for text in texts)
    return sources > max(len(texts) / 2, _MANY_HASHTAGS)


def _delimiter_of(texts: list[str]) -> str | None:
    """Return the first delimiter that half of the lines have, or None for white space."""
    bare = []
    for text in texts:
        edge = ATTRIBUTES.sub("", _TRAILING_COMMENT.sub("", text))
        bare.append(re.sub(r'"[^"]*"', "", edge))
    if all(re.fullmatch(r"[^\s,]+ [^\s,]+ \d+(,\d+)?", text) for text in bare):
        return None  # any commas are decimal ones
    for delimiter in _DELIMITERS:
        if 2 * sum(delimiter in text for text in bare) >= len(bare):
            return delimiter
    return None
