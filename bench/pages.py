"""Writing measured figures into the docs."""

import json
import re
import statistics
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

DOCS = Path(__file__).resolve().parents[1] / "docs"
POINTS = DOCS / "images" / "time-and-quality.json"


def put_table(page: str, name: str, heading: list[str], rows: list[list[str]], note: str = "") -> None:
    """Replace what stands between the page's `<!-- name -->` and `<!-- end -->`."""
    table = "\n".join("| " + " | ".join(row) + " |" for row in [heading, ["---"] * len(heading), *rows])
    table += note and f"\n\n{note}"
    print(table, end="\n\n", flush=True)
    place = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    text, found = place.subn(lambda _: table + "\n", (DOCS / page).read_text("utf-8"), count=1)
    if not found:
        raise SystemExit(f"{page} has no place for the table {name!r}")
    (DOCS / page).write_text(text, "utf-8")


def put_times(page: str, name: str, heading: list[str], rows: list[list[str]]) -> None:
    """A table that depends on the CPU, and so names it."""
    put_table(page, name, heading, rows, f"CPU: `{get_host_cpu_name()}`.")


def timed(seconds: list[float]) -> str:
    digits = 2 if max(seconds) < 10 else 1
    spread = (
        f" ({min(seconds):.{digits}f} to {max(seconds):.{digits}f})" if len(seconds) > 1 else " (one run)"
    )
    return f"{statistics.median(seconds):.{digits}f} s{spread}"


def times_faster(ours: list[float], theirs: list[float]) -> str:
    """The median over the rounds, in each of which the two ran one after the other.

    A peer that ran only once is compared with each of our runs.
    """
    theirs = theirs * len(ours) if len(theirs) == 1 else theirs
    return f"{statistics.median(t / o for o, t in zip(ours, theirs, strict=True)):.1f}x"


def scored(scores: list[dict[str, float]], measure: str = "mean") -> str:
    values = [score[measure] for score in scores]
    return f"{statistics.mean(values):.1f}" + (
        f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
    )


def put_point(name: str, seconds: list[float], scores: list[dict[str, float]]) -> None:
    """Move one point of the chart of time against quality, and draw the chart again."""
    from matplotlib.figure import Figure

    points = json.loads(POINTS.read_text()) if POINTS.exists() else {}
    points[name] = [
        round(statistics.median(seconds), 1),
        round(statistics.mean(s["mean"] for s in scores), 2),
    ]
    POINTS.write_text(json.dumps(points, indent=1) + "\n")

    figure = Figure((7.5, 4), layout="constrained")
    axes = figure.subplots()
    for label, (time, score) in points.items():
        colour = "#0b62a4" if label.startswith("fastcbow") else "#666666"
        axes.scatter(time, score, s=60, color=colour)
        side = -1 if label == "gensim" else 1
        axes.annotate(
            f"{label}\n{time:.3g} s, {score:.1f}", (time, score), (9 * side, 0), textcoords="offset points",
            ha="left" if side > 0 else "right", va="center", color=colour,
        )  # fmt: skip
    axes.margins(y=0.15)
    axes.set(xscale="log", xlim=(1.5, 500), xlabel="seconds from text file to vector file (less is better)")
    axes.set_xticks(ticks := [2, 5, 10, 20, 50, 100, 200], map(str, ticks))
    axes.minorticks_off()
    axes.set(ylabel="mean score on five sets (more is better)", title="17 million tokens, size 100, 2 cores")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.savefig(POINTS.with_suffix(".png"), dpi=110)
