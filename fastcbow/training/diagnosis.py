"""Warns of a run that will take too long, or that has given useless vectors."""

import warnings

import numpy as np

from fastcbow.corpus.vocabulary import keep_probabilities
from fastcbow.network import Network
from fastcbow.network.export import is_input
from fastcbow.vectors.geometry import unit

_SOFTMAX_WEIGHTS_A_SECOND = 1e10  # roughly, for one core, when W' does not fit its cache
_COLLAPSED_COSINE = 0.9
_SAMPLED_WORDS = 2000
_TOY_WORDS = 100  # so few words may well all be alike


def guessing_loss(network: Network) -> float:
    """Return the mean loss of an example before any training. That of hierarchical softmax is about as high."""
    options = network.options
    if options.loss != "negative":
        return float(np.log(len(network.counts)))
    of_target = np.logaddexp(0, -options.score_offset)
    of_negative = np.logaddexp(0, options.score_offset)
    return of_target + options.negative * of_negative


def warn_of_slow_softmax(network: Network, tokens: int, threads: int) -> None:
    """Warn if the exact softmax will take an hour or more on a corpus of so many tokens."""
    options = network.options
    if options.loss != "softmax":
        return
    words = len(network.counts)
    kept_share = np.average(keep_probabilities(network.counts, options.sample), weights=network.counts)
    examples = options.epochs * tokens * kept_share
    if options.architecture == "skipgram":
        examples *= sum(options.window)
    hours = examples * words * options.vector_size / _SOFTMAX_WEIGHTS_A_SECOND / threads / 3600
    if hours < 1:
        return
    duration = f"{hours:.0f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
    warnings.warn(
        f"the exact softmax updates all {words:,} words for every example, and will take roughly "
        f"{duration}; loss='negative' takes a tiny part of that, and max_final_vocab shortens it too",
        stacklevel=2,
    )


def warn_of_collapse(network: Network) -> None:
    """Warn if the vectors all point one way.

    Early in training all rows of W move alike. The exports other than W itself take that common part out.
    """
    if len(network.w_in) <= _TOY_WORDS or not is_input(network.options):
        return
    step = len(network.w_in) // _SAMPLED_WORDS + 1
    mean = unit(network.w_in[::step]).mean(axis=0)
    cosine = float(mean @ mean)
    if cosine <= _COLLAPSED_COSINE:
        return
    cure = "preset='quality' (--preset quality), " if network.options.preset == "classic" else ""
    warnings.warn(
        f"the vectors have collapsed: any two have a cosine of about {cosine:.2f}, so their neighbours mean "
        f"little. {network.counts.sum():,} words of text are too few for these options; use {cure}more epochs "
        f"than {network.options.epochs}, or more text",
        stacklevel=2,
    )
