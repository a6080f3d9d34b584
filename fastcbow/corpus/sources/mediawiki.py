"""MediaWiki's XML dumps, such as Wikipedia's: the text of each article."""

import collections
import itertools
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
_CUT_OFF = (expat.XML_ERROR_NO_ELEMENTS, expat.XML_ERROR_UNCLOSED_TOKEN, expat.XML_ERROR_PARTIAL_CHAR)


def _read_ahead(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Unpacking a dump takes as long as stripping it, and can run beside that."""
    with ThreadPool(1) as pool:
        following = pool.submit(next, chunks, None)
        while (chunk := following.result()) is not None:
            following = pool.submit(next, chunks, None)
            yield chunk


def _events(stream: TextStream, errors: str) -> Iterator[tuple[str, Element]]:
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
    """The children of the root, each dropped after use. A page keeps only its last revision."""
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
    """With `errors="ignore"`, a dump that is cut off gives its whole pages."""
    namespaces: dict[str, str] = {}
    wikitext, skipped, found = Wikitext([]), collections.Counter[str](), False
    for page in _site_and_pages(stream, errors):
        if page.tag == "siteinfo":
            namespaces = {name.text: name.get("key", "") for name in page.iter("namespace") if name.text}
            wikitext = Wikitext(
                hidden=[name for name, key in namespaces.items() if key in (_FILE, _CATEGORY)],
                media=[name for name, key in namespaces.items() if key == _MEDIA],
            )
            continue
        prefix, colon, _ = page.findtext("title", "").partition(":")
        namespace = page.findtext("ns", namespaces.get(prefix, "0") if colon else "0").strip()
        slots = itertools.chain(page.iterfind("revision"), page.iterfind("revision/content"))
        texts = [s.findtext("text", "") for s in slots if s.findtext("model", "wikitext") == "wikitext"]
        markup = "\n\n".join(texts)
        if namespace != "0":
            skipped["of other namespaces than the main one"] += 1
        elif page.find("redirect") is not None or markup.lstrip()[:9].upper() == "#REDIRECT":
            skipped["redirects"] += 1
        elif plain := wikitext.plain(markup):
            found = True
            yield plain
        else:
            skipped["without prose" if texts else "of another content model than wikitext"] += 1
    if skipped and not found:
        kinds = " or ".join(f"{kind} ({count:,})" for kind, count in skipped.most_common())
        cure = "Take a dump named pages-articles, or save the text of these pages as plain text"
        raise ValueError(f"{stream.origin.name} has no articles: its pages are {kinds}. {cure}")
