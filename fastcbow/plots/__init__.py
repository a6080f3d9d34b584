"""Pictures: a map of words, and the loss by epoch. They take arrays and labels, and return matplotlib figures."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError("pictures need matplotlib: pip install matplotlib") from error

from .figures import COLOURS, NotebookFigure, check_format, save_picture
from .losses import plot_losses
from .word_map import MAX_LABELS, plot_words

__all__ = [
    "COLOURS",
    "MAX_LABELS",
    "NotebookFigure",
    "check_format",
    "plot_losses",
    "plot_words",
    "save_picture",
]
