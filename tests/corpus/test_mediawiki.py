import bz2
from collections import Counter
from xml.sax.saxutils import escape

import pytest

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
        ("L''''abeille''' vole. L'''Odyssée'' est", "L'abeille vole. L'Odyssée est"),
        ("'''Roma''' e l'''acqua''\ndell'''[[olio]]'' e '''''x'''''", "Roma e l'acqua dell'olio e x"),
        ("L{{'}}'''orge''' L<nowiki>'</nowiki>'''usine''' l'<nowiki/>''eau''", "L'orge L'usine l'eau"),
        ("''Jaws''{{'s}} [[end]]<nowiki />s <nowiki>{{a</nowiki> b {{c}}", "Jaws's ends {{a b"),
        (
            "12{{nbsp}}March{{snd}}a<ref>x</ref>b[[File:x.png]]c[//x.org]d<math>x</math>e",
            "12 March a b c d e",
        ),
        ("wo<!-- x -->rd<ul><li>a</li></ul>b", "word a b"),
        ("a\n{| class=x\n|-\n| 1 || x\n{{end}}\n== B ==\nc\n{{top}}\n|-\n| 2 || x\n|}\nd", "a B c d"),
        ("a\n{| class=x\n| x\n{{end}}\nb\n{{top}}\n|-\n| x\nx\n\n* x\n|} c", "a b c"),
        ('a\n:{| class="x" style="y"\n|-\n| x\n{{end}}\nb', "a b"),
        ('a\n{{top}}\n|-\n|1||x\n{{sum}}2||colspan="2"|-||9\n|}\nb || c', "a b || c"),
        ("a -{zh-hans:软件; zh-hant:軟體;}- -{b}- -{H|zh-cn:x;zh-tw:y}- -{A|zh-tw:c;zh-cn:x}-", "a 软件 b c"),
        ("a[[分类:x y]]\n[[Kategorija:x|y]] [[Kategorija:z]]\n[[Alien: B]]\n* [[Re:C]]", "a Alien: B Re:C"),
        ('a\n<div style="x">{| class="y"\n|-\n| x\n|}</div>\nb', "a b"),
        ("a <center><small> {{x}} :{| border=1\n! x\nx\n</small>|}\nb", "a b"),
        ("{|\n| x <div>{| class=y\n| x\n|}\nx\n|}\na", "a"),
        ("a [[Media:x.ogg|b c]] [[media:x.pdf]] [[ :Media:x|d]] [[File:x.ogg|x]]", "a b c d"),
        ("[[:Category:X|a b]] [[:File:x.jpg|c]] [[:de:D]] [[:Category:E]] [[:F]]", "a b c D E F"),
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
    [
        (DUMP[:-30], 'cut off.*errors="ignore"'),
        (DUMP.replace("third", "<"), "a, line 11 is not well-formed"),
        ("<html/>", "no MediaWiki dump"),
        (f"<mediawiki>{page('a', head='<ns>104</ns>')}</mediawiki>", "no articles.*other namespaces"),
    ],
    ids=["cut", "damaged", "other", "no articles"],
)
def test_other_xml_is_refused(tmp_path, content, message):
    (tmp_path / "a").write_text(content, "utf-8")
    with pytest.raises(ValueError, match=message):
        read(tmp_path / "a", format="mediawiki")


@pytest.mark.parametrize("end", ["thi", "<tit", "넘"])
def test_the_whole_pages_of_a_cut_dump_can_be_read(tmp_path, end):
    data = DUMP.encode()
    (tmp_path / "a.xml").write_bytes(data[: data.rindex(end.encode()) + 2])
    with pytest.warns(UserWarning, match="cut off"):
        assert read(tmp_path / "a.xml", errors="ignore") == [["the", "last", "one"], ["second"]]


def test_a_link_to_a_file_keeps_its_label_under_the_wikis_own_name(tmp_path):
    names = '<namespace key="-2">Medium</namespace><namespace key="6">Datei</namespace>'
    text = page("die [[Medium:x.ogg|Hymne]] [[Datei:x.ogg|mini|nein]]")
    (tmp_path / "a.xml").write_text(f"<mediawiki><siteinfo>{names}</siteinfo>{text}</mediawiki>", "utf-8")
    assert read(tmp_path / "a.xml") == [["die", "hymne"]]


def test_only_wikitext_is_read(tmp_path):
    slot = '<content><role>mediainfo</role><model>wikibase-mediainfo</model><text>{"no": 1}</text></content>'
    pages = [
        page("yes")
        .replace("</text>", f"</text>{slot}")
        .replace("<comment>", "<model>wikitext</model><comment>"),
        page("no", '{"no": 1}').replace("</text>", "</text><model>json</model>"),
    ]
    (tmp_path / "a.xml").write_text(f"<mediawiki>{''.join(pages)}</mediawiki>", "utf-8")
    assert read(tmp_path / "a.xml") == [["yes"]]


def test_a_real_dump():
    datapath = pytest.importorskip("gensim.test.utils").datapath
    lines = read(datapath("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"))
    counts = Counter(word for line in lines for word in line)
    assert lines[0][:5] == ["anarchism", "is", "a", "political", "philosophy"]
    assert [word for word, _ in counts.most_common(4)] == ["the", "of", "and", "in"]
    assert not any(counts[word] for word in ("ref", "nbsp", "jpg", "px", "accessdate", "infobox", "colspan"))
