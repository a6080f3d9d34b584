"""Files in the layout of real ones that were misread, each with its right result."""

import bz2
import gzip
import io
import json
import logging
import lzma
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fastcbow.corpus.sources import records, text
from tests.corpus.packing import archive, packed
from tests.corpus.spelling_out import read

AWKWARD = Path(__file__).with_name("awkward")
TEA = [["good", "tea"], ["cold", "soup"]]


@pytest.mark.filterwarnings("ignore:skipped 2 record", "ignore:.*only its whole pages")
@pytest.mark.parametrize(
    ("name", "options", "lines"),
    [
        ("padded.txt.xz", {}, "good tea and fresh bread|cold soup again"),
        ("bars.txt", {"field": "text"}, "good tea|cold soup"),
        ("spark.csv", {}, "she said good tea and left|cold soup"),
        ("token_lists.csv", {"tokenizer": "whitespace"}, "New_York is big|big is New_York"),
        ("backslash_n.csv", {}, "good tea|the bread was fresh|we will return|cold soup|never again"),
        ("array.json", {}, "good tea|cold soup"),
        ("array.json", {"field": "text"}, "good tea|cold soup"),
        ("cirrus.json", {}, "the river flows|the mill turns"),
        ("dask_folder", {}, "good tea|cold soup"),
        (
            "events.csv",
            {"field": "item", "group_by": "order", "order_by": "time"},
            "85123A SKU-3-17 aB3x|AB3X 85123A BANK CHARGES",
        ),
        ("apostrophe.xml", {}, "l abeille vole l odyssée est longue|l orge pousse l usine ferme"),
        ("glued.xml", {}, "it opened on 12 march a wet day the north south road 1914 1918"),
        (
            "table_end.xml",
            {},
            "lead text|career|this whole section is prose|last words|second lead|second end",
        ),
        ("table_rows.xml", {}, "選手 の 記録|引退 した"),
        ("variants.xml", {}, "這 是 软件 的 介紹"),
        ("category_alias.xml", {}, "河 流 很 长"),
        ("colon_link.xml", {}, "see the list of rivers for more"),
        ("cut_dump", {"errors": "ignore"}, "the river flows"),
        ("elision.txt", {}, "l eau coule un verre d eau cette eau est froide"),
        ("two_spellings.txt", {}, "işık ışık|جميل جميل"),
        ("html.csv", {}, "|".join(["a fine film|the cast is good the plot is thin|see it"] * 4)),
        (
            "sections.jsonl",
            {"field": "section_texts"},
            "|".join(["the river flows to the sea|it has three bridges on it"] * 2),
        ),
    ],
)
def test_the_right_result(name, options, lines):
    assert "|".join(map(" ".join, read(AWKWARD / name, **options))) == lines


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("second_stream_damaged.txt.bz2", {}, "damaged"),
        ("chat.csv", {}, "it has 'type', 'body'"),
        ("two_exports.csv", {}, "line 3 is a second header"),
        ("no_header.csv", {"field": "1"}, "no header"),
        ("no_articles.xml", {}, "other namespaces"),
        ("cut_dump", {"format": "mediawiki"}, 'errors="ignore"'),
        ("events.csv", {"field": "item"}, "--group-by"),
        ("bars.txt", {"field": "text", "format": "text"}, "no field 'text'"),
        ("elision.txt", {"field": "text"}, "no field 'text'"),
    ],
)
def test_the_right_refusal(name, options, message):
    with pytest.raises(ValueError, match=message):
        read(AWKWARD / name, **options)


