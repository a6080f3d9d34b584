"""The speed of reading: by format, and for a table of events."""

import functools
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from fastcbow import Corpus

from .data import WORKERS, Data
from .tables import Table, timed, times_as_fast, with_range

COPIES_OF_RETAIL = 5


def _encoding(data: Data, path: Path, **options: str) -> Callable[[], object]:
    return functools.partial(Corpus.encode, path, data.scratch / "encoded", workers=WORKERS, **options)


def _take_turns(data: Data, jobs: dict[str, Callable[[], object]], size: str) -> Table:
    """The first job is the baseline."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for job in jobs.values():
        job()  # imports and compiles
    for _ in data.rounds(3):
        for name, job in jobs.items():
            seconds[name].append(timed(job)[1])
    baseline = next(iter(seconds.values()))
    rows = [[name, with_range(each), times_as_fast(each, baseline)] for name, each in seconds.items()]
    return Table([size, "seconds", "speed"], rows, f"Runs: {len(baseline)}.")


def formats(data: Data) -> Table:
    lines = data.lines("enwiki17")
    records = pd.DataFrame({"id": range(len(lines)), "text": lines})
    paths = {"plain text": data.text_file(lines)}
    paths["JSON Lines"], paths["Parquet"], paths["CSV"] = (
        data.scratch / f"corpus.{suffix}" for suffix in ("jsonl", "parquet", "csv")
    )
    records.to_json(paths["JSON Lines"], orient="records", lines=True)
    records.to_parquet(paths["Parquet"])
    records.to_csv(paths["CSV"], index=False)
    return _take_turns(data, {name: _encoding(data, path) for name, path in paths.items()}, "enwiki17")


def events(data: Data) -> Table:
    path = data.folder / "items" / "retail.csv.xz"
    rows = 10_000 if data.quick else None
    sales = pd.read_csv(path, header=0, names=["invoice", "item", "time"], dtype=str, nrows=rows)
    sales = pd.concat(sales.assign(invoice=sales["invoice"] + str(copy)) for copy in range(COPIES_OF_RETAIL))
    sales.sample(frac=1, random_state=0).to_csv(shuffled := data.scratch / "sales.csv", index=False)

    def in_pandas() -> object:
        table = pd.read_csv(shuffled, dtype={"item": str}, parse_dates=["time"])
        return table.sort_values("time", kind="stable").groupby("invoice")["item"].agg(list)

    ours = _encoding(data, shuffled, field="item", group_by="invoice", order_by="time")
    return _take_turns(data, {"pandas": in_pandas, "fastcbow": ours}, f"{len(sales):,} rows")
