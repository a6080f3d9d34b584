"""Which of a model's words the engines get a copy of.

Copying all weights would make a short text slow to train on a large vocabulary. So a short text gets only the rows
that it can touch: those of its own words, and of negative samples that are drawn beforehand.
"""

from typing import Any, NamedTuple

import numpy as np

from fastcbow.options import Options

from .tables import custom_noise_weights, draw_negatives

_FEWEST_NEGATIVES = 500  # that are drawn beforehand
_LARGEST_PART = 0.25  # of the vocabulary. Picking more rows takes longer than copying all.
# The engine draws again among those negatives, which doubles how often a rare word is hit once it is hit at all.
# Half the usual `negative_reuse` makes up for that.
REUSE_IN_A_PART = Options.negative_reuse // 2

Rows = np.ndarray | slice


class Selection(NamedTuple):
    """Some words of a model, or all."""

    rows: np.ndarray  # of `wv`, in rising order
    is_whole: bool
    noise_weights: np.ndarray | None  # the words' weights as negatives, unless those follow their counts

    @property
    def indexer(self) -> Rows:
        """What picks the rows from a matrix. For all rows it is a slice, which copies nothing."""
        return slice(None) if self.is_whole else self.rows

    def places_of(self, rows: np.ndarray) -> np.ndarray:
        """Return the place in the selection of each of these rows."""
        return rows if self.is_whole else np.searchsorted(self.rows, rows)


def select_all(model: Any) -> Selection:
    noise_weights = custom_noise_weights(model) if model.negative else None
    return Selection(rows=np.arange(len(model.wv)), is_whole=True, noise_weights=noise_weights)


def select_for_text(model: Any, options: Options, own_rows: np.ndarray, tokens: int) -> Selection:
    """Select for training on so many tokens in all, whose distinct words are in `own_rows`."""
    draws = 0
    if model.negative:
        examples = tokens * sum(options.window) if model.sg else tokens
        draws = max(examples * options.negative // REUSE_IN_A_PART, _FEWEST_NEGATIVES)
    if not len(own_rows) or len(own_rows) + draws > _LARGEST_PART * len(model.wv):
        return select_all(model)
    if not model.negative:
        return Selection(rows=np.sort(own_rows), is_whole=False, noise_weights=None)
    negatives = draw_negatives(model, draws)
    rows = np.union1d(own_rows, negatives)
    times_drawn = np.bincount(np.searchsorted(rows, negatives), minlength=len(rows))
    return Selection(rows=rows, is_whole=False, noise_weights=times_drawn)
