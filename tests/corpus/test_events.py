"""Tables of events, against a plain grouping in Python."""

import collections
import decimal
import itertools
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fastcbow
from fastcbow.corpus.encoding import events
from tests.corpus.spelling_out import read, spelt
from tests.samples import same_weights

UNORDERED = {"field": "item", "group_by": "user"}
BY = UNORDERED | {"order_by": "time"}
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, sep="\t", quoting=1),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "json": lambda frame, path: frame.to_json(path, orient="records", indent=1, date_format="iso"),
    "parquet": lambda frame, path: frame.to_parquet(path),
}


def shop(rows=3000):
    chance = random.Random(0)
    items = ["85123A", "85123a", "BANK CHARGES", "SKU-3,17", 'a "b"', "é", "007"]
    return pd.DataFrame(
        {"time": chance.randrange(-20, 120), "user": chance.randrange(300), "item": chance.choice(items)}
        for _ in range(rows)
    )


def grouped(frame, ordered=True):
    groups = collections.defaultdict(list)
    for row in frame.itertuples():
        groups[row.user].append(row)
    return [
        [str(r.item) for r in sorted(rows, key=lambda r: r.time if ordered else 0)]
        for rows in groups.values()
    ]


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("has_dates", [False, True])
def test_each_format_and_a_folder_of_parts(tmp_path, monkeypatch, kind, has_dates):
    monkeypatch.setattr(events, "_BLOCK_ROWS", 500)
    frame = shop()
    if has_dates:
        frame["time"] = pd.to_datetime(frame["time"] * 5000, unit="s", utc=kind != "csv")
    for part in range(3):
        WRITERS[kind](frame[1000 * part :][:1000], tmp_path / f"part-{part}.{kind}")
    assert read(tmp_path, **BY) == grouped(frame)
    assert read(tmp_path, field="item", group_by="user") == grouped(frame, ordered=False)


@pytest.mark.parametrize("held", [lambda f: f, pa.Table.from_pandas, lambda f: iter(f.to_dict("records"))])
def test_tables_in_python(held):
    frame = shop().sample(frac=1, random_state=0).astype({"item": "category"})
    assert read(held(frame), **BY) == grouped(frame)


@pytest.mark.parametrize("order", [sorted, list])
def test_memory_holds_few_rows_whether_the_groups_are_sorted_or_mixed(monkeypatch, order):
    sizes = []
    read_bucket = events.Buckets.read

    def spy(buckets, number):
        sizes.append(sum(map(len, parts := list(read_bucket(buckets, number)))))
        return parts

    monkeypatch.setattr(events.Buckets, "read", spy)
    users = order(k % 200 for k in range(100_000))
    assert len(read(pd.DataFrame({"user": users, "item": "a"}), field="item", group_by="user")) == 200
    assert 0 < max(sizes) < 5000


def test_ids_are_alike_in_any_type_and_gaps_are_counted(tmp_path):
    pd.DataFrame({"user": [1, None, 2, 1], "item": [7, 8, None, 9]}).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "b.csv").write_text("item,user\n7,1\n5,NULL\n")
    with pytest.warns(UserWarning, match="skipped 3 record.*item or group"):
        assert read(tmp_path, field="item", group_by="user") == [["7", "9", "7"]]


@pytest.mark.parametrize(
    "spelling",
    [" 71", "71\xa0", "71.0", "71.00", "71,0", 71.0, np.float32(71), decimal.Decimal("71.000"), b"71"],
)
def test_an_id_has_one_spelling(spelling):
    rows = [{"user": "71", "item": 71}, {"user": spelling, "item": spelling}]
    assert read(rows, **UNORDERED) == [["71", "71"]]


def test_other_ids_stay_as_they_are():
    ids = [
        "071",
        "71.5",
        "71.10",
        "007.0",
        "v1.0",
        "1,000",
        "12E3",
        "2e10",
        "1.5E3",
        "c++",
        "Nan",
        "none",
        "-7",
    ]
    assert read([{"user": 1, "item": item} for item in [*ids, "1.0"]], **UNORDERED) == [[*ids, "1"]]
    assert len(read([{"user": user, "item": "a"} for user in ids], **UNORDERED)) == len(ids)


@pytest.mark.parametrize(
    ("written", "meant"),
    [("1e+05", "100000"), ("1.234567E7", "12345670"), ("4.006381333931E+12", "4006381333931")],
)
def test_scientific_notation_that_has_lost_nothing_is_read(written, meant):
    assert read([{"user": 1, "item": written}], **UNORDERED) == [[meant]]


