"""The documents' table, and how far its training has come."""

import dataclasses

import numpy as np

from fastcbow.options import Options


def table_size(options: Options) -> int:
    """Return the number of columns of a model's table, which is the size of its documents' vectors."""
    return options.document_size or options.vector_size


@dataclasses.dataclass
class TrainingState:
    """All that a checkpoint needs. The batches and their random numbers follow from the seed."""

    table: np.ndarray  # (V, N) float32
    squares: np.ndarray  # (V,) float32: the sum of each row's squared gradients
    batches_done: int = 0
