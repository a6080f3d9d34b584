"""MediaWiki's XML dumps, such as Wikipedia's: the text of each article."""

import collections
import itertools
import re
import warnings
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers.expat import errors as expat

from fastcbow.system.threads import ThreadPool

from .text import LONGEST_RECORD, TextStream, too_long
from .wikitext import Wikitext

# The keys of namespaces, which are the same in every wiki.
_MEDIA = "-2"
_MAIN = "0"
_FILE = "6"
_CATEGORY = "14"
_REDIRECT = re.compile(r"\s*#REDIRECT", re.IGNORECASE)
_CUT_OFF = (expat.XML_ERROR_NO_ELEMENTS, expat.XML_ERROR_UNCLOSED_TOKEN, expat.XML_ERROR_PARTIAL_CHAR)


def _read_ahead(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Give the chunks, while a thread reads the next. Unpacking a dump takes as long as stripping its markup."""
    with ThreadPool(1) as pool:
        following = pool.submit(next, chunks, None)
        while (chunk := following.result()) is not None:
            following = pool.submit(next, chunks, None)
            yield chunk


def _events(stream: TextStream, errors: str) -> Iterator[tuple[str, Element]]:
    """Give the start and the end of each element, and explain XML that is damaged or cut off."""
    parser: XMLPullParser = XMLPullParser(("start", "end"))
    unended = 0  # bytes since an element last began or ended
    try:
        for chunk in _read_ahead(stream.chunks):
            parser.feed(chunk)
            events = list(parser.read_events())
            unended = 0 if events else unended + len(chunk)
            if unended > LONGEST_RECORD:
                raise too_long(stream.origin.name, "no wiki has such a page")
            yield from events  # type: ignore[misc]
        parser.close()
    except (ParseError, EOFError) as error:  # the second is from a compressed file
        if isinstance(error, ParseError) and (cause := expat.messages[error.code]) not in _CUT_OFF:
            place = stream.origin.line(error.position[0])
            raise ValueError(f"{place} is not well-formed XML ({cause})") from None
        if errors != "ignore":
            cure = 'fetch it again, or read its whole pages with --errors ignore (errors="ignore" in Python)'
            raise ValueError(f"{stream.origin.name} is cut off; {cure}") from None
        warnings.warn(f"{stream.origin.name} is cut off; only its whole pages were read", stacklevel=2)
    yield from parser.read_events()  # type: ignore[misc]


def _site_and_pages(stream: TextStream, errors: str) -> Iterator[Element]:
    """Give the children of the root, and drop each after use. A page keeps only its last revision."""
    parents: list[Element] = []
    for event, element in _events(stream, errors):
        if event == "start":
            element.tag = element.tag.rpartition("}")[2]
            if not parents and element.tag != "mediawiki":
                raise ValueError(f"{stream.origin.name} is no MediaWiki dump: it starts with <{element.tag}>")
            parents.append(element)
            continue
        parents.pop()
        if len(parents) == 1:
            yield element
            parents[0].remove(element)
        elif element.tag == "revision" and (earlier := parents[-1].find("revision")) is not element:
            parents[-1].remove(earlier)  # type: ignore[arg-type]


def articles(stream: TextStream, errors: str) -> Iterator[str]:
    """Give the prose of each article. With `errors="ignore"`, a dump that is cut off gives its whole pages."""
    namespaces: dict[str, str] = {}  # each name's key
    wikitext = Wikitext()
    skipped: collections.Counter[str] = collections.Counter()
    has_articles = False
    for page in _site_and_pages(stream, errors):
        if page.tag == "siteinfo":
            namespaces = {name.text: name.get("key", "") for name in page.iter("namespace") if name.text}
            wikitext = Wikitext(
                hidden=[name for name, key in namespaces.items() if key in (_FILE, _CATEGORY)],
                media=[name for name, key in namespaces.items() if key == _MEDIA],
            )
            continue
        texts = _wikitexts_of(page)
        markup = "\n\n".join(texts)
        if _namespace_of(page, namespaces) != _MAIN:
            skipped["of other namespaces than the main one"] += 1
        elif page.find("redirect") is not None or _REDIRECT.match(markup):
            skipped["redirects"] += 1
        elif plain := wikitext.plain(markup):
            has_articles = True
            yield plain
        else:
            skipped["without prose" if texts else "of another content model than wikitext"] += 1
    if skipped and not has_articles:
        kinds = " or ".join(f"{kind} ({count:,})" for kind, count in skipped.most_common())
        cure = "Take a dump named pages-articles, or save the text of these pages as plain text"
        raise ValueError(f"{stream.origin.name} has no articles: its pages are {kinds}. {cure}")


def _namespace_of(page: Element, namespaces: dict[str, str]) -> str:
    """Return the key of a page's namespace. Old dumps show it only in the title."""
    prefix, colon, _ = page.findtext("title", "").partition(":")
    by_title = namespaces.get(prefix, _MAIN) if colon else _MAIN
    return page.findtext("ns", by_title).strip()


def _wikitexts_of(page: Element) -> list[str]:
    """Return the markup of each of a page's slots that holds wikitext, and not JSON or code."""
    slots = itertools.chain(page.iterfind("revision"), page.iterfind("revision/content"))
    return [slot.findtext("text", "") for slot in slots if slot.findtext("model", "wikitext") == "wikitext"]
