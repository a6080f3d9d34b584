"""The picture of the loss by epoch."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from fastcbow.system.files import PathLike

from .figures import COLOURS, NotebookFigure, our_style, save_picture


def plot_losses(curves: Mapping[str, Sequence[tuple[int, float]]], path: PathLike | None) -> Figure:
    """Draw a line through each named curve of (epoch, loss) that has any points."""
    with our_style():
        figure = NotebookFigure(figsize=(6.4, 4), layout="constrained")
        axes = figure.add_subplot(xlabel="epoch", ylabel="mean loss of an example")
        for (name, curve), colour in zip(curves.items(), COLOURS, strict=False):
            if curve:
                axes.plot(*np.transpose(curve), marker="o", markersize=4, color=colour, label=name)
        axes.locator_params("x", integer=True, min_n_ticks=1)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
        if len(axes.lines) > 1:
            axes.legend(frameon=False)
        save_picture(figure, path)
    return figure
