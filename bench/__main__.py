"""Measure the tables of docs/benchmarks.md, and write each into the page when it is done.

\b
DATA_FOLDER holds:
  corpora/  enwiki17.txt.xz
  eval/     questions-words.txt, wordsim353.tsv, simlex999.txt, men3000.txt, rarewords.txt
  items/    retail.csv.xz and movielens.csv.xz (session, item, time; with a header),
            and for cora and blogcatalog .edges.xz (node, node) and .labels.xz (node, label)
  documents/ ohsumed, reuters8 and reviews, each as .jsonl.xz (text, label, part)

It takes 30 to 60 minutes on 2 cores; name tables to measure only those. It needs the extra `dev`,
and includes fastText if the package fasttext is installed. For edge_files, PECANPY must name
PecanPy's program, which needs a venv of its own. Nothing else may be running. Unset
OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE if you have them, since they can slow the peers.
"""

import os
import re
import shutil
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import click
from llvmlite.binding import get_host_cpu_name

from fastcbow.cli.bench.timing import describe_machine

from . import ablation, documents, graphs, items, jobs, losses, million, quality, reading, vectors
from .data import ROOT, Data

PAGE = ROOT / "docs" / "benchmarks.md"
OTHER_PAGES = {"ablation": ROOT / "docs" / "options.md"}
TABLES = {
    "whole": jobs.whole,
    "first_run": jobs.first_run,
    "others": jobs.others,
    "lists": jobs.lists,
    "million": million.million,
    "documents": documents.documents,
    "document_growth": documents.document_growth,
    "edge_files": graphs.edge_files,
    "short_walks": graphs.short_walks,
    "items": items.items,
    "recommending": items.recommending,
    "losses": losses.losses,
    "vectors": vectors.vectors,
    "formats": reading.formats,
    "events": reading.events,
    "phrases": reading.phrases,
    # These have no times, so other work on the machine does them no harm.
    "small": quality.small,
    "workers": quality.many_workers,
    "ablation": ablation.ablation,
}


def fill_slot(page: Path, name: str, text: str) -> None:
    """Replace what stands between `<!--name-->` and `<!--end-->`."""
    slot = re.compile(rf"(?<=<!--{name}-->\n).*?(?=<!--end-->)", re.DOTALL)
    filled, found = slot.subn(lambda _: text + "\n", page.read_text("utf-8"), count=1)
    if not found:
        raise click.ClickException(f"{page} has no slot for {name!r}")
    page.write_text(filled, "utf-8")


def measure(name: str, data: Data, page: Path) -> None:
    """Measure one table, print it, and write it into the page."""
    started = time.perf_counter()
    table = TABLES[name](data)
    text = f"{table.markdown()}\n\n{table.runs} CPU: `{get_host_cpu_name()}`."
    click.echo(f"{text}\n({name} took {time.perf_counter() - started:.0f} s)\n")
    fill_slot(page, name, text)
    if name == "whole":
        fill_slot(page, "machine", describe_machine(["gensim", "fasttext", "pandas"]) + ".")


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("tables", nargs=-1, type=click.Choice([*TABLES]))
@click.option("--quick", is_flag=True, help="Only try the code, on tiny inputs, and leave the docs alone.")
def main(data_folder: Path, tables: tuple[str, ...], quick: bool) -> None:
    # The jobs' processes must import this checkout, whichever is installed.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    warnings.simplefilter("ignore", UserWarning)  # of poor vectors, which the scores show
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        data = Data(data_folder, Path(scratch), quick)
        for name in tables or TABLES:
            page = OTHER_PAGES.get(name, PAGE)
            if quick:
                page = Path(shutil.copy(page, scratch))
            try:
                measure(name, data, page)
            except Exception:  # the other tables are still worth having
                traceback.print_exc()
                failed.append(name)
    if failed:
        sys.exit(f"These tables failed, and were left as they were: {' '.join(failed)}")


if __name__ == "__main__":
    main()
