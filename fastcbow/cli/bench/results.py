"""What `fastcbow bench` shows of its timed jobs: a table and a picture."""

import dataclasses
import statistics
from typing import Any

from fastcbow.cli.messages import print_table

from .peers import PEERS
from .timing import TimedJob

PHASES = ("reading", "training", "writing", "whole job")
VARIED = ("loss", "vector_size", "workers")
_PHASES_WITH_EPOCHS = ("training", "whole job")


@dataclasses.dataclass
class Result:
    """The runs of one system with one set of options. `--json` saves these fields."""

    system: str
    options: dict[str, Any]
    tokens: int
    words_per_second: dict[str, dict[str, float]]  # by phase: the median, the lowest and the highest
    peak_bytes: int | None
    seconds: list[dict[str, float]]  # of each run, by phase
    gain: float | None = None  # how many times as fast as one worker it trains


def summary(system: str, jobs: list[TimedJob]) -> Result:
    """Sum up the repeats of a job. Rates count corpus words before subsampling, and training counts each epoch's."""
    first = jobs[0]
    rates = {}
    for phase in PHASES:
        if not first.seconds.get(phase):
            continue
        passes = first.options["epochs"] if phase in _PHASES_WITH_EPOCHS else 1
        each = [passes * first.tokens / job.seconds[phase] for job in jobs]
        rates[phase] = {"median": statistics.median(each), "lowest": min(each), "highest": max(each)}
    return Result(
        system=system,
        options=first.options,
        tokens=first.tokens,
        words_per_second=rates,
        peak_bytes=max(job.peak_bytes for job in jobs) or None,
        seconds=[job.seconds for job in jobs],
    )


def add_gains(results: list[Result]) -> None:
    """Set each result's gain, where the same job also ran with one worker."""

    def job_of(result: Result) -> tuple[object, ...]:
        return result.system, result.options["loss"], result.options["vector_size"]

    def training_rate(result: Result) -> float:
        return result.words_per_second["training"]["median"]

    alone = {job_of(result): result for result in results if result.options["workers"] == 1}
    for result in results:
        if job_of(result) in alone:
            result.gain = training_rate(result) / training_rate(alone[job_of(result)])


def _rate_text(rates: dict[str, float] | None) -> str:
    if rates is None:
        return "-"
    median = rates["median"]
    spread = (rates["highest"] - rates["lowest"]) / 2 / median
    number = f"{median / 1e6:,.2f}M" if median >= 1e5 else f"{median:,.0f}"
    return f"{number} ±{spread:.0%}"


def print_results(results: list[Result]) -> None:
    """Print a row for each result, with the gains if any has more than one worker."""
    shows_gains = any(result.gain and result.options["workers"] > 1 for result in results)
    heading = ["system", "loss", "size", "workers", *PHASES, "peak memory"]
    if shows_gains:
        heading.append("gain over 1 worker")
    rows = []
    for result in results:
        row = [result.system]
        row += [str(result.options[name]) for name in VARIED]
        row += [_rate_text(result.words_per_second.get(phase)) for phase in PHASES]
        row.append(f"{result.peak_bytes / 1e6:,.0f} MB" if result.peak_bytes else "-")
        if shows_gains:
            row.append(f"{result.gain:.2f}x" if result.gain else "-")
        rows.append(row)
    print_table(heading, rows, text_columns=2)


def draw_results(results: list[Result], machine: str, path: str) -> None:
    """Save a picture with a panel for each phase, and in it a bar for each result."""
    from fastcbow.plots import COLOURS, NotebookFigure, save_picture

    figure = NotebookFigure((12, 1.6 + 0.36 * len(results)), layout="constrained")
    labels = [
        "{}, {loss}, size {vector_size}, {workers} worker(s)".format(result.system, **result.options)
        for result in results
    ]
    for axes, phase in zip(figure.subplots(1, len(PHASES), sharey=True), PHASES, strict=True):
        for row, result in enumerate(results):
            if rates := result.words_per_second.get(phase):
                median = rates["median"] / 1e6
                spread = [[median - rates["lowest"] / 1e6], [rates["highest"] / 1e6 - median]]
                colour = COLOURS[("fastcbow", *PEERS).index(result.system)]
                axes.barh(row, median, xerr=spread, color=colour)
        axes.set(title=phase, xlabel="million corpus words a second", ylim=(len(results) - 0.5, -0.5))
        axes.set_yticks(range(len(results)), labels)
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(machine, fontsize=9, parse_math=False)
    save_picture(figure, path)
