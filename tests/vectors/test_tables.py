"""Tables of vectors hold any key, and load back the same."""

import csv
import io

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fastcbow import Vectors

AWKWARD = [
    "BANK CHARGES",
    "",
    " ",
    "007",
    "-5",
    "-0.5",
    "=1+1",
    "'=1",
    "'-5",
    "'a",
    '"',
    'a"b',
    "a,b;c",
    "a\tb",
]
AWKWARD += ["a\nb", "a\r\nb", "\r", "NA", "key", "@x", "+1", "-x", "é", "\0", "\ufeff", "#a", "1 2 3"]
KEYS = ["the", "new york", "naïve"]
NUMBERS = np.array([[0.5, -1.25], [100, 0.001], [0, 3]], np.float32)


def with_keys(keys, size=3):
    return Vectors(keys, np.random.default_rng(0).normal(size=(len(keys), size)))


def assert_same(first, second):
    assert first.index_to_key == second.index_to_key
    assert first.vectors.shape == second.vectors.shape
    assert first.vectors.tobytes() == second.vectors.tobytes()


@pytest.fixture(params=["v.csv", "v.tsv", "v.CSV.gz", "v.parquet"])
def path(request, tmp_path):
    if request.param.endswith("parquet"):
        pytest.importorskip("pyarrow")
    return tmp_path / request.param


@pytest.mark.parametrize("keys", [AWKWARD, ["1", "2"], []], ids=["awkward", "ids", "none"])
@pytest.mark.parametrize("size", [1, 3])
def test_any_key_loads_back(path, keys, size, monkeypatch):
    monkeypatch.setattr("fastcbow.vectors.loading.BLOCK_BYTES", 16)
    with_keys(keys, size).save(path)
    assert_same(Vectors.load(path), with_keys(keys, size))
    assert Vectors.load(path, limit=1).index_to_key == keys[:1]


@settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(st.lists(st.text(" \t\r\n\"',;=-1é", max_size=5), unique=True), st.sampled_from(["v.csv", "v.tsv"]))
def test_random_keys_load_back(tmp_path, keys, name):
    with_keys(keys).save(tmp_path / name)
    assert_same(Vectors.load(tmp_path / name), with_keys(keys))


