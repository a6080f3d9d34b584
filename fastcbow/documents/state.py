"""How far the training of the documents' table has come."""

import dataclasses

import numpy as np


@dataclasses.dataclass
class TrainingState:
    """All that a checkpoint needs. The batches and their random numbers follow from the seed."""

    table: np.ndarray  # (V, N) float32
    squares: np.ndarray  # (V,) float32: the sum of each row's squared gradients
    batches_done: int = 0
