"""JSON Lines, tables, Parquet, archives, and what Python holds."""

import csv
import functools
import gzip
import http.server
import io
import sys
import threading

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastcbow
from fastcbow.cluster.file_shares import Share, shares_of
from fastcbow.corpus.encoded import encode_temporarily
from fastcbow.corpus.sources import text
from fastcbow.options import Reading
from tests.corpus.packing import archive, packed
from tests.corpus.spelling_out import read, spelt
from tests.samples import run_python, topic_lines

TEXTS = ['Good tea, and "fresh"\nbread', "서울은 the city’s\triver"]
LINES = [["good", "tea", "and", "fresh"], ["bread"], ["서울은", "the", "city's", "river"]]
FORMATS = ["jsonl", "csv", "tsv", "parquet"]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("ending", ["", ".zst"])
def test_only_the_field_is_read(saved, kind, ending):
    assert read(saved(f"a.{kind}{ending}", packed(kind, TEXTS, "Text"))) == LINES
    path = saved(f"other{ending}", packed(kind, TEXTS, "body"))
    assert read(path, format=kind, field="body") == LINES
    assert read(path, format=kind, field="body", unit="paragraph") == [LINES[0] + LINES[1], LINES[2]]
    assert read(path, format=kind, field="body", tokenizer=str.split) == read(TEXTS, tokenizer=str.split)
    with pytest.raises(ValueError, match=r"other.* no field 'text'; it has 'id', 'body', 'date'.*--field"):
        read(path, format=kind)


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(
    st.sampled_from(FORMATS),
    st.lists(st.text('aé ,;\t"\\\r\n{\u2028', max_size=12), min_size=1, max_size=6),
    st.sampled_from([5, 1 << 20]),
)
def test_any_texts_come_back(tmp_path_factory, kind, texts, block):
    (path := tmp_path_factory.getbasetemp() / f"any.{kind}").write_bytes(packed(kind, texts))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block)
        assert read(path, tokenizer="whitespace", unit="line") == read(
            texts, tokenizer="whitespace", format="text"
        )


