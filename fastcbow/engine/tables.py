"""What the kernels look up by word, and whether a network's examples may train in batches."""

import numpy as np

from fastcbow.corpus.vocabulary import keep_probabilities
from fastcbow.kernels.training.chunk import GROUP
from fastcbow.network import Network

INPUT_SHARE = 2 / 3  # of `rare_boost` for W, whose rows learn from every window that they are in
_USUAL_TARGETS = 1000
_FEWEST_TARGETS = 30
_MOST_COLLISIONS = 1 / 80  # the chance that two targets are one word, times its rate; English is below
_HIGHEST_ALPHA = 0.075
_HIGHEST_ALPHA_IF_SHARED = 0.16  # where the context's rows share the correction


def word_rates(network: Network, share: float = 1) -> np.ndarray:
    """Return each word's factor of alpha. One that is a target only a few times in the run takes larger steps."""
    options = network.options
    targets = network.counts * keep_probabilities(network.counts, options.sample) * options.epochs
    rates = ((targets + _FEWEST_TARGETS) / _USUAL_TARGETS) ** -(share * options.rare_boost)
    if network.rate_factors is not None:
        rates *= network.rate_factors
    return rates.astype(np.float32)


def trains_in_batches(network: Network) -> bool:
    """Return whether a group of examples may share its negatives, and batches are safe.

    A batch's examples miss each other's updates. They overshoot if a few words make up the corpus, or at a high alpha.
    """
    options = network.options
    if options.loss == "softmax" or options.negative_reuse < GROUP:
        return False
    kept = network.counts * keep_probabilities(network.counts, options.sample)
    collisions = ((kept / kept.sum()) ** 2 * word_rates(network)).sum()
    shares_correction = options.architecture == "cbow" and options.gradient == "exact"
    highest_alpha = _HIGHEST_ALPHA_IF_SHARED if shares_correction else _HIGHEST_ALPHA
    return bool(collisions < _MOST_COLLISIONS and options.alpha <= highest_alpha)


def noise_table(counts: np.ndarray, exponent: float) -> np.ndarray:
    """Return Walker's alias table over runs of words with equal counts, as `Negatives.noise` takes it.

    There are at most sqrt(2 * tokens) runs, so the table stays in cache for any vocabulary.
    """
    firsts = np.flatnonzero(np.diff(counts, prepend=-1))
    lengths = np.diff(firsts, append=len(counts))
    mass = lengths * np.power(
        counts[firsts], float(exponent), where=counts[firsts] > 0, out=np.zeros(len(firsts))
    )
    share = (mass * len(mass) / mass.sum()).tolist()
    alias = list(range(len(share)))
    small = [run for run in alias if share[run] < 1]
    large = [run for run in alias if share[run] >= 1]
    while small and large:
        run = small.pop()
        alias[run] = large[-1]
        share[large[-1]] -= 1 - share[run]
        if share[large[-1]] < 1:
            small.append(large.pop())
    thresholds = np.minimum(np.array(share) * 2**32, 2**32 - 1)
    return np.column_stack([firsts, lengths, firsts[alias], lengths[alias], thresholds]).astype(np.uint32)
