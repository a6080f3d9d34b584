"""The speed of reading: by format, for a table of events, and with phrases."""

import functools
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from fastcbow import Corpus

from .data import WORKERS, Data
from .tables import Table, timed, times_as_fast, with_range

COPIES_OF_RETAIL = 5
CHARACTERS_FOR_PHRASES = 20_000_000


def _encoding(data: Data, path: Path, **options: object) -> Callable[[], object]:
    return functools.partial(Corpus.encode, path, data.scratch / "encoded", workers=WORKERS, **options)


def _take_turns(data: Data, jobs: dict[str, Callable[[], object]], size: str) -> Table:
    """Time each job a few times, in turns. The first is the baseline."""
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
    """Time the encoding of one corpus from each format."""
    lines = data.lines("enwiki17")
    paths = {
        "plain text": data.text_file(lines),
        "JSON Lines": data.scratch / "corpus.jsonl",
        "Parquet": data.scratch / "corpus.parquet",
        "CSV": data.scratch / "corpus.csv",
    }
    records = pd.DataFrame({"id": range(len(lines)), "text": lines})
    records.to_json(paths["JSON Lines"], orient="records", lines=True)
    records.to_parquet(paths["Parquet"])
    records.to_csv(paths["CSV"], index=False)
    return _take_turns(data, {name: _encoding(data, path) for name, path in paths.items()}, "enwiki17")


def events(data: Data) -> Table:
    """Time the grouping of a shuffled sales table, beside pandas, which holds all of it in memory."""
    path = data.folder / "items" / "retail.csv.xz"
    rows = 10_000 if data.quick else None
    sales = pd.read_csv(path, header=0, names=["invoice", "item", "time"], dtype=str, nrows=rows)
    sales = pd.concat(sales.assign(invoice=sales["invoice"] + str(copy)) for copy in range(COPIES_OF_RETAIL))
    shuffled = data.scratch / "sales.csv"
    sales.sample(frac=1, random_state=0).to_csv(shuffled, index=False)

    def in_pandas() -> object:
        table = pd.read_csv(shuffled, dtype={"item": str}, parse_dates=["time"])
        return table.sort_values("time", kind="stable").groupby("invoice")["item"].agg(list)

    ours = _encoding(data, shuffled, field="item", group_by="invoice", order_by="time")
    return _take_turns(data, {"pandas": in_pandas, "fastcbow": ours}, f"{len(sales):,} rows")


def phrases(data: Data) -> Table:
    """Time reading a text, finding its phrases and joining them, beside gensim's `Phrases`."""
    from gensim.models.phrases import Phrases
    from gensim.models.word2vec import LineSentence

    lines = data.lines("enwiki17", CHARACTERS_FOR_PHRASES)
    path = data.text_file(lines)

    def in_gensim() -> object:
        sentences = LineSentence(str(path))
        found = Phrases(sentences).freeze()
        return sum(len(found[sentence]) for sentence in sentences)

    tokens = sum(len(line.split()) for line in lines)
    jobs = {"gensim": in_gensim, "fastcbow": _encoding(data, path, phrases=1)}
    return _take_turns(data, jobs, f"{tokens:,} tokens")
