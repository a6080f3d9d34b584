"""Paragraphs, and text that is judged by its looks."""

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
    read_options = {"unit": "paragraph", "tokenizer": tokenizer, "format": "text"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block)
        assert read(path, **read_options) == read(io.StringIO(content), **read_options) == expected
        assert read([content, content], **read_options) == expected * 2


@pytest.mark.parametrize("width", [50, 72, 100])
@pytest.mark.parametrize("is_bare", [False, True])
def test_wrapped_text_is_read_by_paragraphs(tmp_path, paragraphs, width, is_bare):
    texts = [" ".join(line) for line in read(paragraphs)] if is_bare else paragraphs
    for name in "ab":
        (tmp_path / name).write_text("\n\n".join(textwrap.fill(text, width) for text in texts), "utf-8")
    assert read(tmp_path) == read(tmp_path, unit="paragraph") == read(texts * 2)
    assert read(tmp_path, unit="line") == read(
        (tmp_path / "a").read_text("utf-8").splitlines() * 2, unit="line"
    )


def test_sound_text_is_read_by_lines(tmp_path, paragraphs):
    sentences = [[part] for text in paragraphs for part in re.split(r"(?<=[.?!]) ", text.strip())]
    even = [[part] for (part,) in sentences if 50 < len(part) < 80]
    tagged = [["<s>", "a", "<unk>", "</s>"]] * 50
    commas = [["Well, the king met the queen."]] * 50
    for lines in (sentences, even, tagged, commas, topic_lines(200), zipf_lines(3000, 500)):
        assert len(read(write_lines(tmp_path / "a.txt", lines))) == len(lines)
