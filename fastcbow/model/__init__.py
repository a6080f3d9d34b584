"""What `train` returns and `load` opens."""

from .history import Epoch
from .model import Model, load

__all__ = ["Epoch", "Model", "load"]