@pytest.mark.parametrize(("ending", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_every_stream_is_read_or_refused(tmp_path, ending, codec):
    first, second, path = (
        codec.compress(b"good tea\n"),
        codec.compress(b"cold soup"),
        tmp_path / f"a.{ending}",
    )
    path.write_bytes(first + bytes(400_000) + second + bytes(4))
    assert read(path) == TEA
    for damaged in (b"?" + second[1:], second[:3], second[:-3]):
        path.write_bytes(first + damaged)
        with pytest.raises(ValueError, match="cut off, damaged"):
            read(path)


@pytest.mark.parametrize(("ending", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_dump_that_is_cut_off(tmp_path, ending, codec):
    data = (AWKWARD / "cut_dump").read_bytes()
    (path := tmp_path / f"a.xml.{ending}").write_bytes(codec.compress(data) + codec.compress(b"more")[:15])
    with pytest.warns(UserWarning, match="cut off"):
        assert read(path, errors="ignore") == read(AWKWARD / "cut_dump", errors="ignore") != []


@pytest.mark.parametrize("kind", ["jsonl", "csv", "tsv", "parquet"])
@pytest.mark.parametrize("name", ["part-00000", "a.log", "a.txt", "a.json"])
def test_the_field_is_read_whatever_the_name(saved, kind, name):
    path = saved(name, packed(kind, ["good tea", "cold soup"], "body"))
    assert read(path, field="body") == TEA
    if kind != "parquet":
        with path.open() as file:
            assert read(file, field="body") == read(path.read_text().splitlines(), field="body") == TEA


@pytest.mark.parametrize("before", [0, 9000])
@pytest.mark.parametrize(
    ("delimiter", "rows", "result"),
    [
        ("\t", "1\tgood tea\nand more\t5\n", "line {} has 2 cell"),
        ("\t", "1\tgood tea\t5\nand more\n", "line {} has 1 cell"),
        (",", "1,good tea,5\nstars,id,text\n", "line {} is a second header"),
        (",", "1,good tea,5\nID,Body,Stars\n", "line {} is a second header"),
        (",", "1,good tea,5\nkey,author,review\n", "line {} is a second header"),
        (",", "1,good tea,5\nid;text;stars\n", "line {} has 1 cell"),
        (",", '1,"\\"good\\", tea",5\n2,"cold \\"soup\\"",1\n3,"C:\\",1\n', [*TEA, ["c"]]),
        (",", "1,good tea\n\ufeffid,text,stars\n2,cold soup\n,,\n", TEA),
    ],
)
def test_odd_rows_anywhere_in_a_table(saved, before, delimiter, rows, result):
    path = saved("a.csv", ("id,text,stars\n" + "7,a b,1\n" * before).replace(",", delimiter) + rows)
    if isinstance(result, list):
        assert read(path) == [["a", "b"]] * before + result
    else:
        with pytest.raises(ValueError, match=result.format(f"{before + 3:,}")):
            read(path)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("block", [7, 1 << 20])
def test_arrays_and_records_over_several_lines(saved, monkeypatch, indent, block):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    rows = [{"n": [1, -2.5, True], "text": "good, tea"}, {"text": "cold soup"}] * (900 if block > 7 else 600)
    array = json.dumps(rows, indent=indent)
    for content in (array, "\n".join(json.dumps(row, indent=indent) for row in rows)):
        assert read(saved("a.json", content)) == TEA * (len(rows) // 2)
    with pytest.raises(ValueError, match="cut off"):
        read(saved("a.json", array[:-1]))


@pytest.mark.parametrize("held", ["jsonl", "parquet", list, pd.DataFrame, pa.Table.from_pylist])
def test_nested_fields(saved, held):
    def source(rows):
        if held == "parquet":
            pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO())
            return saved("a.parquet", file.getvalue())
        return saved("a.jsonl", "\n".join(map(json.dumps, rows))) if held == "jsonl" else held(rows)

    rows = [{"doc": {"text": text}, "turns": [{"said": f"{text}."}]} for text in ("good tea", "cold soup")]
    assert read(source(rows), field="doc.text") == read(source(rows), field="turns.said") == TEA
    assert read(source([rows[0] | {"doc.text": "very name"}]), field="doc.text") == [["very", "name"]]
    with pytest.raises(ValueError, match=r"no field 'doc\.body'; it has 'doc\.text'"):
        read(source(rows), field="doc.body")


def test_side_files_are_left_out_and_reported(saved, tmp_path, caplog):
    (tmp_path / "data").mkdir()
    members = dict.fromkeys(["_SUCCESS", "dataset_infos.json", "desktop.ini", "README.md"], b"{no")
    members["data/a.jsonl"] = packed("jsonl", ["good tea", "cold soup"])
    for name, content in members.items():
        saved(name, content)
    with caplog.at_level(logging.INFO, "fastcbow"):
        assert read(tmp_path) == read(saved("a.zip", archive(".zip", members)), field="text") == TEA
    assert caplog.text.count("Left out 4") == 2


@pytest.mark.parametrize("suffix", [".zip", ".tar"])
def test_a_hidden_folder_in_an_archive_is_reported(saved, suffix):
    members = {".cache/corpus/a.txt": b"cold soup"}
    with pytest.raises(ValueError, match=r"\.cache/corpus/a\.txt"):
        read(saved(f"a{suffix}", archive(suffix, members)))
    with pytest.warns(UserWarning, match=r"\.cache/corpus/a\.txt"):
        assert read(saved(f"a{suffix}", archive(suffix, members | {"b.txt": b"good tea"}))) == TEA[:1]


def test_joined_tar_archives_are_refused(saved):
    with pytest.raises(ValueError, match="joined"):
        read(saved("a.tar", archive(".tar", {"a": b"good tea"}) * 2))


def test_columns_of_views_and_of_bytes():
    assert read(pa.array(["good tea", "cold soup"], pa.string_view())) == TEA
    column = pa.array(["un café".encode("cp1252")])
    assert read(column, encoding="cp1252") == [["un", "café"]]
    with pytest.raises(ValueError, match=r"row 0 .*--encoding"):
        read(column)


def test_equal_large_rows_of_parquet_are_read_a_few_at_a_time(tmp_path):
    column = pa.DictionaryArray.from_arrays([0] * 300, ["a b" + " " * 500_000])
    pq.write_table(pa.table({"text": column}), tmp_path / "a.parquet", store_schema=False)
    before, pool = pa.default_memory_pool(), pa.proxy_memory_pool(pa.default_memory_pool())
    pa.set_memory_pool(pool)
    try:
        assert read(tmp_path / "a.parquet") == [["a", "b"]] * 300
    finally:
        pa.set_memory_pool(before)
    assert 0 < pool.max_memory() < 20e6


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_the_limit_of_a_list(saved, monkeypatch, kind):
    monkeypatch.setattr(records, "LONGEST_LIST", 1000)
    with pytest.raises(ValueError, match="more than 1,000 items"):
        read(saved(f"a.{kind}", packed(kind, [["a"] * 2000])))


def test_a_long_row_of_tokens_stays_one_line():
    row = list(map(str, range(200_000)))
    assert read([row, ["a"]]) == [row, ["a"]]
