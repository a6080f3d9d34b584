"""Every option of training, defined once for Python, the command line and stored files."""

from .definition import as_stored, checked
from .model import Options
from .resolving import resolve
from .run import Cluster, Reading, Settings, TokenizerFunction

__all__ = [
    "Cluster",
    "Options",
    "Reading",
    "Settings",
    "TokenizerFunction",
    "as_stored",
    "checked",
    "resolve",
]
