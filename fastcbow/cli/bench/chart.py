"""The benchmark's results as bars."""

from typing import Any

from fastcbow.plots.figures import COLOURS, Picture, save_picture

from . import PEERS
from .measuring import PHASES


def draw(results: list[dict[str, Any]], machine: str, path: str) -> None:
    figure = Picture((12, 1.6 + 0.36 * len(results)), layout="constrained")
    labels = [
        "{system}, {loss}, size {vector_size}, {workers} worker(s)".format(**result, **result["options"])
        for result in results
    ]
    for axes, phase in zip(figure.subplots(1, len(PHASES), sharey=True), PHASES, strict=True):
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
