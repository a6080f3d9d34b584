"""How gently a trained model learns from new text.

At the full learning rate, a small text would pull the whole model towards itself and undo what it knew. So
each word learns only as fast as the new text's share of its occurrences: a new word at the full rate.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from .model import Options

_LARGE_SHARE = 0.5  # of all tokens: new text that is as long as the old is trained on in full
_SHARE_POWER = 0.8
_LONG_TEXT = 500_000  # tokens
_UPDATE_EPOCHS = 5  # more passes over a small text only overfit it


def rate_share(new_counts: np.ndarray, all_counts: np.ndarray) -> float:
    """Return the share of the full learning rate, up to 1, at which well-known words learn from new text.

    The counts are each word's: in the new text, and in that and all earlier text together.
    """
    new_tokens = max(int(new_counts.sum()), 1)
    share = new_tokens / max(int(all_counts.sum()), 1)
    # A long text on another subject has much to teach, however much longer the earlier text was.
    excess = max(_share_among_own_words(new_counts, all_counts) - share, 0)
    share += excess * min(new_tokens / _LONG_TEXT, 1)
    rate = min(share / _LARGE_SHARE, 1) ** _SHARE_POWER
    return float(f"{rate:.2g}")


def _share_among_own_words(new_counts: np.ndarray, all_counts: np.ndarray) -> float:
    """Return the chance that another occurrence of a new token's word is in the new text too.

    For more text of the same kind, that is just the new text's share of all tokens.
    """
    others_in_new_text = (new_counts - 1.0) / np.maximum(all_counts - 1.0, 1)
    return float((new_counts * others_in_new_text).sum() / max(new_counts.sum(), 1))


def with_scaled_rates(options: Options, factor: float) -> Options:
    """Return the options with the first and the last learning rate multiplied by a factor."""
    if factor == 1:
        return options
    alpha, min_alpha = (float(f"{rate * factor:.12g}") for rate in (options.alpha, options.min_alpha))
    return dataclasses.replace(options, alpha=alpha, min_alpha=min_alpha)


def for_update(options: Options, given: Mapping[str, Any], share: float) -> Options:
    """Return the options of an update at this share of the learning rate. Those that were given stay."""
    if options.preset != "classic" and "epochs" not in given:
        epochs = max(round(options.epochs * share), min(options.epochs, _UPDATE_EPOCHS))
        options = dataclasses.replace(options, epochs=epochs)
    return with_scaled_rates(options, share) if lowers_the_rate(given) else options


def lowers_the_rate(given: Mapping[str, Any]) -> bool:
    """Return whether an update chooses its own learning rate, since the user gave none."""
    return "alpha" not in given and "min_alpha" not in given


def rate_factors(new_counts: np.ndarray, all_counts: np.ndarray, share: float) -> np.ndarray:
    """Return each word's factor of a rate that was lowered to `share`: 1 / share for a new word, and down to 1."""
    new_shares = new_counts / np.maximum(all_counts, 1)
    return np.maximum(new_shares / share, 1).astype(np.float32)
