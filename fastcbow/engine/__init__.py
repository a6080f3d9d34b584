"""The bridge to the training kernels: it lays out their memory, checks their input and launches them."""

from .adjustments import Adjustments
from .engine import Engine, Totals, mean_loss
from .sizes import check_memory, chunk_size

__all__ = ["Adjustments", "Engine", "Totals", "check_memory", "chunk_size", "mean_loss"]
