"""The records of a model's epochs."""

import dataclasses
import math

import numpy as np


@dataclasses.dataclass(frozen=True)
class Epoch:
    """The record of one pass over the corpus."""

    epoch: int  # from 1
    loss: float  # the mean for one example
    words: int  # in the vocabulary, before subsampling
    seconds: float  # of training alone
    validation_loss: float | None = None


def as_table(history: list[Epoch]) -> np.ndarray:
    rows = [[np.nan if value is None else value for value in dataclasses.astuple(epoch)] for epoch in history]
    return np.array(rows, np.float64).reshape(-1, 5)


def from_table(table: np.ndarray) -> list[Epoch]:
    return [
        Epoch(int(epoch), loss, int(words), seconds, None if math.isnan(validation) else validation)
        for epoch, loss, words, seconds, validation in table.tolist()
    ]
