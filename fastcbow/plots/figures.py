"""What all pictures share: matplotlib, the style, and saving."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from fastcbow.system.files import PathLike, format_suffix, writing

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")
_DPI = 150
# Dark enough to read as text on white.
COLOURS = (
    "#0b62a4", "#c44e00", "#00795a", "#a3337f", "#6b4fbb",
    "#8a6d00", "#b3202c", "#444444", "#008496", "#5c7f00",
)  # fmt: skip
# Words stay text in SVG and PDF, and are never read as TeX.
_STYLE: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "text.usetex": False, "savefig.bbox": "standard"}


class Picture(Figure):
    def _repr_png_(self) -> bytes:
        """Notebooks show only pyplot's figures by themselves, and pyplot would keep each one alive."""
        image = io.BytesIO()
        with drawing():
            self.savefig(image, format="png", dpi=100)
        return image.getvalue()


@contextlib.contextmanager
def drawing() -> Iterator[None]:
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
