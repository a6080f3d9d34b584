"""What all pictures share: their colours, their style, and saving them."""

import contextlib
import io
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from fastcbow.system.files import PathLike, format_suffix, writing

# Dark enough to read as text on white.
COLOURS = (
    "#0b62a4",
    "#c44e00",
    "#00795a",
    "#a3337f",
    "#6b4fbb",
    "#8a6d00",
    "#b3202c",
    "#444444",
    "#008496",
    "#5c7f00",
)
_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")
# Words stay text in SVG and PDF, and are never read as TeX.
_STYLE: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "text.usetex": False, "savefig.bbox": "standard"}
# The style and the warnings' filters are global. Two threads at once would each restore the other's values.
_STYLE_LOCK = threading.RLock()


class NotebookFigure(Figure):
    """A figure that notebooks show, without pyplot, which would keep each one alive."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        with our_style():
            self.savefig(image, format="png", dpi=100)
        return image.getvalue()


@contextlib.contextmanager
def our_style() -> Iterator[None]:
    """Apply our style for the length of a block."""
    with _STYLE_LOCK, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # matplotlib warns for each missing character in each drawing. The map gives one warning for all.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def check_format(path: PathLike) -> None:
    """Refuse a file extension that is not that of a picture."""
    if format_suffix(path) not in _FORMATS:
        raise ValueError(
            f"cannot tell the picture's format from {path}; end it in one of {', '.join(_FORMATS)}"
        )


def save_picture(figure: Figure, path: PathLike | None) -> None:
    """Write a figure in the format of the file's extension. Without a path, do nothing."""
    if path is None:
        return
    check_format(path)
    image = io.BytesIO()
    figure.savefig(image, format=format_suffix(path)[1:], dpi=150)
    with writing(path) as stream:
        stream.write(image.getbuffer())
