"""The speed of each kind of source, and of phrases, for docs/sources.md.

python -m bench.sources records enwiki17.txt   # JSON Lines, CSV and Parquet beside plain text
python -m bench.sources dump [DUMP.xml.bz2]    # beside gensim's WikiCorpus; by default on gensim's sample
python -m bench.sources phrases enwiki17.txt   # beside gensim's Phrases, whose pairs must be the same
"""

import bz2
import csv
import json
import sys
import tempfile
import time
from pathlib import Path

from fastcbow.corpus.encoded import as_source, encode_temporarily
from fastcbow.options import Reading

WORKERS = 2


def encode(source, **options):
    return encode_temporarily(None, as_source(source), Reading(workers=WORKERS, progress=False, **options))


def best_seconds(jobs, rounds=3):
    """The jobs take turns, so that a slow minute falls on all."""
    seconds = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            started = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - started)
    return {name: min(times) for name, times in seconds.items()}


def records(folder, corpus):
    import pyarrow.parquet

    with Path(corpus).open(encoding="utf-8") as file:
        rows = [
            {"id": k, "url": f"https://example.org/{k}", "text": line[:-1]} for k, line in enumerate(file)
        ]
    (folder / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([rows[0], *map(dict.values, rows)])
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "a.parquet")
    del rows
    paths = {"text": corpus} | {kind: folder / f"a.{kind}" for kind in ("jsonl", "parquet", "csv")}
    seconds = best_seconds({kind: lambda path=path: encode(path) for kind, path in paths.items()}, 5)
    for kind, took in seconds.items():
        print(f"{kind}: {took:.2f} s, {seconds['text'] / took:.2f} of the speed of text")


def dump(folder, path=None):
    from gensim.corpora import WikiCorpus
    from gensim.test.utils import datapath

    if path is None:  # its pages four times over, so that starting gensim's processes counts for little
        sample = Path(datapath("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"))
        xml, path = bz2.decompress(sample.read_bytes()), folder / "a.xml.bz2"
        start, stop = xml.index(b"<page>"), xml.rindex(b"</mediawiki>")
        path.write_bytes(bz2.compress(xml[:start] + xml[start:stop] * 4 + xml[stop:]))
    peer = WikiCorpus(str(path), processes=WORKERS, dictionary={})
    seconds = best_seconds(
        {"fastcbow": lambda: encode(path), "gensim": lambda: sum(map(len, peer.get_texts()))}
    )
    print(f"{seconds}: {seconds['gensim'] / seconds['fastcbow']:.1f}x")


def phrases(_, corpus):
    from gensim.models.phrases import Phrases

    jobs = {passes: lambda n=passes: encode(corpus, tokenizer="whitespace", phrases=n) for passes in (0, 1)}
    ours = best_seconds(jobs)
    (pairs,) = jobs[1]().tokenization.phrases
    print(f"seconds of reading, by passes: {ours}; {len(pairs):,} pairs", flush=True)

    with Path(corpus).open(encoding="utf-8") as file:
        lines = [list(map(sys.intern, line.rstrip("\n").split(" "))) for line in file]
    started = time.perf_counter()
    peer = Phrases(lines).freeze()
    learnt = time.perf_counter() - started
    for line in lines:
        peer[line]
    whole = time.perf_counter() - started
    print(
        f"gensim: {learnt:.1f} s to find them, {whole:.1f} s with joining: {whole / (ours[1] - ours[0]):.0f}x"
    )
    print("the same pairs:", set(peer.phrasegrams) == set(map("_".join, pairs)))


if __name__ == "__main__":
    encode([["a", "b"]] * 9, phrases=1, phrase_threshold=0.01), encode(["a b"])  # compiles
    with tempfile.TemporaryDirectory() as scratch:
        {"records": records, "dump": dump, "phrases": phrases}[sys.argv[1]](Path(scratch), *sys.argv[2:])
