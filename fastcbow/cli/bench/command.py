"""The command `bench`."""

import importlib.util
import itertools
import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from fastcbow.cli.messages import note, print_table
from fastcbow.cli.options import flags_of
from fastcbow.options import Options, Reading
from fastcbow.system.files import STANDARD_INPUT, check_writable, is_compressed, is_url, reading, writing

from . import PEERS

_VARIED = ("loss", "vector_size", "workers")
# What a peer needs to do the same job.
_PEER_OPTIONS = {
    "preset",
    "architecture",
    "window",
    "min_count",
    "sample",
    "negative",
    "alpha",
    "epochs",
    "seed",
    "tokenizer",
}


def _listed(kind: click.ParamType) -> Callable[..., list[Any]]:
    def split(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[Any]:
        return [kind.convert(item, parameter, context) for value in values for item in value.split(",")]

    return split


def _list_option(flags: str, kind: click.ParamType, meaning: str) -> Callable[..., Any]:
    return click.option(*flags.split(), multiple=True, metavar="A,B", callback=_listed(kind), help=meaning)


def _installed(peers: list[str]) -> list[str]:
    for peer in peers:
        if not importlib.util.find_spec(peer):
            note(f"Warning: {peer} is not installed, so it is left out.")
    return list(filter(importlib.util.find_spec, peers))


def _check_same_job(options: dict[str, Any]) -> None:
    window = options.get("window", 5)
    unmatched = set(options) - _PEER_OPTIONS
    unmatched |= {"window"} if isinstance(window, tuple) and len(set(window)) > 1 else set()
    unmatched |= {"preset"} if options.get("preset", "classic") != "classic" else set()
    if unmatched:
        raise ValueError(f"the peers cannot do the same job with this --{min(unmatched).replace('_', '-')}")


def _plain_copy(corpus: str, folder: Path) -> Path:
    """Each run reads the corpus again, and the peers read only plain files."""
    if corpus != STANDARD_INPUT and not is_url(corpus) and not is_compressed(corpus):
        return Path(corpus)
    with reading(corpus) as source, (folder / "text").open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return folder / "text"


def _cell(rates: dict[str, float] | None) -> str:
    if rates is None:
        return "-"
    middle, spread = rates["median"], (rates["highest"] - rates["lowest"]) / 2 / rates["median"]
    return (f"{middle / 1e6:,.2f}M" if middle >= 1e5 else f"{middle:,.0f}") + f" ±{spread:.0%}"


@flags_of(Options, Reading, without=(*_VARIED, "progress"))
@click.command()
@click.argument("corpus")
@_list_option(
    "--loss", click.Choice(["negative", "hierarchical", "softmax"]), "The losses.  [default: negative]"
)
@_list_option("--vector-size", click.INT, "The vector sizes.  [default: 100]")
@_list_option("--workers", click.INT, "The numbers of threads.  [default: the usable cores]")
@_list_option("--peers", click.Choice(PEERS, case_sensitive=False), "gensim, fasttext or both, if installed.")
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True, help="Runs of each case.")
@click.option("--json", "json_path", metavar="FILE", help="Save every run's figures.")
@click.option("--plot", "plot_path", metavar="FILE", help="Draw the table, as .png, .svg or .pdf.")
def bench(
    corpus: str, peers: list[str], repeats: int, json_path: str | None, plot_path: str | None, **given: Any
) -> None:
    """Measure throughput on a corpus, beside gensim and fastText if asked.

    Each run is a process that goes from the text to a word2vec text file. The cases take turns, so that
    all meet the same load. Beside peers, fastcbow splits at white space, as they do.

    \b
    Example:
      fastcbow bench corpus.txt --loss negative,hierarchical --workers 1,8 --peers gensim --plot bench.png
    """
    from .measuring import PHASES, Case, machine

    varied = [given.pop(name) or [None] for name in _VARIED]
    options, peers = {name: value for name, value in given.items() if value is not None}, _installed(peers)
    if peers:
        _check_same_job(options)
        options = {"tokenizer": "whitespace", **options}
    cases = [
        Case(system, {**options, **dict(zip(_VARIED, values, strict=True))})
        for values in itertools.product(*varied)
        for system in ("fastcbow", *peers)
        if (system, values[0]) != ("gensim", "softmax")  # which it lacks
    ]
    for path in filter(None, (json_path, plot_path)):
        check_writable(path)
    if plot_path:
        from fastcbow.plots.figures import check_format

        from .chart import draw

        check_format(plot_path)

    with tempfile.TemporaryDirectory() as scratch:
        text, output = _plain_copy(corpus, Path(scratch)), Path(scratch) / "vectors.txt"
        note("Warming up the compile cache.")
        for case in cases:
            if case.system == "fastcbow":
                Case("fastcbow", {**case.options, "epochs": 1, "sample": 1e-7}).run(text, output)
        for number, case in enumerate(cases * repeats, 1):
            seconds = case.run(text, output)["seconds"]["whole job"]
            note(f"Run {number} of {len(cases) * repeats}: {case.system}, {seconds:.1f} s")

    tokens, description = cases[0].runs[0]["tokens"], machine(["fastcbow", *peers])
    results = [case.summary(tokens) for case in cases]
    click.echo(
        f"{description}\n{tokens:,} tokens. Corpus words a second, median of {repeats} ± half the range.\n"
    )
    print_table(
        ["system", "loss", "size", "workers", *PHASES, "peak memory"],
        [
            [
                result["system"],
                *(str(result["options"][name]) for name in _VARIED),
                *(_cell(result["words_per_second"].get(phase)) for phase in PHASES),
                f"{result['peak_bytes'] / 1e6:,.0f} MB" if result["peak_bytes"] else "-",
            ]
            for result in results
        ],
        text_columns=2,
    )
    if json_path:
        with writing(json_path) as file:
            file.write(
                json.dumps({"machine": description, "tokens": tokens, "cases": results}, indent=2).encode()
            )
    if plot_path:
        draw(results, description, plot_path)
