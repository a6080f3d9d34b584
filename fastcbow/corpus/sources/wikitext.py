"""From an article's markup to its running text.

A full parser is many times slower, and keeps what is not wanted here. Markup that is never closed costs only itself.
"""

import html
import re
from collections.abc import Iterable

_NO_PROSE = (
    "ref|references|math|chem|ce|gallery|imagemap|timeline|score|graph|hiero|mapframe|maplink|inputbox|"
    "syntaxhighlight|source|pre|table|templatedata|includeonly|style|script"
)
# Two marks that cannot occur in XML.
_TEMPLATE = "\v"  # stands where a template was
_NOTHING = "\0"  # keeps apostrophes on its two sides from making one run
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ELEMENT = re.compile(
    rf"<({_NO_PROSE})\b[^<>]*(?:(?<=/)>|>[^<]*(?:<(?!/?\1\b)[^<]*)*</\1\s*>)", re.IGNORECASE
)
_NOWIKI = re.compile(r"<nowiki\s*(?:/>|>([^<]*(?:<(?!/?nowiki)[^<]*)*)</nowiki\s*>)", re.IGNORECASE)
_ESCAPES = {ord(sign): f"&#{ord(sign)};" for sign in "'[]{}|<>!=*:_"}
_APOSTROPHE_TEMPLATE = re.compile(r"\{\{ *(?:['`’]|-'|'-|[Aa]postrophe)(s?) *\}\}")
_TEMPLATE_EDGE = re.compile(r"\{\{|\}\}")
_TABLE_LINE = re.compile(
    r"[ \t\v:]*(?:(?P<start>\{\|)|(?P<end>\|\})|(?P<row>\|-))|[ \t\v]*[|!]"
    r"| *\v.*(?:\|\||!!|\b(?:class|style|colspan|rowspan|align|bgcolor|width) *=)"  # a template began the row
)
_TAG_BEFORE_TABLE_EDGE = re.compile(r">(?=[ \t\v:]*(?:\{\||\|\}))")  # as in <div class="wide">{|
_AFTER_TABLE = re.compile(r"=.*=\s*$| *\v\s*$")  # a heading, or a template such as {{end}}
_VARIANTS = re.compile(r"-\{(?:([A-Za-z; -]*)\|)?([^{}]*)\}-")
_FIRST_VARIANT = re.compile(r"(?:[^:;]*=>)?\s*(?:[a-z]{2,3}-[a-zA-Z-]+|zh|sr)\s*:((?:&#?\w+;|[^;])*)")
_SCHEME = r"(?:https?://|ftp://|//|mailto:)"
_WEB_LINK = re.compile(rf"\[{_SCHEME}[^\s\[\]]*(?: ((?:[^\[\]\n]|\[\[[^\[\]\n]*\]\])*))?\]")
_ADDRESS = re.compile(r"https?://[^\s<>\[\]|]*")
_INNERMOST_LINK = re.compile(r"\[\[([^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*)\]\]")
_LINKS_IN_LINKS = 4
# A dump does not list a namespace's other names. So categories are also known by standing on lines of their own,
# and files by their extensions.
_CATEGORY_LINE = re.compile(r"\n(?:[ \v]*\[\[[^\W\d][^\[\]|:\n]*:[^\s\[\]][^\[\]\n]*\]\])+[ \v]*(?=\n)")
_FILE_NAME = re.compile(
    r"\.(?:jpe?g|png|svg|gif|tiff?|webp|og[agv]|webm|wav|mp3|flac|midi?|pdf|djvu)\s*$", re.I
)
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z-]+)?|simple")
_BREAK = re.compile(r"</?(?:[bh]r|p|div|center|poem|[oud]l|li|d[dt]|t[dhr]|h\d|blockquote)\b[^<>]*>", re.I)
_TAG = re.compile(r"</?[A-Za-z][^<>\n]*>")
_EMPHASIS = re.compile("(''+)")
_SWITCH = re.compile(r"__[^\W_a-z]+(?:_[^\W_a-z]+)*__")
_HEADING = re.compile(r"\n={1,6}([^\n]*[^=\s])[ =]*=(?=\s)")
_LINE_MARK = re.compile(r"\n\v*(?:[*#:;]+|----+)")


def _without_templates(text: str) -> str:
    """Put _TEMPLATE in the place of each template, with all that is nested in it."""
    kept: list[str] = []
    opened: list[int] = []  # where in `kept` each open template starts
    done = 0
    for edge in _TEMPLATE_EDGE.finditer(text):
        kept.append(text[done : edge.start()])
        done = edge.end()
        if edge[0] == "{{":
            opened.append(len(kept))
        elif opened:
            del kept[opened.pop() :]
        kept.append(_TEMPLATE)
    return "".join([*kept, text[done:]])


