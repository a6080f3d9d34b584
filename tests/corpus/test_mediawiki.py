import bz2
from collections import Counter
from xml.sax.saxutils import escape

import pytest
from gensim.test.utils import datapath

from fastcbow.corpus.sources.wikitext import Wikitext
from tests.corpus.spelling_out import read


def page(*revisions, title="A", head="<ns>0</ns>"):
    texts = "".join(
        f"<revision><comment>no</comment><text>{escape(text)}</text></revision>" for text in revisions
    )
    return f"<page><title>{title}</title>{head}{texts}</page>\n"


DUMP = (
    '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n<siteinfo><namespaces><namespace key="0"/>'
    '<namespace key="1">Talk</namespace><namespace key="14">분류</namespace></namespaces></siteinfo>\n'
    + page("no", "The '''last''' one[[분류:no]]\n\nsecond")
    + page("no", head="<ns>1</ns>")
    + page("no", title="Talk:A", head="")
    + page("#넘겨주기 [[no]]", head='<ns>0</ns><redirect title="B"/>')
    + page("#redirect [[no]]")
    + page("")
    + page("third", title="Star Trek: A", head="")
    + "</mediawiki>\n"
)


@pytest.mark.parametrize(
    ("markup", "plain"),
    [
        ("a {{b|{{c|1}}|d=[[e]]}} f", "a f"),
        ("a {{never closed", "a never closed"),
        ('a<ref name="x/y">b {{c}}</ref> d<ref name=e /> f<REF>g</ref>', "a d f"),
        ("a <math>\\frac{{1}{2}</math> <!-- b --> c<br/>d <small>e</small>", "a c d e"),
        ("[[a]]s [[b|c d]] [[Star Trek: E]]", "as c d Star Trek: E"),
        ("a [[File:b.jpg|thumb|c [[d|e]] [http://x.org f] [g]]] [[Bild:h.PNG|i]] j", "a j"),
        ("a [[Category:B|c]] [[de:D]] [[wikt:e|f]]", "a f"),
        ("a [https://x.org/y b c] [//x.org] http://x.org/z d", "a b c d"),
        ('a\n{| class="x"\n|-\n| b\n{|\n|c\n|}\nmore\n|}\nd', "a d"),
        ("{{table start}}\n|-\n| a\n! b\n|}\nc", "c"),
        ("== A ==\n* ''b''&nbsp;c &amp; d\n#: e __NOTOC__", "A b c & d e"),
    ],
)
def test_markup(markup, plain):
    assert " ".join(Wikitext([]).plain(markup).split()) == plain


@pytest.mark.parametrize("name", ["a.xml.bz2", "enwiki-pages-articles1.xml-p1p41242.bz2"])
def test_only_articles_are_read(tmp_path, name):
    (tmp_path / name).write_bytes(bz2.compress(DUMP[:300].encode()) + bz2.compress(DUMP[300:].encode()))
    assert read(tmp_path / name) == [["the", "last", "one"], ["second"], ["third"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [(DUMP[:-30], "a, line 11 is not well-formed.*cut off"), ("<html/>", "no MediaWiki dump")],
    ids=["cut", "other"],
)
def test_other_xml_is_refused(tmp_path, content, message):
    (tmp_path / "a").write_text(content, "utf-8")
    with pytest.raises(ValueError, match=message):
        read(tmp_path / "a", format="mediawiki")


def test_a_real_dump():
    lines = read(datapath("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"))
    counts = Counter(word for line in lines for word in line)
    assert lines[0][:5] == ["anarchism", "is", "a", "political", "philosophy"]
    assert [word for word, _ in counts.most_common(4)] == ["the", "of", "and", "in"]
    assert not any(counts[word] for word in ("ref", "nbsp", "jpg", "px", "accessdate", "infobox", "colspan"))
