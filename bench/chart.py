"""The README's chart of time against quality."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator


def draw_time_and_quality(points: dict[str, tuple[float, float]], path: Path) -> None:
    """Save the chart. `points` has the seconds and the mean score of each job."""
    figure = Figure((7.5, 4), layout="constrained")
    axes = figure.subplots()
    for name, (seconds, score) in points.items():
        is_peer = name in ("gensim", "fastText")
        colour = "#666666" if is_peer else "#0b62a4"
        label = name if is_peer else f"fastcbow\n{name}"
        side = -1 if name in ("gensim", "classic") else 1  # each of these has a neighbour on its right
        axes.scatter(seconds, score, s=60, color=colour)
        axes.annotate(
            f"{label}\n{seconds:.3g} s, {score:.1f}",
            xy=(seconds, score),
            xytext=(9 * side, 0),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            color=colour,
        )
    axes.set(xscale="log", xlabel="seconds from text file to vector file (less is better)")
    axes.set(
        ylabel="mean score on five sets (more is better)", title="17 million tokens, size 100, 2 threads"
    )
    axes.margins(x=0.22, y=0.18)
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.savefig(path, dpi=110)
