"""Paragraphs, and the warnings about text that reading would damage."""

import io
import lzma
import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastcbow.corpus.sources import text
from tests.corpus.spelling_out import read
from tests.samples import topic_lines, write_lines, zipf_lines


@pytest.fixture(scope="module")
def paragraphs(austen):
    with lzma.open(austen, "rt", encoding="utf-8") as file:
        return [line for line in file.readlines(50_000) if line.strip()]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.text("ab \t\r\n", max_size=30), st.sampled_from([3, 1 << 20]), st.sampled_from(["words", str.split])
)
def test_paragraphs_end_at_blank_lines(tmp_path_factory, content, block, tokenizer):
    (path := tmp_path_factory.getbasetemp() / "paragraphs").write_bytes(content.encode())
    expected = [
        words for part in re.split(r"\n\s*\n", re.sub("\r\n?", "\n", content)) if (words := part.split())
    ]
    how = {"unit": "paragraph", "tokenizer": tokenizer, "format": "text"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "PART_BYTES", block)
        assert read(path, **how) == read(io.StringIO(content), **how) == expected
        assert read([content, content], **how) == expected * 2


@pytest.mark.parametrize("width", [50, 72, 100])
@pytest.mark.parametrize("is_bare", [False, True])
def test_wrapped_text_warns_once_and_is_mended_by_the_unit(tmp_path, paragraphs, width, is_bare):
    texts = [" ".join(line) for line in read(paragraphs)] if is_bare else paragraphs
    for name in "ab":
        (tmp_path / name).write_text("\n\n".join(textwrap.fill(text, width) for text in texts), "utf-8")
    with pytest.warns(UserWarning, match="wrapped.*--unit paragraph") as caught:
        assert read(tmp_path) == read(tmp_path, unit="line")
    assert len(caught) == 1
    assert read(tmp_path, unit="paragraph") == read(texts * 2)


def test_sound_text_gets_no_warning(tmp_path, paragraphs):
    sentences = [[part] for text in paragraphs for part in re.split(r"(?<=[.?!]) ", text.strip())]
    even = [[part] for (part,) in sentences if 50 < len(part) < 80]
    tagged = [["<s>", "a", "<unk>", "</s>"]] * 50
    commas = [["Well, the king met the queen."]] * 50
    for lines in (sentences, even, tagged, commas, topic_lines(200), zipf_lines(3000, 500)):
        assert len(read(write_lines(tmp_path / "a.txt", lines))) == len(lines)


@pytest.mark.parametrize(
    ("name", "content", "cure"),
    [
        ("a.txt", '{"text": "a b"}\n', "--format jsonl"),
        ("a.json", '[\n  {\n    "text": "a b"\n  }\n]', "--format jsonl"),
        ("a.csv", "id,review\n1,good\n2,cold soup\n", "'id', 'review'.*--field"),
        ("a.txt", "title;body\nTea;it was good\nSoup;it was cold\n", "--format csv"),
        ("a.txt", "1\tIt was good, he said.\n2\tIt was cold.\n", "--format tsv"),
        ("a.txt", "<mediawiki><page/></mediawiki>", "--format mediawiki"),
        ("a.html", "<p>a</p><p>b</p><p>c</p>", "markup"),
    ],
)
def test_syntax_that_is_read_as_text_warns_once(tmp_path, name, content, cure):
    (path := tmp_path / name).write_text(content)
    with pytest.warns(UserWarning, match=cure) as caught:
        assert read([path, path]) == read(path, format="text") * 2
    assert len(caught) == 1


def test_shredded_ids_warn():
    baskets = ["SKU-3-17 SKU-4-02 SKU-3-11", "SKU-4-02 SKU-9-17"]
    with pytest.warns(UserWarning, match='SKU-3-17.*tokenizer="whitespace"'):
        read(baskets)
    assert read(baskets, tokenizer="whitespace") == list(map(str.split, baskets))
