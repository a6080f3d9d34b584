"""Recommending for a basket: each of its items predicts the other items alone, and the probabilities are averaged.

The mean of the basket's vectors would do worse, since it lies near none of the items of a mixed basket.
"""

import warnings
from collections.abc import Callable

import numpy as np

from fastcbow.corpus import Vocabulary
from fastcbow.network import Network
from fastcbow.network.prediction import Predictor
from fastcbow.vectors.geometry import unit
from fastcbow.vectors.words import Keys, UnknownWord, as_list, as_word

from .ranking import best_words

_SCORES_AT_ONCE = 1 << 22
_SAMPLED_ITEMS = 1024  # show how widely the network's scores spread
_BALANCED_ITEMS = 4096  # the most frequent; the time to balance them grows with their square
_BALANCING_ROUNDS = 5
_NAMED_UNKNOWNS = 20


class Recommender:
    """Answers `Model.recommend`. It stays valid until the weights change."""

    def __init__(self, vocabulary: Vocabulary, network: Network, exported: Callable[[], np.ndarray]) -> None:
        """`exported` returns the matrix of the model's vectors."""
        self._vocabulary = vocabulary
        self._predictor: _ByNetwork | _BySimilarity
        if network.options.export == "input":
            self._predictor = _ByNetwork(network)
        else:
            self._predictor = _BySimilarity(network, exported())

    def recommend(self, items: Keys, topn: int | None, among: Keys | None) -> list[tuple[str, float]]:
        """Return the best items that are not among `items`, with their mean probabilities."""
        basket = self._known_ids(items)
        total = np.zeros(len(self._vocabulary), np.float32)
        step = max(1, _SCORES_AT_ONCE // len(total))
        for start in range(0, len(basket), step):
            some = basket[start : start + step]
            odds = _odds_of_others(self._predictor.log_odds(some), some)
            total += (1 / odds.sum(axis=1)) @ odds
        return best_words(
            total / len(basket), self._vocabulary, topn=topn, among=among, left_out=basket.tolist()
        )

    def _known_ids(self, items: Keys) -> np.ndarray:
        """Return the ids of the distinct known items, and name the others in a warning."""
        names = list(dict.fromkeys(map(as_word, as_list(items))))
        if not names:
            raise ValueError("recommend needs at least one item")
        ids = self._vocabulary.ids(names)
        is_known = ids < len(self._vocabulary)
        if is_known.all():
            return ids
        unknown = [name for name, known in zip(names, is_known, strict=True) if not known]
        listed = ", ".join(map(repr, unknown[:_NAMED_UNKNOWNS])) + ", ..." * (len(unknown) > _NAMED_UNKNOWNS)
        if not is_known.any():
            reason = str(UnknownWord(unknown[0], self._vocabulary.words)).partition(" (vectors.infer")[0]
            raise ValueError(f"the model knows none of the items {listed}: {reason}")
        warnings.warn(
            f"skipped {len(unknown):,} item(s) that the model does not know: {listed}", stacklevel=4
        )
        return ids[is_known]


def _odds_of_others(log_odds: np.ndarray, items: np.ndarray) -> np.ndarray:
    """Turn each item's row of log odds into odds, in place. An item gets none of its own prediction."""
    log_odds[np.arange(len(items)), items] = -np.inf
    log_odds -= log_odds.max(axis=1, keepdims=True)
    return np.exp(log_odds, out=log_odds)


def _hidden_alone(network: Network, items: np.ndarray) -> np.ndarray:
    """Return for each item the h of a window that holds nothing else."""
    hidden = network.w_in[items]
    return hidden * network.w_positions.mean(axis=0) if network.options.position_weights else hidden


class _ByNetwork:
    """An item predicts as it did in training."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._predictor = Predictor(network)

    def log_odds(self, items: np.ndarray) -> np.ndarray:
        """Return a row for each of these items, with a column for each item of the vocabulary."""
        return self._predictor.log_odds(_hidden_alone(self._network, items))


class _BySimilarity:
    """An item predicts by cosines: the log odds of another item are sharpness * cosine + its bias.

    Vectors that combine W and W' hold less noise than the product of the two, and find more hidden items.
    """

    def __init__(self, network: Network, vectors: np.ndarray) -> None:
        self._directions = unit(vectors)
        self._sharpness = self._fitted_sharpness(network)
        counts = np.maximum(network.counts, 1)  # a frozen item may never have occurred
        self._bias = np.log(np.sqrt(counts), dtype=np.float32)  # a first guess
        self._balance(counts[:_BALANCED_ITEMS])

    def log_odds(self, items: np.ndarray) -> np.ndarray:
        """Return a row for each of these items, with a column for each item of the vocabulary."""
        queries = self._sharpness * self._directions[items]
        return np.add((self._directions @ queries.T).T, self._bias, order="C")

    def _fitted_sharpness(self, network: Network) -> float:
        """Return the factor that spreads the cosines as widely as the network's own scores.

        Where items say little about each other it is small, and popularity decides.
        """
        sample = np.arange(0, len(self._directions), 1 + len(self._directions) // _SAMPLED_ITEMS)
        scores = _hidden_alone(network, sample) @ network.w_out[sample].T
        scores -= scores.mean(axis=0)
        scores -= scores.mean(axis=1, keepdims=True)
        cosines = self._directions[sample] @ self._directions[sample].T
        return float(scores.std() / max(cosines.std(), 1e-6))

    def _balance(self, counts: np.ndarray) -> None:
        """Fit the biases of the first items so that each is predicted as often as it occurs (Sinkhorn's method).

        Otherwise an item in a crowded part of the space would be recommended for everything.
        """
        items = np.arange(len(counts))
        shares = (counts / counts.sum()).astype(np.float32)
        directions = self._directions[: len(counts)]
        log_odds = (self._sharpness * directions) @ directions.T
        log_odds += self._bias[: len(counts)]
        odds = _odds_of_others(log_odds, items)
        factors = np.ones(len(counts), np.float32)
        for _ in range(_BALANCING_ROUNDS):
            predicted = (shares / (odds @ factors)) @ odds
            factors = shares / np.maximum(predicted, 1e-20)
        corrections = np.log(factors)
        self._bias[: len(counts)] += corrections
        self._bias[len(counts) :] += corrections[len(counts) // 2 :].mean()  # as the rarer half of those