@pytest.mark.parametrize(("name", "delimiter"), [("v.csv", ","), ("v.tsv", "\t")])
def test_a_spreadsheet_finds_no_formula_and_keeps_negative_numbers(tmp_path, name, delimiter):
    def rows():
        return list(csv.reader(io.StringIO((tmp_path / name).read_bytes().decode()), delimiter=delimiter))

    vectors = with_keys(["=1+1", "-1+1", "@a", "-5", "-0.5", "a b"], size=2)
    cells = ["'=1+1", "'-1+1", "'@a", "-5", "-0.5", "a b"]
    vectors.save(tmp_path / name)
    assert rows()[0] == ["key", "dim_0", "dim_1"]
    assert [row[0] for row in rows()[1:]] == cells
    np.testing.assert_array_equal(np.array([row[1:] for row in rows()[1:]], np.float32), vectors.vectors)
    vectors.save_neighbours(tmp_path / name, topn=1)
    assert [row[0] for row in rows()[1:]] == cells


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffkey,dim_0,dim_1\r\nthe,0.5,-1.25\r\nnew york,100,1E-03\r\n\r\nnaïve,0,3\r\n,,\r\n",
        "sep=;\nkey;dim_0;dim_1\nthe;0,5;-1,25\nnew york;100;0,001\nnaïve;0;3",
        '"word","x","y"\r"the","0.5","-1.25"\r"new york","100","0.001"\r"naïve","0","3"\r',
        ",0,1\nthe,0.5,-1.25\nnew york,100,0.001\nnaïve,0,3\n",
        "\t0\t1\nthe\t0.5\t-1.25\nnew york\t100\t0.001\nnaïve\t0\t3\n",
        "word,1,2\nthe,0.5,-1.25\nnew york,100,0.001\nnaïve,0,3\n",
        "the, 0.5, -1.25\nnew york, 100, 0.001\nnaïve, 0, 3\n",
        "key,dim_0,dim_1,\nthe,0.5,-1.25,\nnew york,100,0.001,\nnaïve,0,3,\n",
    ],
)
def test_tables_as_other_programs_save_them(tmp_path, text):
    (tmp_path / "v.csv").write_bytes(text.encode())
    assert_same(Vectors.load(tmp_path / "v.csv"), Vectors(KEYS, NUMBERS))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,1", "expected 2 numbers"),
        ("b,,2", "expected 2 numbers"),
        ("b,c,1,2", "'c' is not a number"),
        ("b,nan,1", "not finite"),
        ('"b,1,2', "quotes are not closed"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    (tmp_path / "v.csv").write_text(f"key,dim_0,dim_1\na,1,2\n{row}\nc,1,2\n")
    with pytest.raises(ValueError, match=rf"v\.csv, row 2 .*{cause}"):
        Vectors.load(tmp_path / "v.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n", "no rows"),
        ("0,1,2\n0.5,0.25,1.5\n-0.5,0.75,2.5\n", "numbers, not keys"),
        ("word,count\nthe,31\ncat,9\n", "only whole numbers"),
        ("key,dim_0,count\nthe,0.5,31\n", "'count' where dim_1 belongs"),
    ],
)
def test_another_table_of_numbers_is_refused(tmp_path, text, cause):
    (tmp_path / "v.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        Vectors.load(tmp_path / "v.csv")


@pytest.mark.parametrize("name", ["v.csv", "v.tsv"])
@pytest.mark.parametrize("options", [{}, {"write_header": False}, {"binary": True}], ids=str)
def test_word2vec_files_under_these_names_still_load(tmp_path, name, options):
    vectors = with_keys([",", "a;b", '"', "key"])
    vectors.save(tmp_path / "old", **options)
    assert_same(Vectors.load((tmp_path / "old").rename(tmp_path / name), options.get("binary")), vectors)


def test_a_key_with_a_space_points_to_the_tables(tmp_path):
    with pytest.raises(ValueError, match=r"'new york'.*\.csv, \.tsv or \.parquet"):
        with_keys(KEYS).save(tmp_path / "v.txt")


def test_what_no_table_can_be(path):
    for options in ({"binary": True}, {"write_header": False}):
        with pytest.raises(ValueError, match="that name is for a table"):
            with_keys(KEYS).save(path, **options)
    with pytest.raises(ValueError, match=r"'a'.*not finite"):
        Vectors(["a"], [[np.nan]]).save(path)
    assert not list(path.parent.iterdir())


def test_parquet_files_of_other_programs(tmp_path):
    pa = pytest.importorskip("pyarrow")
    import pyarrow.parquet

    def load(**columns):
        pyarrow.parquet.write_table(pa.table(columns), tmp_path / "v.parquet")
        return Vectors.load(tmp_path / "v.parquet")

    assert_same(load(word=KEYS, embedding=NUMBERS.tolist()), Vectors(KEYS, NUMBERS))
    assert_same(load(x=NUMBERS[:, 0], y=NUMBERS[:, 1], id=[7, 8, 9]), Vectors([7, 8, 9], NUMBERS))
    with pytest.raises(ValueError, match="is not a table of vectors"):
        load(text=KEYS)
    with pytest.raises(ValueError, match=r"row 2 \('b'\): expected 2 numbers"):
        load(key=["a", "b"], vector=[[1.0, 2.0], None])
    with pytest.raises(ValueError, match="without a key"):
        load(key=["a", None], vector=[[1.0], [2.0]])
    (tmp_path / "v.parquet").write_bytes((tmp_path / "v.parquet").read_bytes()[:-20])
    with pytest.raises(ValueError, match="cut off"):
        Vectors.load(tmp_path / "v.parquet")
