"""What `train` returns and `load` opens."""

import sys

from .model import Epoch, Model, load

__all__ = ["Epoch", "Model", "load"]

sys.modules[f"{__name__}.history"] = sys.modules[__name__]  # where older pickles look for Epoch