def _without_tables(text: str) -> str:
    """Drop all tables.

    Templates may open and close them unseen, so a line counts as a cell's only if more of the same table follows it.
    """
    kept: list[str] = []
    depth = 0
    prose = 0  # kept[:prose] is outside any table
    for line in _TAG_BEFORE_TABLE_EDGE.sub(">\n", text).split("\n"):
        if not (markup := _TABLE_LINE.match(line)):
            kept.append(line)
            if depth and _AFTER_TABLE.match(line):
                depth = 0
            continue
        if depth and not markup["start"]:
            del kept[prose:]
        if markup["start"]:
            depth += 1
        elif markup["end"]:
            depth = max(depth - 1, 0)
        elif markup["row"]:
            depth = max(depth, 1)
        prose = len(kept)
        kept.append(line[markup.end() :] if markup["end"] else "")
    return "\n".join(kept)


def _without_emphasis(line: str) -> str:
    """Drop the runs of apostrophes that mean italic (2), bold (3) or both (5).

    By MediaWiki's rules, an apostrophe stays of a run that is too long, or that nothing closes.
    """
    pieces = _EMPHASIS.split(line)
    texts = pieces[::2]  # each stands before the run with the same number
    runs = list(map(len, pieces[1::2]))
    for number, run in enumerate(runs):
        if run == 4 or run > 5:
            texts[number] += "'"
            runs[number] = 3 if run == 4 else 5
    is_italic_open = (runs.count(2) + runs.count(5)) % 2
    is_bold_open = (runs.count(3) + runs.count(5)) % 2
    bold = [number for number, run in enumerate(runs) if run == 3]
    if bold and is_italic_open and is_bold_open:
        texts[min(bold, key=lambda number: _badness_of_apostrophe_after(texts[number]))] += "'"
    return "".join(texts)


def _badness_of_apostrophe_after(text: str) -> tuple[bool, bool]:
    """Rank a place for an apostrophe: it is best after a word of one letter, and worst after a space."""
    return text[-1:] in " ", text[-2:-1] not in " "


def _one_variant(rule: re.Match[str]) -> str:
    """Return the first spelling of a word that a wiki such as the Chinese gives in several scripts."""
    if {"H", "T", "-"}.intersection((rule[1] or "").replace(" ", "").split(";")):  # flags that show nothing
        return ""
    first = _FIRST_VARIANT.match(rule[2])
    return first[1].strip() if first else rule[2]


def _without_blocks(text: str) -> str:
    """Drop what holds no prose: comments, references, formulas, templates, tables and categories."""
    text = _COMMENT.sub("", text)
    text = _NOWIKI.sub(lambda literal: _NOTHING + (literal[1] or "").translate(_ESCAPES), text)
    text = _ELEMENT.sub(" ", text)
    text = _APOSTROPHE_TEMPLATE.sub(r"&#39;\1", text)
    text = _without_templates(text)
    text = _VARIANTS.sub(_one_variant, text)
    text = _without_tables(text)
    return _CATEGORY_LINE.sub("\n", text)


def _without_formatting(text: str) -> str:
    """Drop tags and the marks of headings and lists, and keep the text that they format."""
    text = _BREAK.sub(" ", text)
    text = _TAG.sub("", text)
    text = _SWITCH.sub(" ", text)
    text = _HEADING.sub(r"\n\n\1\n", text)
    text = _LINE_MARK.sub("\n", text)
    return text.replace(_NOTHING, "")


class Wikitext:
    """Strips the markup of one wiki's articles.

    `hidden` has the wiki's own names for the namespaces of files and categories, whose links are no part of a
    sentence. `media` has its name for links to a file, which are. The English and Chinese names hold everywhere.
    """

    def __init__(self, hidden: Iterable[str] = (), media: Iterable[str] = ()) -> None:
        self._hidden = {name.casefold() for name in ("File", "Image", "Category", "分类", "分類", *hidden)}
        self._media = {name.casefold() for name in ("Media", "媒体", "媒體", *media)}

    def _label(self, link: re.Match[str]) -> str:
        """Return what a reader sees of a link."""
        target, _, label = link[1].partition("|")
        if ":" not in target:
            return label or target
        prefix, _, name = target.lstrip(": ").partition(":")
        namespace = prefix.replace("_", " ").strip().casefold()
        if namespace in self._media:
            return label or " "
        is_hidden = namespace in self._hidden or _FILE_NAME.search(target)
        is_foreign = _LANGUAGE.fullmatch(prefix)
        if target.lstrip().startswith(":"):  # which makes any link an ordinary one
            return label or (name if name and (is_hidden or is_foreign) else target.lstrip(": "))
        if is_hidden or (is_foreign and not label):
            return " "
        return label or target

    def plain(self, markup: str) -> str:
        """Return what a reader of the page sees as prose. What is taken out from between words leaves a space."""
        text = _without_blocks(f"\n{markup}\n")
        text = _WEB_LINK.sub(r" \1", text)
        text = _ADDRESS.sub(" ", text)
        text = "\n".join(_without_emphasis(line) if "''" in line else line for line in text.split("\n"))
        for _ in range(_LINKS_IN_LINKS):
            if "[[" in text:
                text = _INNERMOST_LINK.sub(self._label, text)
        text = html.unescape(_without_formatting(text))
        return text.replace("\xa0", " ").replace(_TEMPLATE, " ").strip()
