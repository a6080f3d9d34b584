"""What gensim's interface lets a program set, and our options cannot express."""

import dataclasses
import math

import numpy as np


@dataclasses.dataclass(frozen=True)
class Adjustments:
    """Changes to how an `Engine` trains. Each array has an entry for each word, and None keeps the usual."""

    keep_chances: np.ndarray | None = None  # the chance that subsampling keeps the word
    input_rates: np.ndarray | None = None  # a factor of the learning rate of its row of W
    noise_weights: np.ndarray | None = None  # in proportion to the chance that it is drawn as a negative
    score_limit: float = math.inf  # a decision whose score is further from 0 is skipped
    sums_context: bool = False  # h is the sum of the context's rows, and each gets 1 / C of the correction

    def check(self, words: int) -> None:
        """Raise a ValueError unless each array has a finite number of at least 0 for each of so many words."""
        for name in ("keep_chances", "input_rates", "noise_weights"):
            values = getattr(self, name)
            if values is None:
                continue
            if values.shape != (words,) or not np.isfinite(values).all() or (values < 0).any():
                raise ValueError(f"{name} needs a finite number of at least 0 for each of {words:,} words")


NO_ADJUSTMENTS = Adjustments()
