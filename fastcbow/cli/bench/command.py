"""The command `bench`."""

import importlib.util
import itertools
import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from fastcbow.cli.messages import note, print_table, write_json
from fastcbow.cli.options import flags_of, number_option
from fastcbow.options import Options, Reading
from fastcbow.system import files

from .peers import PEERS
from .timing import TimedJob, describe_machine, time_fastcbow, time_peer

_PHASES = ("reading", "training", "writing", "whole job")
_VARIED = ("loss", "vector_size", "workers")
_PEERS_HAVE = {"architecture", "window", "min_count", "sample", "negative", "alpha", "epochs", "seed"}
_LIKE_PEERS = {"preset": "classic", "tokenizer": "whitespace", "format": "text", "unit": "line"}


def _list_option(flag: str, kind: click.ParamType, meaning: str) -> Callable[..., Any]:
    def split(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[Any]:
        return [kind.convert(item, parameter, context) for value in values for item in value.split(",")]

    return click.option(flag, multiple=True, metavar="A,B", callback=split, help=meaning)


def _check_same_job(options: dict[str, Any]) -> None:
    window = options.get("window", 5)
    unmatched = set(options) - _PEERS_HAVE - {"preset", "tokenizer"}
    unmatched |= {"window"} if isinstance(window, tuple) and len(set(window)) > 1 else set()
    unmatched |= {"preset"} if options.get("preset", "classic") != "classic" else set()
    if unmatched:
        raise ValueError(f"the peers cannot do the same job with this --{min(unmatched).replace('_', '-')}")


def _plain_copy(corpus: str, folder: Path) -> Path:
    """Each run reads the corpus again, and the peers read only plain files."""
    if corpus != files.STANDARD_INPUT and not files.is_url(corpus) and not files.compression_suffix(corpus):
        return Path(corpus)
    path = folder / f"corpus{files.format_suffix(corpus)}"
    with files.reading(corpus) as source, path.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return path


def _measure(
    corpus: str, cases: list[dict[str, Any]], peers: list[str], repeats: int
) -> list[dict[str, Any]]:
    jobs: dict[tuple[int, str], list[TimedJob]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        text, output = _plain_copy(corpus, Path(scratch)), Path(scratch) / "vectors.txt"
        note("Warming up the compile cache.")
        for options in cases:
            time_fastcbow(text, output, options | {"epochs": 1, "sample": 1e-7})
        for repeat, (case, options) in itertools.product(range(repeats), enumerate(cases)):
            ours = time_fastcbow(text, output, options | {"seed": options.get("seed", 1) + repeat})
            for system in ("fastcbow", *peers):
                if (system, ours.options["loss"]) != ("gensim", "softmax"):  # which it lacks
                    job = ours if system == "fastcbow" else time_peer(system, text, output, ours)
                    jobs.setdefault((case, system), []).append(job)
                    note(f"Round {repeat + 1} of {repeats}: {system}, {job.seconds['whole job']:.1f} s")
    return [_summary(system, repeated) for (_, system), repeated in jobs.items()]


def _summary(system: str, jobs: list[TimedJob]) -> dict[str, Any]:
    """Rates count corpus words before subsampling, once for each epoch in training and the whole job."""
    first, rates = jobs[0], {}
    for phase in filter(first.seconds.get, _PHASES):
        words = first.tokens * (first.options["epochs"] if phase in ("training", "whole job") else 1)
        each = [words / job.seconds[phase] for job in jobs]
        rates[phase] = {"median": statistics.median(each), "lowest": min(each), "highest": max(each)}
    return {
        "system": system,
        "options": first.options,
        "tokens": first.tokens,
        "words_per_second": rates,
        "peak_bytes": max(job.peak_bytes for job in jobs) or None,
        "seconds": [job.seconds for job in jobs],
    }


def _cell(rates: dict[str, float] | None) -> str:
    if rates is None:
        return "-"
    middle, spread = rates["median"], (rates["highest"] - rates["lowest"]) / 2 / rates["median"]
    return (f"{middle / 1e6:,.2f}M" if middle >= 1e5 else f"{middle:,.0f}") + f" ±{spread:.0%}"


def _row(result: dict[str, Any]) -> list[str]:
    rates = [_cell(result["words_per_second"].get(phase)) for phase in _PHASES]
    memory = f"{result['peak_bytes'] / 1e6:,.0f} MB" if result["peak_bytes"] else "-"
    return [result["system"], *(str(result["options"][name]) for name in _VARIED), *rates, memory]


def _draw(results: list[dict[str, Any]], machine: str, path: str) -> None:
    from fastcbow.plots import COLOURS, NotebookFigure, save_picture

    figure = NotebookFigure((12, 1.6 + 0.36 * len(results)), layout="constrained")
    labels = ["{}, {}, size {}, {} worker(s)".format(*_row(result)) for result in results]
    for axes, phase in zip(figure.subplots(1, len(_PHASES), sharey=True), _PHASES, strict=True):
        for row, result in enumerate(results):
            if rates := result["words_per_second"].get(phase):
                middle, low, high = (rates[name] / 1e6 for name in ("median", "lowest", "highest"))
                colour = COLOURS[("fastcbow", *PEERS).index(result["system"])]
                axes.barh(row, middle, xerr=[[middle - low], [high - middle]], color=colour)
        axes.set(title=phase, xlabel="million corpus words a second", ylim=(len(results) - 0.5, -0.5))
        axes.set_yticks(range(len(results)), labels)
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(machine, fontsize=9, parse_math=False)
    save_picture(figure, path)


@flags_of(Options, Reading, without=(*_VARIED, "progress"))
@click.command()
@click.argument("corpus")
@_list_option("--loss", click.Choice(["negative", "hierarchical", "softmax"]), "Losses.  [default: negative]")
@_list_option("--vector-size", click.INT, "Vector sizes.  [default: 100]")
@_list_option("--workers", click.INT, "Numbers of threads.  [default: the usable cores]")
@_list_option("--peers", click.Choice([*PEERS], case_sensitive=False), "gensim, fasttext or both.")
@number_option("--repeats", default=3, help="Runs of each case.")
@click.option("--json", "json_path", metavar="FILE", help="Save every run's figures.")
@click.option("--plot", "plot_path", metavar="FILE", help="Draw the table, as .png, .svg or .pdf.")
def bench(
    corpus: str, peers: list[str], repeats: int, json_path: str | None, plot_path: str | None, **given: Any
) -> None:
    """Time training, beside gensim and fastText if asked.

    Each run is a process that goes from the text to a word2vec text file, as `fastcbow train` does.
    The cases take turns, so that all meet the same load. Beside peers, fastcbow does the job that they do:
    it uses the classic preset, reads lines and splits at white space.

    \b
    Example:
      fastcbow bench corpus.txt --loss negative,hierarchical --workers 1,8 --peers gensim --plot bench.png
    """
    varied = {name: given.pop(name) for name in _VARIED}
    varied["workers"] = [Reading(workers=count).threads for count in varied["workers"] or [-1]]
    options = {name: value for name, value in given.items() if value is not None}
    for peer in itertools.filterfalse(importlib.util.find_spec, peers):
        note(f"Warning: {peer} is left out, since it is not installed: pip install {peer}")
    if peers := list(filter(importlib.util.find_spec, peers)):
        _check_same_job(options)
        options = _LIKE_PEERS | options
    choices = ([(name, value) for value in values] for name, values in varied.items() if values)
    cases = [options | dict(choice) for choice in itertools.product(*choices)]
    for path in filter(None, (json_path, plot_path)):
        files.check_writable(path)
    if plot_path:
        from fastcbow.plots import check_format

        check_format(plot_path)

    results = _measure(corpus, cases, peers, repeats)
    tokens, machine = results[0]["tokens"], describe_machine(["fastcbow", *peers])
    job = f"{tokens:,} tokens, preset {results[0]['options']['preset']}"
    click.echo(f"{machine}\n{job}. Corpus words a second, median of {repeats} ± half the range.\n")
    print_table(["system", "loss", "size", "workers", *_PHASES, "peak memory"], map(_row, results), 2)
    if json_path:
        write_json({"machine": machine, "tokens": tokens, "cases": results}, json_path)
    if plot_path:
        _draw(results, machine, plot_path)
