"""From an article's markup to its running text.

A full parser is many times slower, and keeps what is not wanted here. Markup that is never closed costs only itself.
"""

import html
import re
from collections.abc import Iterable

_NO_PROSE = (
    "ref|references|math|chem|ce|gallery|imagemap|timeline|score|graph|hiero|mapframe|maplink|inputbox|"
    "syntaxhighlight|source|pre|nowiki|table|templatedata|includeonly|style|script"
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ELEMENT = re.compile(
    rf"<({_NO_PROSE})\b[^<>]*(?:(?<=/)>|>[^<]*(?:<(?!/?\1\b)[^<]*)*</\1\s*>)", re.IGNORECASE
)
_TEMPLATE_EDGE = re.compile(r"\{\{|\}\}")
_TABLE_EDGE = re.compile(r"\n[ :]*\{\||\n *\|\}")
_TABLE_ROW = re.compile(r"\n *[|!][^\n]*")  # of a table that a template opened
_SCHEME = r"(?:https?://|ftp://|//|mailto:)"
_WEB_LINK = re.compile(rf"\[{_SCHEME}[^\s\[\]]*(?: ((?:[^\[\]\n]|\[\[[^\[\]\n]*\]\])*))?\]")
_ADDRESS = re.compile(r"https?://[^\s<>\[\]|]*")
_INNERMOST_LINK = re.compile(r"\[\[([^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*)\]\]")
_LINKS_IN_LINKS = 4
_FILE_NAME = re.compile(
    r"\.(?:jpe?g|png|svg|gif|tiff?|webp|og[agv]|webm|wav|mp3|flac|midi?|pdf|djvu)\s*$", re.I
)
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z-]+)?|simple")
_BREAK = re.compile(r"</?(?:br|hr|p|div|li|dd|dt|td|blockquote)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z][^<>\n]*>")
_EMPHASIS = re.compile("''+")
_SWITCH = re.compile(r"__[^\W_a-z]+(?:_[^\W_a-z]+)*__")
_HEADING = re.compile(r"\n={1,6}([^\n]*[^=\s])[ =]*=(?=\s)")
_LINE_MARK = re.compile(r"\n(?:[*#:;]+|----+)")


def _without_nested(text: str, edges: re.Pattern[str], opener_ends: str) -> str:
    """Drop what stands between matching edges, and any edge that matches none."""
    kept: list[str] = []
    opened: list[int] = []
    done = 0
    for edge in edges.finditer(text):
        kept.append(text[done : edge.start()])
        done = edge.end()
        if text[done - 1] == opener_ends:
            opened.append(len(kept))
        elif opened:
            del kept[opened.pop() :]
    return "".join([*kept, text[done:]])


class Wikitext:
    """`namespaces` are the wiki's own names for files and categories; the English ones hold everywhere."""

    def __init__(self, namespaces: Iterable[str]) -> None:
        self._hidden = {name.casefold() for name in ("File", "Image", "Media", "Category", *namespaces)}

    def _label(self, link: re.Match[str]) -> str:
        target, _, label = link[1].partition("|")
        if ":" in target:
            prefix = target.lstrip(": ").partition(":")[0]
            # A dump does not list a namespace's other names, so files are also known by their endings.
            if prefix.strip().casefold() in self._hidden or _FILE_NAME.search(target):
                return ""
            if not label and _LANGUAGE.fullmatch(prefix):
                return ""
        return label or target

    def plain(self, markup: str) -> str:
        text = _ELEMENT.sub("", _COMMENT.sub("", f"\n{markup}\n"))
        text = _without_nested(text, _TEMPLATE_EDGE, "{")
        text = _TABLE_ROW.sub("", _without_nested(text, _TABLE_EDGE, "|"))
        text = _ADDRESS.sub("", _WEB_LINK.sub(r"\1", text))
        for _ in range(_LINKS_IN_LINKS):
            if "[[" in text:
                text = _INNERMOST_LINK.sub(self._label, text)
        text = _SWITCH.sub("", _EMPHASIS.sub("", _TAG.sub("", _BREAK.sub(" ", text))))
        text = _LINE_MARK.sub("\n", _HEADING.sub(r"\n\n\1\n", text))
        return html.unescape(text).replace("\xa0", " ").strip()