@pytest.mark.parametrize("kind", FORMATS)
def test_empty_texts_are_skipped_and_counted(saved, kind):
    with pytest.warns(UserWarning, match="skipped 3 record") as caught:
        assert read(saved(f"a.{kind}", packed(kind, [None, TEXTS[0], "", " ", TEXTS[1]]))) == LINES
    assert len(caught) == 1


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_a_field_may_hold_tokens(saved, kind):
    with pytest.warns(UserWarning, match="skipped 2 record"):
        assert read(saved(f"a.{kind}", packed(kind, [None, ["New York", "A"], []]))) == [["New York", "A"]]
    path = saved(f"b.{kind}", packed(kind, [[4, 2]]))
    assert read(path) == [["4", "2"]]
    with pytest.raises(ValueError, match="some is lists of tokens"):
        read([saved("c.txt", "text"), path])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", '\ufeffID;Text\r\n\r\n1;a, b\r\n;\r\n2;"c"\r\n'),
        ("a.csv", "Reviews of 2020,\nMade on:,Monday\n\nid,text\n1,a b\n2,c"),
        ("a.csv", "sep=;\nid;text\r1;a b\r2;c\r"),
        ("a.csv", 'id, text\n1, "a, b"\nid, text\n2, c,,\n'),
        ("a.csv", "text\na, b\nc\n"),
        ("a.csv", "id\ttext\n1\ta, b\n2\tc\n"),
        ("a.csv", f'id,text\n1,"a{" " * 200_000}b"\n2,c\n'),
        ("a.tsv", 'id\ttext\n1\t"a" b\n2\t"c\n'),
        ("a.tsv", 'id\ttext\n1\t"a b\n2\tc"\n'),
        ("a.jsonl", '\ufeff{"text": "a b"}\r\n\r\n\ufeff{"text": "c", "score": NaN}'),
        ("a.jsonl", '"a b"\n"c"\n'),
        ("a.json", '{"text": "a b"}\n{"text": "c"}\n'),
    ],
    ids=lambda value: value[:30],
)
def test_files_as_people_save_them(saved, name, content):
    limit = csv.field_size_limit()
    assert read(saved(name, content)) == [["a", "b"], ["c"]]
    assert read(saved(name, content.lstrip("\ufeff").encode("utf-16")), encoding="utf-16") == [
        ["a", "b"],
        ["c"],
    ]
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    "content", ["milk,bread\ntea,milk,eggs\n", "milk\ntext,tea\nbread,tea,eggs\n", "1,2\n3,4\n"]
)
def test_baskets_stay_text(saved, content):
    assert read(saved("a.csv", content)) == [line.split(",") for line in content.split()]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b\n', "a.jsonl, line 3 is not a JSON record"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": 7}\n', "line 3 holds 7, of type int"),
        ("a.jsonl", '{"text": "a"}\n{"text": ["b"]}\n', "line 2 holds .* list"),
        ("a.jsonl", '{"text": ["a"]}\n{"text": [1.5]}\n', "line 2 holds the token 1.5"),
        ("a.jsonl", '{"id": 1}\n{"doc": {"body": "b"}}\n', "no field 'text'; it has 'id', 'doc.body'"),
        ("a.jsonl", '{"text": "a"}\n{"text": "\\ud83d"}\n', "line 2 holds half .*--errors"),
        ("a.jsonl", b'{"text": "a"}\n{"text": "\xe9"}\n', "line 2, byte 24.*--encoding"),
        ("a.jsonl", '{"text": "\\ud83d\\u0041"}', "line 1 holds half"),
        ("a.jsonl", '{"text": "\\u12"}', "line 1 is not a JSON record"),
        ("a.json", '// exported\n[{"text": "a"}]', "line 1 is not a JSON record"),
        ("a.jsonl", "[" * 100_000, "line 1 is not a JSON record"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,"c\n3,d\n', "a.csv, line 4 starts a malformed record"),
        ("a.csv", "id,text\n1,a\n2,b, c\n", "line 3 has 3 cell"),
        ("a.parquet", packed("parquet", TEXTS)[:-9], "a.parquet is cut off"),
        ("a.zip", archive(".zip", {"a": b"a"})[:-9], "a.zip is cut off"),
        ("a.tar", archive(".tar", {"a": b"a", "b": b"b"})[:1024], "a.tar is cut off"),
        ("a.tgz", archive(".tgz", {"a": b"a"})[:-4], "a.tgz is cut off"),
        ("a.zip", archive(".zip", {"in/b.jsonl": b"\n{"}), "a.zip/in/b.jsonl, line 2"),
        (
            "a",
            archive(".zip", {"a": b"a"}),
            "is a zip archive; unpack it.* ends in .zip$",
        ),
        ("a", archive(".tar", {"a": b"a"}), "is a tar archive"),
        ("a.txt", gzip.compress(b"a"), "compressed with gzip"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_an_error_names_the_place(saved, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(saved(name, content))


@pytest.mark.parametrize("content", ["a" * 100_000, '"' + "a\n" * 1500], ids=["line", "cell"])
def test_the_limit_of_a_record(saved, monkeypatch, content):
    monkeypatch.setattr(text, "LONGEST_RECORD", 1000)
    with pytest.raises(ValueError, match="which is the limit"):
        read(saved("a.csv", f"text\n{content}"))


@pytest.mark.parametrize("suffix", [".zip", ".tar", ".tar.xz", ".tgz"])
def test_an_archive_is_read_like_a_folder(saved, suffix):
    members = {
        "./a.txt": b"\xef\xbb\xbfone",
        "b/.DS_Store": b"\0",
        "__MACOSX/a": b"\0",
        "b/c.jsonl.gz": gzip.compress(packed("jsonl", ["two"])),
        "b/d.parquet": packed("parquet", ["three"]),
        "e.zip": archive(".zip", {"f.tgz": archive(".tgz", {"g": b"four"})}),
    }
    assert read(saved(f"a{suffix}", archive(suffix, members))) == [["one"], ["two"], ["three"], ["four"]]
    with pytest.raises(ValueError, match="inside 3 others"):
        read(saved("deeper.zip", archive(".zip", {"a.zip": archive(".zip", members)})))


class Dataset:
    """The methods of Hugging Face's that are used."""

    def __init__(self, table):
        self.table, self.column_names = table, table.column_names

    def __len__(self):
        return len(self.table)

    def with_format(self, _):
        return self

    def select_columns(self, names):
        return Dataset(self.table.select(names))

    def iter(self, batch_size):
        return (pa.table(batch) for batch in self.table.to_batches(batch_size))


@pytest.mark.parametrize(
    "held", [lambda t: t, lambda t: t["body"], pa.Table.to_pandas, lambda t: iter(t.to_pylist()), Dataset]
)
@pytest.mark.parametrize("values", [TEXTS, LINES])
def test_tables_in_python(held, values):
    with pytest.warns(UserWarning, match="skipped 1 record"):
        assert (
            read(held(pa.table({"id": range(len(values) + 1), "body": [None, *values]})), field="body")
            == LINES
        )


def test_a_table_without_the_field_lists_its_columns():
    with pytest.raises(ValueError, match="it has 'id', 'body'"):
        read(pd.DataFrame({"id": [1], "body": ["a"]}))


@pytest.mark.parametrize("kind", FORMATS)
def test_standard_input_and_open_files(monkeypatch, kind):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed(kind, TEXTS))))
    assert read("-", format=kind) == LINES
    if kind != "parquet":
        assert read(io.StringIO(packed(kind, TEXTS).decode()), format=kind) == LINES


