"""The commands that use vectors and saved models."""

from .comparing import compare
from .converting import convert
from .evaluating import evaluate
from .plotting import plot
from .predicting import fill, recommend
from .searching import analogy, similar

COMMANDS = [similar, analogy, recommend, fill, compare, evaluate, convert, plot]
