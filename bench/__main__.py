"""Measure the tables of docs/benchmarks.md, and write each into the page when it is done.

\b
DATA_FOLDER holds:
  corpora/  enwiki17, enwiki-raw and kowiki-raw, each as .txt.xz
  eval/     questions-words.txt, wordsim353.tsv, simlex999.txt, men3000.txt, rarewords.txt
  items/    retail.csv.xz and movielens.csv.xz (session, item, time; with a header),
            and for cora and blogcatalog .edges.xz (node, node) and .labels.xz (node, label)

It takes 20 to 45 minutes on 2 cores; name tables to measure only those. It needs the extra `dev`,
and includes fastText if the package fasttext is installed. Nothing else may be running. Unset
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

from . import classifying, items, jobs, losses, quality, reading
from .data import ROOT, Data

PAGE = ROOT / "docs" / "benchmarks.md"
TABLES = {
    "whole": jobs.whole,
    "first_run": jobs.first_run,
    "formats": reading.formats,
    "events": reading.events,
    "others": jobs.others,
    "losses": losses.losses,
    "items": items.items,
    # These have only scores, so other work on the machine does them no harm.
    "small": quality.small,
    "classifying": classifying.classifying,
    "workers": quality.many_workers,
}


def fill_slot(page: Path, name: str, text: str) -> None:
    """Replace what stands between `<!--name-->` and `<!--end-->`."""
    slot = re.compile(rf"(?<=<!--{name}-->\n).*?(?=<!--end-->)", re.DOTALL)
    filled, found = slot.subn(lambda _: text + "\n", page.read_text("utf-8"), count=1)
    if not found:
        raise click.ClickException(f"{page} has no slot for {name!r}")
    page.write_text(filled, "utf-8")


def measure(name: str, data: Data, page: Path) -> None:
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
        page = Path(shutil.copy(PAGE, scratch)) if quick else PAGE
        for name in tables or TABLES:
            try:
                measure(name, data, page)
            except Exception:  # the other tables are still worth having
                traceback.print_exc()
                failed.append(name)
    if failed:
        sys.exit(f"These tables failed, and were left as they were: {' '.join(failed)}")


if __name__ == "__main__":
    main()
