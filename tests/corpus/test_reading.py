"""Sources and tokenizers, against a character-by-character statement of the rules."""

import bz2
import enum
import gzip
import lzma
import re
import types

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastcbow
from fastcbow.corpus.encoding import text_encoder, token_encoder
from fastcbow.corpus.sources import text
from fastcbow.corpus.tokenizers import BUILT_IN, LONGEST_TOKEN, RULES
from tests.corpus.plain_rules import words_of_version_1, words_of_version_2, words_of_version_3
from tests.corpus.spelling_out import read
from tests.samples import write_lines, zipf_lines

SAMPLE = "Café déjà vu, don’t stop!\n\nNew_York is big.\nlast line"
SAMPLE_LINES = [["café", "déjà", "vu", "don't", "stop"], ["new_york", "is", "big"], ["last", "line"]]
TRICKY = "aZ9 \t\r\n\v'’_-.,<=\u0338\u0301\xad\u200c\u200d\xa0\u2028Σσİß한\u1112\u1161中😀½\0é"
TRICKY += '·"א׳\ufe0f\u20e3\u0307\u200e\u3164'
PIECES = [*TRICKY, *"аиѐѝ\u0300\u0640\u02bc", "L'", "d'", "qu’", "dell'", "qualcun'", "'s", "em"]
texts = st.lists(
    st.sampled_from(PIECES) | st.characters(codec="utf-8", exclude_characters="\ufeff"), max_size=60
).map("".join)


PLAIN = {
    "words": words_of_version_3,
    "whitespace": lambda line: [token.decode() for token in line.encode().split()],
}


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 7)


@pytest.mark.parametrize("tokenizer", PLAIN)
@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(rows=st.lists(texts, max_size=4), block=st.sampled_from([5, 1 << 20]))
def test_any_text_follows_the_rules(tokenizer, rows, block):
    lines = [line for row in rows for line in re.split("[\r\n]", row)]
    expected = [tokens for tokens in map(PLAIN[tokenizer], lines) if tokens]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block)
        assert read(["", *rows], tokenizer=tokenizer, format="text", workers=3) == expected
    assert [tokens for tokens in map(BUILT_IN[tokenizer], lines) if tokens] == expected


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(texts)
def test_earlier_versions_keep_their_rules(line):
    assert RULES[1]["words"](line) == words_of_version_1(line)
    assert RULES[2]["words"](line) == words_of_version_2(line)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("I ❤️ tea we ❤️you ☀️☀️ 1️⃣ 👩\u200d❤️\u200d👨", "i tea we you 1"),
        ("\u0301 \u0301a .\u0301'b \u3164 \u115f\u1160 葛\U000e0100", "a b 葛"),
        ("İyi iyi I\u0307zmir i\u0307zmir", "iyi iyi izmir izmir"),
        ("wo\u2060rd \u200fwo\u200erd", "word word"),
        ("Col·lecció 정치·경제 a · b", "col·lecció 정치 경제 a b"),
        ('צה״ל צה"ל ג׳ורג׳ "שלום" a"b', 'צה״ל צה"ל ג׳ורג׳ שלום a b'),
        ("Ինչո՞ւ ասա՛ ᠬᠠᠷ\u180eᠠ ᠭᠡᠷ\u202fᠦᠨ 1\u202f000", "ինչո՞ւ ասա ᠬᠠᠷ\u180eᠠ ᠭᠡᠷ\u202fᠦᠨ 1 000"),
        ("हिन्दी می\u200cخواهم", "हिन्दी می\u200cخواهم"),
    ],
)
def test_words_in_many_scripts(line, words):
    assert read([line]) == [words.split(" ")]


def test_words_that_differ_only_far_from_their_start():
    words = ["x" * length + end for length in (7, 8, 10, 11, 12, 16, 254, 255, 900) for end in ("", "a", "b")]
    assert read([" ".join(words * 2)]) == [words * 2]


@pytest.mark.parametrize("workers", [1, 5])
def test_tables_grow_and_forget_without_a_trace(tmp_path, monkeypatch, workers):
    monkeypatch.setattr(text, "BLOCK_BYTES", 50_000)
    monkeypatch.setattr(text_encoder, "_MAX_PIECE_BYTES", 200_000)
    lines = zipf_lines(400_000, 2_000_000, longest=500)
    assert read(write_lines(tmp_path / "a.txt", lines), workers=workers) == lines


