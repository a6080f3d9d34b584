"""A map of words in the plane."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from fastcbow.system.display import printable
from fastcbow.system.files import PathLike

from .figures import COLOURS, Picture, drawing, save_picture
from .layout import flatten, place_labels

MAX_LABELS = 1000
_MAX_LABEL_CHARACTERS = 60


def _families(font: PathLike | None) -> list[str]:
    """The font that was asked for, then matplotlib's own for the characters that it lacks."""
    usual = list(matplotlib.rcParams["font.family"])
    if font is None:
        return usual
    name, file = os.fspath(font), Path(font).expanduser()
    try:
        if file.is_file():
            font_manager.fontManager.addfont(file)
            name = font_manager.get_font(file).family_name
        font_manager.findfont(font_manager.FontProperties(family=[name]), fallback_to_default=False)
    except (ValueError, RuntimeError) as error:
        raise ValueError(
            f"cannot use the font {name!r}; give an installed family's name, or a .ttf or .otf file"
        ) from error
    return [name, *usual]


def _check_glyphs(labels: Sequence[str], families: list[str]) -> None:
    drawable: set[int] = set()
    for family in families:
        file = font_manager.findfont(font_manager.FontProperties(family=[family]))
        drawable.update(font_manager.get_font(file).get_charmap())
    if lacking := [label for label in labels if not drawable.issuperset(map(ord, label))]:
        warnings.warn(
            f"the font lacks characters for {len(lacking)} of the words, such as {lacking[0]!r}; "
            "name a font that has them, or its file, with font= (--font)",
            stacklevel=4,
        )


def _label(word: str) -> str:
    label = printable(word)
    return label if len(label) <= _MAX_LABEL_CHARACTERS else label[: _MAX_LABEL_CHARACTERS - 1] + "…"


def plot_words(
    groups: Mapping[str, int], rows: np.ndarray, path: PathLike | None, font: PathLike | None
) -> Figure:
    """`groups` numbers each row's word by its colour. The words that lead the groups come first."""
    families = _families(font)
    labels = [_label(word) for word in groups]
    colours = [COLOURS[group % len(COLOURS)] for group in groups.values()]
    chosen = np.arange(len(labels)) <= max(groups.values())
    points = flatten(rows)
    with drawing():
        height = max(5.5, 0.75 * len(labels) ** 0.5)
        figure = Picture(figsize=(1.45 * height, height), dpi=72)  # a pixel is a point
        figure.set_layout_engine("none")
        canvas, axes = FigureCanvasAgg(figure), figure.add_axes((0.01, 0.01, 0.98, 0.98))
        axes.set_axis_off()
        axes.scatter(
            points[:, 0], points[:, 1], s=np.where(chosen, 48, 14), c=colours, linewidths=0, zorder=3
        )
        axes.margins(0.08)
        axes.set_aspect("equal", adjustable="datalim")
        canvas.draw()
        texts = [
            axes.annotate(
                label, point, (0, 0), textcoords="offset points", ha="center", va="center", color=colour,
                family=families, size=13 if big else 10, weight="bold" if big and font is None else "normal",
                parse_math=False,
            )
            for label, point, colour, big in zip(labels, points, colours, chosen, strict=True)
        ]  # fmt: skip
        sizes = np.array([text.get_window_extent(canvas.get_renderer()).size for text in texts])
        places = axes.transData.transform(points)
        offsets = place_labels(places, sizes, axes.bbox.get_points())
        for text, place, offset, size in zip(texts, places, offsets, sizes, strict=True):
            text.set_position(offset)
            to_edge = np.clip(0, offset - size / 2, offset + size / 2)
            if np.hypot(*to_edge) > 6:
                line = axes.transData.inverted().transform([place, place + to_edge])
                axes.plot(
                    *line.T, color=text.get_color(), linewidth=0.5, alpha=0.6, scalex=False, scaley=False
                )
        save_picture(figure, path)
    _check_glyphs(labels, families)
    return figure
