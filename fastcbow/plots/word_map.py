"""The map of some words and their neighbours."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Annotation

from fastcbow.system.files import PathLike
from fastcbow.system.progress import printable

from .figures import COLOURS, NotebookFigure, our_style, save_picture
from .placing import label_offsets, project_to_plane

MAX_LABELS = 1000
_MAX_LABEL_CHARACTERS = 60
_LONGEST_GAP = 6  # a label that is further from its point gets a line to it


def plot_words(
    groups: Mapping[str, int], rows: np.ndarray, path: PathLike | None, font: PathLike | None
) -> Figure:
    """Draw words so that their distances follow those of their rows.

    groups: for each row's word, the number of its group, which gives its colour. The groups' leaders come first.
    font: a family or a file, for scripts that the usual font lacks.
    """
    families = _families(font)
    labels = list(map(_label, groups))
    colours = [COLOURS[group % len(COLOURS)] for group in groups.values()]
    are_leaders = np.arange(len(labels)) <= max(groups.values())
    points = project_to_plane(rows)
    with our_style():
        height = max(5.5, 0.75 * len(labels) ** 0.5)
        figure = NotebookFigure(figsize=(1.45 * height, height), dpi=72)  # a pixel is a point
        figure.set_layout_engine("none")
        canvas = FigureCanvasAgg(figure)
        axes = figure.add_axes((0.01, 0.01, 0.98, 0.98))
        axes.set_axis_off()
        axes.scatter(
            points[:, 0], points[:, 1], s=np.where(are_leaders, 48, 14), c=colours, linewidths=0, zorder=3
        )
        axes.margins(0.08)
        axes.set_aspect("equal", adjustable="datalim")
        canvas.draw()
        texts = [
            axes.annotate(
                label,
                xy=point,
                xytext=(0, 0),
                textcoords="offset points",
                ha="center",
                va="center",
                color=colour,
                family=families,
                size=13 if is_leader else 10,
                weight="bold" if is_leader and font is None else "normal",
                parse_math=False,
            )
            for label, point, colour, is_leader in zip(labels, points, colours, are_leaders, strict=True)
        ]
        sizes = np.array([text.get_window_extent(canvas.get_renderer()).size for text in texts])
        _move_apart(axes, texts, points, sizes)
        save_picture(figure, path)
    _check_glyphs(labels, families)
    return figure


def _label(word: str) -> str:
    text = printable(word)
    return text if len(text) <= _MAX_LABEL_CHARACTERS else text[: _MAX_LABEL_CHARACTERS - 1] + "…"


def _move_apart(axes: Axes, texts: Sequence[Annotation], points: np.ndarray, sizes: np.ndarray) -> None:
    """Move each label to a free place near its point."""
    places = axes.transData.transform(points)
    offsets = label_offsets(places, sizes, axes.bbox.get_points())
    for text, place, offset, size in zip(texts, places, offsets, sizes, strict=True):
        text.set_position(offset)
        to_edge = np.clip(0, offset - size / 2, offset + size / 2)
        if np.hypot(*to_edge) > _LONGEST_GAP:
            line = axes.transData.inverted().transform([place, place + to_edge])
            axes.plot(*line.T, color=text.get_color(), linewidth=0.5, alpha=0.6, scalex=False, scaley=False)


def _families(font: PathLike | None) -> list[str]:
    """Return the font that was asked for, then matplotlib's own for the characters that it lacks."""
    usual = list(matplotlib.rcParams["font.family"])
    if font is None:
        return usual
    name = os.fspath(font)
    file = Path(font).expanduser()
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
    """Warn once if the fonts cannot draw some of the labels."""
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
