"""Signs of a run that will take too long, or that has given useless vectors."""

import warnings

import numpy as np

from fastcbow.corpus.vocabulary import keep_probabilities
from fastcbow.network import Network
from fastcbow.network.export import is_input
from fastcbow.vectors.geometry import unit

_SOFTMAX_WEIGHTS_A_SECOND = 1e10  # roughly, for one core, when W' does not fit its cache
_COLLAPSED_COSINE = 0.9
_TOY_WORDS = 100  # so few words may well all be alike


def guessing_loss(network: Network) -> float:
    """The mean loss of an example before any training. That of hierarchical softmax is about as high."""
    options = network.options
    if options.loss != "negative":
        return float(np.log(len(network.counts)))
    return np.logaddexp(0, -options.score_offset) + options.negative * np.logaddexp(0, options.score_offset)


def warn_of_slow_softmax(network: Network, tokens: int, threads: int) -> None:
    options, counts = network.options, network.counts
    if options.loss != "softmax":
        return
    kept = np.average(keep_probabilities(counts, options.sample), weights=counts)
    weights = options.epochs * tokens * kept * len(counts) * options.vector_size
    weights *= sum(options.window) if options.architecture == "skipgram" else 1
    if (hours := weights / _SOFTMAX_WEIGHTS_A_SECOND / threads / 3600) >= 1:
        duration = f"{hours:.0f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
        warnings.warn(
            f"the exact softmax updates all {len(counts):,} words for every example, and will take roughly "
            f"{duration}; loss='negative' takes a tiny part of that, and max_final_vocab shortens it too",
            stacklevel=2,
        )


def warn_of_collapse(network: Network) -> None:
    """Early in training all rows of W move the same way. The other exports take that common part out."""
    if len(network.w_in) <= _TOY_WORDS or not is_input(network.options):
        return
    mean = unit(network.w_in[:: len(network.w_in) // 2000 + 1]).mean(axis=0)
    if (cosine := float(mean @ mean)) > _COLLAPSED_COSINE:
        cure = "preset='quality' (--preset quality), " if network.options.preset == "classic" else ""
        warnings.warn(
            f"the vectors have collapsed: any two have a cosine of about {cosine:.2f}, so their neighbours mean "
            f"little. {network.counts.sum():,} words of text are too few for these options; use {cure}more epochs "
            f"than {network.options.epochs}, or more text",
            stacklevel=2,
        )
