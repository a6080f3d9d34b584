"""MediaWiki's XML dumps, such as Wikipedia's: the text of each article."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from . import records
from .records import Batch, batched, too_long
from .text import Text
from .wikitext import Wikitext

_MEDIA_FILE_CATEGORY = ("-2", "6", "14")  # the namespaces whose links are no part of a sentence


def _read_ahead(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Unpacking a dump takes as long as stripping it, and can run beside that."""
    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(next, chunks, None)
        while (chunk := following.result()) is not None:
            following = pool.submit(next, chunks, None)
            yield chunk


def _elements(text: Text) -> Iterator[tuple[str, Element]]:
    """Each element as it ends. A page is dropped after that, and so are all but the last of its revisions."""
    parser: XMLPullParser = XMLPullParser(("start", "end"))
    parents: list[Element] = []
    unended = 0
    try:
        for chunk in _read_ahead(text.chunks):
            parser.feed(chunk)
            unended += len(chunk)
            for event, element in parser.read_events():  # type: ignore[misc]
                assert isinstance(element, Element)
                tag = element.tag.rpartition("}")[2]
                if event == "start":
                    if not parents and tag != "mediawiki":
                        raise ValueError(f"{text.origin.name} is no MediaWiki dump: it starts with <{tag}>")
                    parents.append(element)
                    continue
                parents.pop()
                yield tag, element
                if len(parents) == 1 or tag == "revision":
                    parents[-1].remove(element)
                    unended = 0
            if unended > records.LONGEST_RECORD:
                raise too_long(text.origin.name, "no wiki has such a page")
        parser.close()
    except ParseError as error:
        raise ValueError(
            f"{text.origin.line(error.position[0])} is not well-formed XML ({str(error).partition(':')[0]}); "
            "if the dump is cut off, fetch it again"
        ) from None


def _articles(text: Text) -> Iterator[str]:
    namespaces: dict[str, str] = {}
    wikitext, markup = Wikitext([]), ""
    for tag, element in _elements(text):
        if tag == "namespace" and element.text:
            namespaces[element.text] = element.get("key", "")
        elif tag == "siteinfo":
            wikitext = Wikitext([name for name, key in namespaces.items() if key in _MEDIA_FILE_CATEGORY])
        elif tag == "text":
            markup = element.text or ""
        elif tag == "page":
            prefix, colon, _ = element.findtext("{*}title", "").partition(":")
            namespace = element.findtext("{*}ns", namespaces.get(prefix, "0") if colon else "0")
            is_redirect = (
                element.find("{*}redirect") is not None or markup.lstrip()[:9].upper() == "#REDIRECT"
            )
            if namespace.strip() == "0" and not is_redirect and (plain := wikitext.plain(markup)):
                yield plain
            markup = ""


def mediawiki_batches(text: Text) -> Iterator[Batch]:
    return batched(enumerate(_articles(text), 1), lambda number: f"{text.origin.name}, article {number:,}")