@pytest.mark.parametrize("column", ["user", "item"])
@pytest.mark.parametrize(
    "rounded",
    [
        "4.00638E+12",
        "4,00638E+12",
        "4E+12",
        "4.00638E12",
        "1.23E+08",
        "1.23457e+06",
        "1.2345678901234568E17",
        2.0**60,
    ],
)
def test_rounded_ids_are_refused(column, rounded):
    rows = [{"user": 1, "item": "a"}, {"user": 1, "item": "a"} | {column: rounded}]
    with pytest.raises(ValueError, match=r"row 1 .*rounded"):
        read(rows, **UNORDERED)


@pytest.mark.parametrize(
    "nothing", ["NULL", " null ", "\\N", "#N/A", "(not set)", "(Not Set)", "NA", "<NA>", "None", " "]
)
def test_what_stands_for_nothing_is_no_item_and_no_group(tmp_path, nothing):
    (tmp_path / "a.csv").write_text(f"user,item\n1,a\n1,{nothing}\n{nothing},b\n{nothing},c\n1,d\n")
    with pytest.warns(UserWarning, match="skipped 3 record"):
        assert read(tmp_path / "a.csv", **UNORDERED) == [["a", "d"]]


def test_groups_that_share_a_hash_stay_apart(monkeypatch):
    # Python hashes a string's bytes in memory, which are the same for these two.
    assert read([{"user": user, "item": "a"} for user in ("ab", "\u6261")], **UNORDERED) == [["a"], ["a"]]
    monkeypatch.setattr(events, "hash", lambda name: hash(name) * name.endswith("."), raising=False)
    assert read(shop(), **BY) == grouped(shop())


def test_a_cell_may_hold_several_items():
    rows = [(1, "rye bread; tea", 2), (2, "71.0;;NULL", 1), (1, "oat milk", 1)]
    frame = pd.DataFrame(rows, columns=["user", "item", "time"])
    assert read(frame, separator=";", **BY) == [["oat milk", "rye bread", "tea"], ["71"]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("user,item,time\n1,a,3\n1,NULL,4\n1,b,soon\n", BY, "line 4 has 'soon' for order_by"),
        ("customer,item,time\n1,a,3\n", BY, "no field 'user'; it has 'customer'.*--group-by"),
        ("user,item,time\n1,a,3\n", {"field": "item", "order_by": "time"}, "order_by needs --group-by"),
        (shop().to_csv(index=False), {}, "no field 'text'; it has 'time', 'user', 'item'.*--group-by"),
        *(
            (
                "user,item\n1,BANK CHARGES\n" + "1,SKU-3\n2,tea\n" * 3,
                {"field": "item", **more},
                "single item.*--group-by",
            )
            for more in ({}, {"unit": "paragraph"}, {"tokenizer": "whitespace"})
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_be_grouped_is_refused(tmp_path, content, options, message):
    (tmp_path / "a.csv").write_text(content, "utf-8")
    with pytest.raises(ValueError, match=message):
        read(tmp_path / "a.csv", **options)


@pytest.mark.parametrize("case", [str.upper, str.title, str.capitalize])
def test_a_column_of_product_names_is_refused_but_baskets_and_titles_are_not(case):
    random = np.random.default_rng(0)
    words = list(map("".join, itertools.product("bdklmnprst", "aeiou", "lnrst")))

    def column(distinct, words):
        cells = [case(" ".join(random.choice(words, 3))) for _ in range(distinct)]
        return pd.DataFrame({"item": random.choice(cells, 600)})

    names = column(300, words)
    with pytest.raises(ValueError, match=r"single item.*--group-by"):
        read(names, field="item")
    assert len(read(names, field="item", unit="line")) == 600
    assert len(read(column(300, words[:40]), field="item")) == 600
    assert len(read(column(300, words).drop_duplicates(), field="item")) > 200


def test_encode_validation_and_resume(tmp_path):
    frame = shop()
    path = tmp_path / "a.csv"
    frame.to_csv(path)
    corpus = fastcbow.Corpus.encode(path, tmp_path / "encoded", **BY)
    assert (spelt(corpus), corpus.holds_items) == (grouped(frame), True)
    options = {"vector_size": 8, "workers": 1, "epochs": 1, "preset": "classic", "min_count": 1}
    run = options | {"checkpoint": tmp_path / "run", "resume": True}
    model = fastcbow.train(path, validation=grouped(frame), **BY, **run)
    assert same_weights(model, fastcbow.train(grouped(frame), **options))
    assert model.history[0].validation_loss == model.loss(frame, **BY)
    with pytest.raises(ValueError, match="order_by was 'time' and is None"):
        fastcbow.train(path, field="item", group_by="user", **run)
