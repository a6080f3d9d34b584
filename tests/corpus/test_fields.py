"""What stands in a field is read in full, or the table is refused: printed lists, escapes, and text elsewhere."""

import io
import json
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.spelling_out import read

TEA = [["good", "tea"], ["cold", "soup"]]


def through_csv(cells, tmp_path):
    pd.DataFrame({"id": range(len(cells)), "text": list(map(str, cells))}).to_csv(
        tmp_path / "a.csv", index=False
    )
    return read(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "held",
    [
        list,
        tuple,
        np.array,
        pd.array,
        pd.Index,
        pd.Categorical,
        json.dumps,
        lambda row: list(np.array(row)),
        lambda row: repr(np.array(row)),
        lambda row: repr(np.array(row, object)),
        lambda row: [*row, None, float("nan")],
    ],
)
@pytest.mark.parametrize(
    "row", [[1198, -7, 50], ["New York", "it's", 'a "b"', "é\\😀", "..."]], ids=["ids", "names"]
)
def test_printed_lists_are_lists(tmp_path, held, row):
    if held in (pd.array, pd.Index, pd.Categorical):  # pandas prints them without escapes
        row = [item for item in row if item not in ("it's", "é\\😀")]
    assert through_csv([held(row), held(row[:2])], tmp_path) == [list(map(str, row)), list(map(str, row[:2]))]


def test_printed_floats_and_arrays_of_several_lines(tmp_path):
    cells = [np.arange(200), np.array([1.0, 2.0, np.nan]), [np.float64(3)]]
    assert through_csv(cells, tmp_path) == [list(map(str, range(200))), ["1", "2"], ["3"]]


@pytest.mark.parametrize(
    "cell",
    [np.arange(2000), pd.array(range(200)), pd.Series([1, 2]), "[1, 2, 3", "[[1, 2], [3]]", "[1, exit()]"],
)
@pytest.mark.parametrize("before", [0, 5])
def test_a_list_that_is_not_whole_is_refused(tmp_path, cell, before):
    with pytest.raises(ValueError, match=f"line {before + 2} holds .* list.*Parquet"):
        through_csv([*[[1, 2]] * before, cell], tmp_path)


@pytest.mark.parametrize(
    "text", ["[1] showed that", "(2) Tea", '("Good") tea', "[1, 2] and others", "(1999, Paris)"]
)
def test_prose_may_start_like_a_list(text):
    assert read([{"text": text}] * 3) == read([text] * 3, format="text")


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (r"good\tso caf\u00e9 caf\xe9 caf\xc3\xa9", "good so café café café"),
        (r"it\u2019s it\'s \ud835\udc9c \U0001d49c \\u00e9", "it's it's 𝒜 𝒜 é"),
        (r"\ttoday $\theta \times \text{a}$", "today theta times text a"),
        (r"see C:\temp\new now", "see c temp new now"),
    ],
)
def test_written_escapes_are_their_characters(written, words):
    assert read([{"text": written}]) == [words.split()]


@pytest.mark.parametrize("rest", [{"body": "cold soup"}, {"text": None, "body": "cold soup"}])
@pytest.mark.parametrize("held", ["jsonl", "parquet", list, pd.DataFrame])
def test_text_under_another_key_is_not_skipped(tmp_path, held, rest):
    rows = [{"by": "Ann Lee", "text": "good tea"}] * 10 + [{"by": "Bo Li", **rest}] * 990
    if held == "jsonl":
        (source := tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif held == "parquet":
        pd.DataFrame(rows).to_parquet(source := tmp_path / "a.parquet")
    else:
        source = held(rows)
    with pytest.raises(ValueError, match=r"990 of the 1,000 records.*'body'.*--field"):
        read(source)


def test_a_field_that_few_records_have_is_read_if_it_is_named():
    rows = [{"title": "A b", "comment": "good tea"}] * 10 + [{"title": "C d"}] * 990
    for source in (rows, pd.DataFrame(rows)):
        with pytest.warns(UserWarning, match="skipped 990"):
            assert read(source, field="comment") == TEA[:1] * 10


@pytest.mark.parametrize(
    ("name", "notes", "header"), [("a.csv", 60, "text"), ("a.txt", 60, "text"), ("a.csv", 3000, "body")]
)
def test_a_header_past_the_limit_is_refused(tmp_path, name, notes, header):
    lines = [f"Note {k} on this export" for k in range(notes)]
    lines += [f"id,{header}", *(f"{k},it was good tea" for k in range(20))]
    (tmp_path / name).write_text("\n".join(lines))
    with pytest.raises(ValueError, match="past the limit of 50 rows"):
        read(tmp_path / name)


@pytest.mark.parametrize("end", ["", '2,"cold soup"\n'])
def test_a_quote_that_is_not_closed_takes_no_more_memory_than_the_text(tmp_path, end):
    (path := tmp_path / "a.csv").write_text('id,text\n1,"good tea\n' + "2,cold soup\n" * 2_000_000 + end)
    read(["compile first"])
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="line 2 starts a malformed record"):
            read(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * path.stat().st_size


def test_a_map_of_lists_in_parquet(tmp_path):
    kind = pa.map_(pa.string(), pa.list_(pa.string()))
    table = pa.table({"m": pa.array([[("a", row)] for row in TEA], kind)})
    pq.write_table(table, file := io.BytesIO())
    (path := tmp_path / "a.parquet").write_bytes(file.getvalue())
    assert read(path, field="m.a") == read(table, field="m.a") == TEA
