"""Pictures: a map of words, and the loss by epoch. Arrays and labels in, matplotlib figures out."""

import contextlib
import io
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from fastcbow.system.files import PathLike, format_suffix, writing
from fastcbow.system.progress import printable

try:
    import matplotlib
    from matplotlib import font_manager
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
except ImportError as error:
    raise ImportError("pictures need matplotlib: pip install matplotlib") from error

MAX_LABELS = 1000
_MAX_LABEL_CHARACTERS = 60
_SCALING_ROUNDS = 200
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)], float)
_GAPS = (5.0, 12.0, 22.0, 34.0, 50.0, 70.0)
_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")
# Dark enough to read as text on white.
COLOURS = (
    "#0b62a4", "#c44e00", "#00795a", "#a3337f", "#6b4fbb",
    "#8a6d00", "#b3202c", "#444444", "#008496", "#5c7f00",
)  # fmt: skip
# Words stay text in SVG and PDF, and are never read as TeX.
_STYLE: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "text.usetex": False, "savefig.bbox": "standard"}


class NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        """Notebooks show only pyplot's figures by themselves, and pyplot would keep each one alive."""
        image = io.BytesIO()
        with _style():
            self.savefig(image, format="png", dpi=100)
        return image.getvalue()


@contextlib.contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # One for each character and each drawing; _check_glyphs gives one for all.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def check_format(path: PathLike) -> None:
    if format_suffix(path) not in _FORMATS:
        raise ValueError(
            f"cannot tell the picture's format from {path}; end it in one of {', '.join(_FORMATS)}"
        )


def save_picture(figure: Figure, path: PathLike | None) -> None:
    if path is None:
        return
    check_format(path)
    image = io.BytesIO()
    figure.savefig(image, format=format_suffix(path)[1:], dpi=150)
    with writing(path) as stream:
        stream.write(image.getbuffer())


def plot_losses(curves: Mapping[str, Sequence[tuple[int, float]]], path: PathLike | None) -> Figure:
    """A line through each named curve of (epoch, loss) that has any points."""
    with _style():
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


def project_to_plane(rows: np.ndarray) -> np.ndarray:
    """Points in the plane whose distances follow those of the rows (metric scaling, by SMACOF).

    It starts from the principal components, which alone would pile near words on top of each other.
    """
    centred = rows.astype(np.float64) - rows.mean(axis=0)
    left, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    points = np.zeros((len(rows), 2))
    points[:, : len(spreads)] = (left * spreads)[:, :2]
    points *= np.where(points[0] > 0, -1, 1)  # the signs that SVD gives differ between machines
    # Squared, because in many dimensions all distances are much alike, and would give an even disc.
    wanted = cdist(centred, centred, "sqeuclidean")
    for _ in range(_SCALING_ROUNDS):
        actual = cdist(points, points)
        pull = np.divide(wanted, actual, out=np.zeros_like(actual), where=actual > 1e-6)
        points = (pull.sum(axis=1)[:, None] * points - pull @ points) / len(points)
    return points


def _label_offsets(points: np.ndarray, sizes: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """The offset of each label's centre from its point: the nearest that is free, or else the least covered.

    All is in typographic points. `frame` is the lower left and the upper right corner.
    Earlier labels choose first.
    """
    lows, highs = points - 3, points + 3
    offsets = np.empty_like(points)
    for k, (point, size) in enumerate(zip(points, sizes, strict=True)):
        choices = np.concatenate([_DIRECTIONS * (size / 2 + gap) for gap in _GAPS])
        low, high = point + choices - size / 2 - 1, point + choices + size / 2 + 1
        shared = np.minimum(high[:, None], highs) - np.maximum(low[:, None], lows)
        outside = np.maximum(frame[0] - low, 0) + np.maximum(high - frame[1], 0)
        best = (np.maximum(shared, 0).prod(axis=2).sum(axis=1) + outside @ size[::-1]).argmin()
        offsets[k] = choices[best]
        lows, highs = np.vstack([lows, low[best]]), np.vstack([highs, high[best]])
    return offsets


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


def plot_words(
    groups: Mapping[str, int], rows: np.ndarray, path: PathLike | None, font: PathLike | None
) -> Figure:
    """`groups` numbers each row's word by its colour. The words that lead the groups come first."""
    families = _families(font)
    longest = _MAX_LABEL_CHARACTERS
    labels = [text if len(text) <= longest else text[: longest - 1] + "…" for text in map(printable, groups)]
    colours = [COLOURS[group % len(COLOURS)] for group in groups.values()]
    chosen = np.arange(len(labels)) <= max(groups.values())
    points = project_to_plane(rows)
    with _style():
        height = max(5.5, 0.75 * len(labels) ** 0.5)
        figure = NotebookFigure(figsize=(1.45 * height, height), dpi=72)  # a pixel is a point
        figure.set_layout_engine("none")
        canvas, axes = FigureCanvasAgg(figure), figure.add_axes((0.01, 0.01, 0.98, 0.98))
        axes.set_axis_off()
        sizes = np.where(chosen, 48, 14)
        axes.scatter(points[:, 0], points[:, 1], s=sizes, c=colours, linewidths=0, zorder=3)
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
        offsets = _label_offsets(places, sizes, axes.bbox.get_points())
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
