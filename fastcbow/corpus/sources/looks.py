"""Signs, in the start of a text, that reading it as asked would damage it. They lead only to warnings."""

import collections
import csv
import io
import itertools
import re
from typing import NamedTuple

_JSON = re.compile(r'\s*(\[\s*)*(\{\s*"[^"\n]*"\s*:|\[\s*("[^"\n]*"\s*[,\]]|\d+\s*,))')
_DOCUMENT = re.compile(r"\s*<(\?xml|!doctype|html|doc id=)", re.IGNORECASE)
_MARKUP = re.compile(r"</(?!s>)[A-Za-z][\w:]*>|\]\]|\}\}")
_CHARACTERS_FOR_A_MARK = 400
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ TZ-]*")
_CUT_INSIDE = re.compile(r"[^\W_][-./:#+@&=]+[^\W_]")
_SENTENCE_END = re.compile(r"""[.!?。।؟]["'”’»)\] ]*$""")


class Syntax(NamedTuple):
    kind: str
    cure: str


def syntax_in(head: str) -> Syntax | None:
    if _JSON.match(head):
        return Syntax(
            "JSON",
            "with one record on each line, pass --format jsonl and --field (format=, field= in Python)",
        )
    if "<mediawiki" in head[:500]:
        return Syntax("a MediaWiki dump", "pass --format mediawiki (format= in Python)")
    if _DOCUMENT.match(head) or len(_MARKUP.findall(head)) > max(2, len(head) / _CHARACTERS_FOR_A_MARK):
        return Syntax(
            "markup", "strip that first: the only markup that is read is a dump's, by --format mediawiki"
        )
    for delimiter, name in (("\t", "tsv"), (",", "csv"), (";", "csv")):
        if delimiter in head and (columns := _columns(head, delimiter)):
            return Syntax(
                f"a table (its first row is {', '.join(map(repr, columns)):.100})",
                f"under a header, name the column of text with --field and pass --format {name} "
                "(field=, format= in Python)",
            )
    return None


def _columns(head: str, delimiter: str) -> list[str] | None:
    """The first row, if rows have one width and columns differ in kind. Those of baskets and of prose do not."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter)
    try:
        rows = list(itertools.islice(filter(any, reader), 50))
    except csv.Error:
        return None
    width, count = collections.Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    if width < 2 or count < max(2, 0.7 * len(rows)):
        return None
    first, *others = (row for row in rows if len(row) == width)
    if any(cell.startswith(" ") for cell in first[1:]) and not all(len(cell.split()) == 1 for cell in first):
        return None
    is_header = len(set(first)) == width and not any(
        _NUMBER.fullmatch(c) or len(c.split()) > 2 for c in first
    )
    columns = list(zip(*others, strict=True))
    has_numbers = any(all(map(_NUMBER.fullmatch, column)) for column in columns)
    words = [sum(len(cell.split()) for cell in column) / len(column) for column in columns]
    is_table = has_numbers or max(words) >= 3 if is_header else max(words) >= 3 and min(words) <= 1
    return first if is_table else None


def shredded_token(head: str) -> str | None:
    """An example, if most tokens are ids, dates or addresses with ASCII signs inside."""
    tokens = re.findall(r"[^\s,;|]+", head[:4096])
    shredded = list(filter(_CUT_INSIDE.search, tokens))
    return shredded[0] if len(shredded) > max(3, len(tokens) / 2) and len(set(shredded)) > 1 else None


def wrapped_width(head: str) -> int | None:
    """The width, if most lines stop in mid-sentence where the next word would not have fitted."""
    lines = [line.rstrip() for line in head.splitlines()]
    pairs = [(line, following) for line, following in itertools.pairwise(lines) if line and following]
    if len(pairs) < 8:
        return None
    width = sorted(len(line) for line, _ in pairs)[len(pairs) * 9 // 10]
    if not 30 <= width <= 140:
        return None
    is_prose = head.count(", ") + head.count(". ") > len(pairs) / 5
    slack = 10 if is_prose else 0  # people wrap less evenly than programs do
    full = [
        line
        for line, following in pairs
        if width - slack < len(line) + 1 + len(following.split()[0]) and not _SENTENCE_END.search(line)
    ]
    # Walks and sessions of one length have even lines too.
    commonest = max(collections.Counter(len(line.split()) for line in full).values(), default=0)
    return width if len(full) > 0.65 * len(pairs) and commonest < 0.8 * len(full) else None