@pytest.mark.parametrize(("kind", "unit"), [*((kind, None) for kind in FORMATS), ("txt", "paragraph")])
def test_shares_never_cut_a_record_or_paragraph(saved, kind, unit):
    path = saved(f"a.{kind}", "\n".join(TEXTS * 9) if kind == "txt" else packed(kind, TEXTS * 9))
    read_options = Reading(unit=unit)
    shares = shares_of([str(path)], [path.stat().st_size], 7, read_options)
    lines = [line for share in shares for line in spelt(encode_temporarily(None, Share(share), read_options))]
    assert lines == read(path, unit=unit)


def test_the_options_hold_for_validation_and_resuming(saved, tmp_path):
    texts = list(map(" ".join, topic_lines(300)))
    path, read_options = saved("a", packed("jsonl", texts, "body")), {"format": "jsonl", "field": "body"}
    options = {
        "preset": "classic",
        "vector_size": 8,
        "workers": 1,
        "epochs": 1,
        "checkpoint": tmp_path / "run",
        "resume": True,
    }
    model = fastcbow.train(path, validation=texts, **read_options, **options)
    assert model.history[0].validation_loss == model.loss(path, **read_options) == model.loss(texts)
    with pytest.raises(ValueError, match="field was 'body' and is 'date'"):
        fastcbow.train(path, format="jsonl", field="date", **options)


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.parquet", "a.zip", "a.tgz"])
def test_a_server_without_ranges_and_a_secret_in_the_query(saved, tmp_path, name):
    kind = name.split(".")[1]
    saved(
        name, packed(kind, TEXTS) if kind in FORMATS else archive(f".{kind}", {"b.csv": packed("csv", TEXTS)})
    )
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{name}?sig=a/secret"
        try:
            corpus = fastcbow.Corpus.encode(url, tmp_path / "encoded")
            with pytest.raises(ValueError, match=f"{name}.* no field") as caught:
                read(url, field="body")
        finally:
            server.shutdown()
    assert (spelt(corpus), corpus.sources[0]["name"]) == (LINES, name)
    assert "secret" not in f"{caught.value} {fastcbow.Files(url)}"


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_a_server_that_compresses_and_wants_a_name(name):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if "fastcbow" in self.headers["User-Agent"] else 403)
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(gzip.compress("\n".join(TEXTS).encode()))

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            assert read(f"http://127.0.0.1:{server.server_port}/{name}") == LINES
        finally:
            server.shutdown()


def test_a_missing_extra_is_named(saved, monkeypatch):
    path = saved("a.parquet", packed("parquet", TEXTS))
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ImportError, match=r"pip install pyarrow"):
        read(path)


def test_plain_text_loads_no_library_of_a_format(saved, tmp_path):
    code = "import sys, fastcbow; fastcbow.Corpus.encode(*sys.argv[1:]); print(*sys.modules)"
    loaded = run_python(code, saved("a.txt", "a b"), tmp_path / "encoded").split()
    assert not {"pyarrow", "msgspec", "tarfile", "xml.etree.ElementTree"}.intersection(loaded)
