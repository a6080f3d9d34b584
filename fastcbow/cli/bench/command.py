"""The command `bench`."""

import dataclasses
import importlib.util
import itertools
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from fastcbow.cli.messages import note, write_json
from fastcbow.cli.options import flags_of, number_option
from fastcbow.options import Options, Reading, checked
from fastcbow.system import files

from .peers import PEERS
from .results import VARIED, Result, add_gains, draw_results, print_results, summary
from .timing import TimedJob, describe_machine, time_fastcbow, time_peer

_PEERS_HAVE = {"architecture", "window", "min_count", "sample", "negative", "alpha", "epochs", "seed"}
_LIKE_PEERS = {"preset": "classic", "tokenizer": "whitespace", "format": "text", "unit": "line"}


def _list_option(flag: str, kind: click.ParamType, meaning: str) -> Callable[..., Any]:
    """Make an option that takes several values, with commas between them."""

    def split(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[Any]:
        return [kind.convert(item, parameter, context) for value in values for item in value.split(",")]

    return click.option(flag, multiple=True, metavar="A,B", callback=split, help=meaning)


def _check_same_job(options: dict[str, Any]) -> None:
    """Refuse options that the peers have nothing like."""
    unmatched = set(options) - _PEERS_HAVE - {"preset", "tokenizer"}
    window = options.get("window")
    if isinstance(window, tuple) and window[0] != window[1]:
        unmatched.add("window")
    if options.get("preset", "classic") != "classic":
        unmatched.add("preset")
    if unmatched:
        raise ValueError(f"the peers cannot do the same job with this --{min(unmatched).replace('_', '-')}")


def _plain_copy(corpus: str, folder: Path) -> Path:
    """Return the corpus as a plain local file, since each run reads it again and the peers read no other."""
    if corpus != files.STANDARD_INPUT and not files.is_url(corpus) and not files.compression_suffix(corpus):
        return Path(corpus)
    path = folder / f"corpus{files.format_suffix(corpus)}"
    with files.reading(corpus) as source, path.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return path


def _installed(peers: list[str]) -> list[str]:
    """Return the peers that are installed, and warn of the others."""
    installed = [peer for peer in peers if importlib.util.find_spec(peer)]
    for peer in peers:
        if peer not in installed:
            note(f"Warning: {peer} is left out, since it is not installed: pip install {peer}")
    return installed


def _thread_counts(workers: list[int]) -> list[int]:
    """Check the given numbers of workers, and return them with the usable cores in place of -1 or of none."""
    for count in workers:
        checked({"workers": count}, Reading)
    return [Reading(workers=count).threads for count in workers or [-1]]


def _cases(options: dict[str, Any], varied: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """Return the options of each combination of the varied values. Given workers are also compared with one."""
    workers = _thread_counts(varied["workers"])
    if varied["workers"] and 1 not in workers:
        workers.insert(0, 1)
    varied = {name: values for name, values in (varied | {"workers": workers}).items() if values}
    return [
        options | dict(zip(varied, values, strict=True)) for values in itertools.product(*varied.values())
    ]


def _measure(
    corpus: str, cases: list[dict[str, Any]], peers: list[str], peer_workers: list[int], repeats: int
) -> list[Result]:
    """Time each case, all in turns. Peers run only the cases with one of `peer_workers`."""
    jobs: dict[tuple[int, str], list[TimedJob]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        text = _plain_copy(corpus, Path(scratch))
        output = Path(scratch) / "vectors.txt"
        note("Warming up the compile cache.")
        for options in cases:
            time_fastcbow(text, output, options | {"epochs": 1, "sample": 1e-7})
        for repeat in range(repeats):
            for case, options in enumerate(cases):
                ours = time_fastcbow(text, output, options | {"seed": options.get("seed", 1) + repeat})
                systems = ["fastcbow", *peers] if options["workers"] in peer_workers else ["fastcbow"]
                for system in systems:
                    if system == "gensim" and ours.options["loss"] == "softmax":  # which it lacks
                        continue
                    job = ours if system == "fastcbow" else time_peer(system, text, output, like=ours)
                    jobs.setdefault((case, system), []).append(job)
                    note(f"Round {repeat + 1} of {repeats}: {system}, {job.seconds['whole job']:.1f} s")
    results = [summary(system, repeated) for (_, system), repeated in jobs.items()]
    add_gains(results)
    return results


@flags_of(Options, Reading, without=(*VARIED, "progress"))
@click.command()
@click.argument("corpus")
@_list_option("--loss", click.Choice(["negative", "hierarchical", "softmax"]), "Losses.  [default: negative]")
@_list_option("--vector-size", click.INT, "Vector sizes.  [default: 100]")
@_list_option(
    "--workers", click.INT, "Numbers of threads, each compared with one.  [default: the usable cores]"
)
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
    varied = {name: given.pop(name) for name in VARIED}
    options = {name: value for name, value in given.items() if value is not None}
    if peers:
        _check_same_job(options)
    peers = _installed(peers)
    if peers:
        options = _LIKE_PEERS | options
    cases = _cases(options, varied)
    for path in (json_path, plot_path):
        if path:
            files.check_writable(path)
    if plot_path:
        from fastcbow.plots import check_format

        check_format(plot_path)

    results = _measure(corpus, cases, peers, peer_workers=_thread_counts(varied["workers"]), repeats=repeats)
    tokens = results[0].tokens
    machine = describe_machine(["fastcbow", *peers])
    job = f"{tokens:,} tokens, preset {results[0].options['preset']}"
    click.echo(f"{machine}\n{job}. Corpus words a second, median of {repeats} ± half the range.\n")
    print_results(results)
    if json_path:
        saved = [dataclasses.asdict(result) for result in results]
        write_json({"machine": machine, "tokens": tokens, "cases": saved}, json_path)
    if plot_path:
        draw_results(results, machine, plot_path)
