"""Measure the tables of docs/benchmarks.md, and write each into the page when it is done.

\b
DATA_FOLDER holds:
  corpora/  enwiki17, enwiki-raw and kowiki-raw, each as .txt.xz
  eval/     questions-words.txt, wordsim353.tsv, simlex999.txt, men3000.txt, rarewords.txt
  items/    retail.csv.xz and movielens.csv.xz (session, item, time; with a header),
            and for cora and blogcatalog .edges.xz (node, node) and .labels.xz (node, label)

It needs the extra `dev` and fasttext. Nothing else may be running. Unset OPENBLAS_CORETYPE and
OPENBLAS_L2_SIZE if you have them, since they can slow the peers.
"""

import re
import tempfile
import time
from pathlib import Path

import click
from llvmlite.binding import get_host_cpu_name

from fastcbow.cli.bench.timing import describe_machine

from . import classifying, items, jobs, losses, reading
from .data import ROOT, Data

PAGE = ROOT / "docs" / "benchmarks.md"
TABLES = {
    "whole": jobs.whole,
    "others": jobs.others,
    "items": items.items,
    "small": jobs.small,
    "formats": reading.formats,
    "events": reading.events,
    "classifying": classifying.classifying,
    "losses": losses.losses,
}


def fill_slot(page: Path, name: str, text: str) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- end -->`."""
    slot = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    filled, found = slot.subn(lambda _: text + "\n", page.read_text("utf-8"), count=1)
    if not found:
        raise click.ClickException(f"{page} has no slot for {name!r}")
    page.write_text(filled, "utf-8")


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("tables", nargs=-1, type=click.Choice([*TABLES]))
@click.option("--quick", is_flag=True, help="Only try the code, on tiny inputs, and leave the docs alone.")
def main(data_folder: Path, tables: tuple[str, ...], quick: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = Data(data_folder, Path(scratch), quick)
        page = data.scratch / PAGE.name if quick else PAGE
        page.write_bytes(PAGE.read_bytes())
        for name in tables or TABLES:
            started = time.perf_counter()
            table = TABLES[name](data)
            text = f"{table.markdown()}\n\n{table.runs} CPU: `{get_host_cpu_name()}`."
            click.echo(f"{text}\n({name} took {time.perf_counter() - started:.0f} s)\n")
            fill_slot(page, name, text)
            fill_slot(page, "machine", describe_machine(["gensim", "fasttext", "pandas"]) + ".")


if __name__ == "__main__":
    main()
