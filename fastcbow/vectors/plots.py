"""Pictures: a map of words and their neighbours, and the loss by epoch. They need the `plot` extra."""

import contextlib
import io
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..files import PathLike, format_suffix, writing
from .geometry import unit
from .layout import flatten, place_labels
from .spelling import printable

try:
    import matplotlib
    from matplotlib import font_manager
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
except ImportError as error:
    raise ImportError("pictures need matplotlib: pip install 'fastcbow[plot]'") from error

if TYPE_CHECKING:
    from .keyed import Vectors

MAX_LABELS = 1000
_MAX_LABEL_CHARACTERS = 60
_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")
_DPI = 150
# Dark enough to read as text on white.
COLOURS = (
    "#0b62a4", "#c44e00", "#00795a", "#a3337f", "#6b4fbb",
    "#8a6d00", "#b3202c", "#444444", "#008496", "#5c7f00",
)  # fmt: skip
# Words stay text in SVG and PDF, and are never read as TeX.
_STYLE: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "text.usetex": False, "savefig.bbox": "standard"}


class _Picture(Figure):
    def _repr_png_(self) -> bytes:
        """Notebooks show only pyplot's figures by themselves, and pyplot would keep each one alive."""
        image = io.BytesIO()
        with _drawing():
            self.savefig(image, format="png", dpi=100)
        return image.getvalue()


@contextlib.contextmanager
def _drawing() -> Iterator[None]:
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
    figure.savefig(image, format=format_suffix(path)[1:], dpi=_DPI)
    with writing(path) as stream:
        stream.write(image.getbuffer())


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


def _groups(vectors: "Vectors", words: list[str], topn: int) -> dict[str, int]:
    """Each word of the map, the chosen ones first, with the number of its nearest chosen word."""
    if not words:
        raise ValueError("give at least one word to draw")
    if min(len(words) * (topn + 1), len(vectors)) > MAX_LABELS:
        raise ValueError(f"a map holds up to {MAX_LABELS:,} words; choose fewer, or a lower topn (--topn)")
    rankings = vectors.most_similar_batch(words, topn)
    groups = {word: group for group, word in enumerate(words)}
    for _, group, word in sorted(
        (-cos, k, word) for k, ranking in enumerate(rankings) for word, cos in ranking
    ):
        groups.setdefault(word, group)
    return groups


def plot_neighbours(
    vectors: "Vectors", words: list[str], path: PathLike | None, topn: int, font: PathLike | None
) -> Figure:
    groups, families = _groups(vectors, words, topn), _families(font)
    labels = [_label(word) for word in groups]
    colours = [COLOURS[group % len(COLOURS)] for group in groups.values()]
    chosen = np.arange(len(labels)) < len(words)
    points = flatten(unit(vectors[groups]))
    with _drawing():
        height = max(5.5, 0.75 * len(labels) ** 0.5)
        figure = _Picture(figsize=(1.45 * height, height), dpi=72)  # a pixel is a point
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


def plot_loss(history: Sequence[Any], path: PathLike | None = None) -> Figure:
    """The training loss of each epoch, and the validation loss where there is one."""
    if not history:
        raise ValueError("the model has finished no epoch, so it has no loss to draw")
    curves = {
        "training": [(epoch.epoch, epoch.loss) for epoch in history],
        "validation": [(e.epoch, e.validation_loss) for e in history if e.validation_loss is not None],
    }
    with _drawing():
        figure = _Picture(figsize=(6.4, 4), layout="constrained")
        axes = figure.add_subplot(xlabel="epoch", ylabel="mean loss of an example")
        for (name, curve), colour in zip(curves.items(), COLOURS, strict=False):
            if curve:
                axes.plot(*np.transpose(curve), marker="o", markersize=4, color=colour, label=name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
        if curves["validation"]:
            axes.legend(frameon=False)
        save_picture(figure, path)
    return figure
