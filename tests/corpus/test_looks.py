"""Paragraphs, and text that is judged by its looks."""

import io
import lzma
import re
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastcbow.corpus.sources import text
from fastcbow.corpus.tokenizers import BUILT_IN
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


def saved(tmp_path, name, content):
    (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode())
    return path


@pytest.mark.parametrize(
    ("name", "content", "cure"),
    [
        ("a.csv", "id,review\n1,good\n2,cold soup\n", "'id', 'review'.*--field"),
        ("a.txt", "title;body\nTea;it was good\nSoup;it was cold\n", "'title', 'body'.*--field"),
        ("a.csv", "user,item\n" + "ann,tea\nbob,jam\nann,jam\n" * 3, "'user', 'item'.*--group-by"),
        ("a.csv", "276,780,858350384\n599,7624,1519235950\n483,1320,1215895327\n", "no header"),
        ("a.txt", "1\tIt was good, he said.\n2\tIt was cold.\n", "no header"),
        (
            "a.csv",
            "pos,It was good tea, he said\nneg,It was too cold for me\nneg,No, no, it was not good\n",
            "header",
        ),
        ("a.txt", "__label__pos good tea\n__label__neg cold soup\n", "label"),
        ("a.txt", '{"body": "a b"}\n', "no field 'text'; it has 'body'"),
        ("a.txt", "<p>a</p><p>b</p><p>c</p>", "markup"),
        ("a", "<!DOCTYPE html>\n<title>Sign in", "web page"),
        ("a.txt", "The [[river]] meets the [[sea|ocean]] at [[Dover]].", "markup"),
        ("a.txt", "SKU-3-17 SKU-4-02 SKU-3-11\nSKU-4-02 SKU-9-17", 'SKU-3-17.*tokenizer="whitespace"'),
        ("a.txt", "71053 22752 21730\n22633 85123A 22632", '85123A.*tokenizer="whitespace"'),
        ("a.txt", "texts/a.txt\ntexts/b.txt\ntexts/c.txt\ntexts/d.txt\n", "texts/a.txt"),
        ("a.txt", "C:\\My texts\\a.txt\nC:\\My texts\\b.txt\n", "list of paths"),
        ("a.csv", "kind,body\nimage,cat\nnote,hello\n", "'kind', 'body'.*--field"),
        ("a.txt", "1 good tea today\n0 cold soup again\n", "label"),
        ("a.html", "<div class='a'>good tea</div>", "markup"),
        ("a.txt", "3f2504e0-4f89-11d3-9a0c-0305e82c3301 3f2504e0-4f89-11d3-9a0c-0305e82c3302\n" * 3, "ids"),
        ("a.txt", "今天的天气非常好，我们一起去公园散步吧。\n", "without spaces.*tokenizer="),
    ],
    ids=lambda value: value[:20],
)
def test_any_file_of_a_folder_is_refused_unless_it_is_said_to_be_text(tmp_path, name, content, cure):
    for number in range(20):
        saved(tmp_path, f"{number}{name}", "Good tea and fresh bread.")
    path = saved(tmp_path, name, content)
    with pytest.raises(ValueError, match=f"{re.escape(str(path))}.*{cure}"):
        read(tmp_path)
    assert read(path, format="text") == list(filter(None, map(BUILT_IN["words"], content.split("\n"))))


@pytest.mark.parametrize(
    "content",
    [
        "milk,bread\ntea,milk\nbread,tea\nmilk,tea\n" * 5,
        "1,2,3\n3,1,2\n2,3,1\n" * 5,
        "user_1 item_7 item_9\n" * 9,
        "\tThe first paragraph, indented.\n\tAnd then the second one.\n" * 5,
        "[1, 2] showed that a < b and c > d.\nThey were right.",
        "int main() {\n\tint a[2][2] = {{1,2},{3,4}};\n\tx = a[b[0]];\n\treturn x;\n}\n" * 5,
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_prose_code_and_baskets_are_read_as_they_are(tmp_path, name, content):
    assert read(saved(tmp_path, name, content)) == read(content.split("\n"), format="text")


@pytest.mark.parametrize(
    ("name", "line"),
    [
        (
            "a.txt",
            '10.0.0.{0} - - [10/Oct/2000:13:55:3{0} -0700] "GET /{0} HTTP/1.0" 200 "Mozilla (Win98; I ;Nav)"',
        ),
        ("a.txt", "2024-01-01 12:00:0{0} | INFO | main:12 - the request was handled"),
        ("a.txt", "2016-09-28 04:30:3{0}, Info    CBS    Loaded the servicing stack"),
        ("a.log.1", "20171223-22:15:2{0}|Step_LSC|30002312|on stand step changed"),
        ("a.h", "#  define access{0}\t_access"),
        ("a.txt", "\tOPERATOR\t{0}\t< (a, b) FOR c,"),
        ("a.md", '<a href="v{0}.md">{0}</a>'),
    ],
    ids=lambda value: value[:20],
)
def test_logs_and_code_are_read_by_lines(tmp_path, name, line):
    lines = list(map(line.format, range(9)))
    assert read(saved(tmp_path, name, "\n".join(lines))) == list(map(BUILT_IN["words"], lines))


def test_ids_in_a_file_that_is_only_named_like_a_log_are_not_cut_up(tmp_path):
    assert (
        read(saved(tmp_path, "clicks.log", "SKU-3 SKU-17 SKU-4\n" * 9)) == [["SKU-3", "SKU-17", "SKU-4"]] * 9
    )


def test_no_module_of_this_package_is_refused():
    assert read(sorted(Path(text.__file__).parents[2].rglob("*.py")))


@pytest.mark.parametrize(
    ("written", "lines"),
    [
        ('a<BR/>b <a href="x">c</a> &quot;d&#39;s&amp;amp; <script>no</script>', "a|b c d's"),
        ("a\\nb\\r\\nc \\nu", "a|b|c nu"),
        ('<video src="a.mp4">a</video><o:p>b</o:p>', "a b"),
        ("if a <b and c> d &e List<String>", "if a b and c d e list string"),
    ],
)
def test_html_and_written_line_ends_in_records(written, lines):
    assert read([{"text": written}]) == read([written]) == [line.split() for line in lines.split("|")]
    assert read([{"text": written}], tokenizer="words") == [BUILT_IN["words"](written)]


def test_reviews_in_plain_files_lose_their_line_breaks(tmp_path):
    assert read(saved(tmp_path, "a.txt", "A fine film.<br /><br />See it")) == [
        ["a", "fine", "film"],
        ["see", "it"],
    ]


def test_lists_of_names_are_tokens_and_lists_of_sentences_are_not():
    names = [["WHITE HANGING HEART T-LIGHT HOLDER", "Lord of the Rings (2001)", "Monsters, Inc."]]
    assert read(names) == read([{"text": names[0]}]) == names
    sentences = [["it was good tea", "it was cold soup"]]
    with pytest.raises(ValueError, match="whole sentences"):
        read(sentences)
    assert read(sentences, tokenizer="whitespace") == sentences
    assert read([{"text": sentences[0]}]) == list(map(str.split, sentences[0]))