@pytest.mark.usefixtures("tiny_blocks")
@pytest.mark.parametrize("tokenizer", ["words", "whitespace", str.split])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("saved", "told"), [("utf-8-sig", "utf-8"), ("utf-8", "utf-8-sig"), ("utf-16",) * 2, ("cp1252",) * 2]
)
def test_files_as_people_save_them(tmp_path, tokenizer, newline, saved, told):
    (path := tmp_path / "a.txt").write_bytes(SAMPLE.replace("\n", newline).encode(saved))
    assert read(path, tokenizer=tokenizer, encoding=told) == read([SAMPLE], tokenizer=tokenizer)


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".XZ", lzma)])
def test_archives(tmp_path, suffix, module):
    packed = module.compress(SAMPLE.encode())
    (path := tmp_path / f"a.txt{suffix}").write_bytes(packed)
    assert read(path) == SAMPLE_LINES
    for damaged in (packed[:-9], b"plain text that only has the name"):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"a\.txt.* is cut off"):
            read(path)


def test_folders_are_read_in_sorted_order_and_files_end_lines(tmp_path):
    for name in ("b.txt", "a/z.txt", "c.txt", ".DS_Store", ".git/config"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"\ufeffin {name}")
    assert read(tmp_path, tokenizer="whitespace") == [["in", "a/z.txt"], ["in", "b.txt"], ["in", "c.txt"]]
    assert read([tmp_path / "c.txt", tmp_path / "a"]) == [["in", "c", "txt"], ["in", "a", "z", "txt"]]
    assert read(fastcbow.Files([str(tmp_path / "b.txt")])) == [["in", "b", "txt"]]


def test_linked_folders_are_followed_once(tmp_path):
    for name in ("books/a.txt", "more/b.txt", "outside.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name[-5])
    for link, target in {
        "books/in": "more",
        "books/twice": "more",
        "more/back": "books",
        "books/up": ".",
    }.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert read(tmp_path / "books") == [["a"], ["b"]]


def test_results_inside_the_folder_are_not_read(tmp_path):
    lines = zipf_lines(500, 20)
    write_lines(tmp_path / "a.txt", lines)
    options = {"preset": "classic", "checkpoint": tmp_path / "run", "resume": True, "vector_size": 8}
    model = fastcbow.train(tmp_path, **options)
    model.vectors.save(tmp_path / "vectors.txt")
    model.save(tmp_path / "model")
    fastcbow.Corpus.encode(tmp_path, tmp_path / "encoded")
    assert read(tmp_path) == lines
    assert fastcbow.train(tmp_path, **options).history == model.history


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    st.lists(st.lists(st.text("aé中 \t\r\n\0", max_size=3) | st.sampled_from(["a", "7", 7, -1]), max_size=5)),
    st.sampled_from([1, 20, 1000]),
)
def test_any_token_lists_come_back(rows, batch):
    rows = [*rows, ["last"]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(token_encoder, "_BATCH_TOKENS", batch)
        patch.setattr(token_encoder, "_BATCH_BYTES", batch)
        patch.setattr(token_encoder, "_MAX_NUMBERED", batch)
        assert read(rows) == [list(map(str, row)) for row in rows if row]


def test_kinds_of_string_are_their_text():
    colour = enum.Enum("Colour", {"RED": "red"}, type=str)
    row = [colour.RED, np.str_("blue")]
    assert read([row, [*row, 1], np.array(["red"])]) == [["red", "blue"], ["red", "blue", "1"], ["red"]]


def test_overlong_tokens_in_lists_are_skipped():
    longest = "x" * LONGEST_TOKEN
    with pytest.warns(UserWarning, match="skipped 2 token"):
        assert read([[longest, longest + "x"], [longest + " ", "a b"]]) == [[longest], ["a b"]]


def test_tokens_are_taken_as_given():
    rows = [["New York", "A", ""], [], ("A", np.str_("b")), iter(["\n"])]
    assert read(row for row in rows) == [["New York", "A", ""], ["A", "b"], ["\n"]]


@pytest.mark.parametrize("source", [np.array([[42, 7], [7, -2]]), [[42, np.int8(7)], np.array(["7", "-2"])]])
def test_integers_become_their_digits(source):
    assert read(source) == [["42", "7"], ["7", "-2"]]


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA])
@pytest.mark.parametrize("row", ["some text", ["some", "tokens"]])
@pytest.mark.parametrize("place", [0, 2])
def test_a_missing_value_names_its_row(missing, row, place):
    with pytest.raises(ValueError, match=f"row {place} .* missing value"):
        read(pd.Series([row] * place + [missing, row], dtype=object))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([["a"], ["b", None]], "row 1 .* token None"),
        ([["a"], [["nested"]]], "row 1 .* token"),
        (np.ones((2, 2)), "row 0 .* token 1.0"),
        ([["a"], "text"], "row 1 .* str"),
        (["text", ["a"]], "row 1 .* list"),
        (["a", "b\ud800"], "row 1 .* surrogate"),
        ([b"bytes"], "row 0 .* bytes"),
        ([pd.DataFrame({"text": ["a"]})], "row 0 .* DataFrame.*column"),
        ([{"a", "b"}], "row 0 .* set.*sorted"),
        ([[types.SimpleNamespace(text="a")]], r"SimpleNamespace.*token\.text"),
        ([["a whole sentence here"], ["and one more"]], "whole sentences.*split"),
        ({"train": ["a"]}, "one of its values"),
        (42, "not int"),
        ("a line of text " * 30, "put lines of text in a list"),
    ],
)
def test_other_bad_sources(source, message):
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=message):
        read(source)


def test_a_string_that_names_a_file_is_refused(tmp_path):
    (tmp_path / "a.txt").touch()
    with pytest.raises(ValueError, match="Files"):
        read([str(tmp_path / "a.txt")])


def test_a_tokenizer_function_must_return_tokens():
    with pytest.raises(TypeError, match="list of tokens"):
        read(["a b"], tokenizer=str.lower)


@pytest.mark.usefixtures("tiny_blocks")
@pytest.mark.parametrize(
    "read_options", [{}, {"tokenizer": "whitespace"}, {"tokenizer": str.split}, {"encoding": "ascii"}]
)
def test_another_encoding_names_the_place(tmp_path, read_options):
    (path := tmp_path / "latin.txt").write_bytes(b"one two\nthree four\nun caf\xe9 noir\n")
    with pytest.raises(ValueError, match=r"latin\.txt .* line 3, byte 25.*--encoding"):
        read(path, **read_options)
    assert read(path, errors="ignore", **read_options)[2] == ["un", "caf", "noir"]


@pytest.mark.parametrize("content", [SAMPLE.encode("utf-16"), np.random.default_rng(0).bytes(5000)])
def test_binary_files_are_refused(tmp_path, content):
    (path := tmp_path / "junk").write_bytes(content)
    with pytest.raises(ValueError, match=r"junk .*--encoding"):
        read(path)


@pytest.mark.parametrize("length", [1001, 30_000])
@pytest.mark.parametrize("tokenizer", ["words", "whitespace", str.split])
def test_overlong_tokens_are_skipped_and_counted(tmp_path, monkeypatch, length, tokenizer):
    monkeypatch.setattr(text, "BLOCK_BYTES", 4096)
    monkeypatch.setattr(text, "LONGEST_PIECE", 10_000)
    path = write_lines(tmp_path / "a.txt", [["a", "q" * length, "b" * 1000, "é" * length, "c"]])
    with pytest.warns(UserWarning, match="skipped 2 token"):
        assert read(path, tokenizer=tokenizer) == [["a", "b" * 1000, "c"]]


def test_text_without_spaces_is_refused_and_segmented_text_is_not():
    with pytest.raises(ValueError, match="tokenizer="):
        read(["今天的天气非常好，我们一起去公园散步吧。"] * 20)
    assert read(["今天 的 天气", "오늘은 날씨가 좋습니다"]) == [
        ["今天", "的", "天气"],
        ["오늘은", "날씨가", "좋습니다"],
    ]


@pytest.mark.parametrize("name", ["enwiki-raw", "kowiki-raw"])
def test_real_raw_text(data, name):
    path = data / "corpora" / f"{name}.txt.xz"
    lines = lzma.decompress(path.read_bytes()).decode().split("\n")
    assert read(path) == [tokens for tokens in map(words_of_version_3, lines) if tokens]
