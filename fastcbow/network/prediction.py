"""A network's probabilities over the whole vocabulary, for any loss."""

from collections.abc import Iterator

import numpy as np

from fastcbow.corpus.lexicon import LINE_END
from fastcbow.corpus.vocabulary import Indexed, keep_probabilities

from . import tree as trees
from .network import Network

NO_WORD = -1
_SCORES_AT_ONCE = 1 << 22
_TOKENS_AT_ONCE = 1 << 16


def _log_sigmoid(scores: np.ndarray) -> np.ndarray:
    return np.minimum(scores, 0) - np.log1p(np.exp(-np.abs(scores)))


def _log_softmax(scores: np.ndarray) -> np.ndarray:
    scores = scores - scores.max(axis=1, keepdims=True)
    totals = np.exp(scores).sum(axis=1, dtype=np.float64, keepdims=True)
    return scores - np.log(totals).astype(np.float32)


class Predictor:
    """Computes the probability of every word in a context.

    An array of `contexts` has a row for each example and a column for each place in the window, from left to right.
    It holds word ids, and NO_WORD for an empty place.
    """

    def __init__(self, network: Network) -> None:
        self._network = network
        options = network.options
        left, right = options.window
        self._offsets = np.r_[-left:0, 1 : right + 1]
        counts = np.maximum(network.counts, 1)  # a frozen word may never have occurred
        self._log_keep = np.log(keep_probabilities(counts, options.sample)).astype(np.float32)
        if options.loss == "negative":
            noise = counts.astype(np.float64) ** options.ns_exponent
            noise[network.counts == 0] = 1e-30  # training never draws them, so their scores mean nothing
            log_noise_rates = np.log(options.negative * noise / noise.sum())
            self._noise_bias = (log_noise_rates + options.score_offset).astype(np.float32)
        self._levels = list(trees.levels(network.tree)) if options.has_tree else []

    def log_probabilities(self, contexts: np.ndarray) -> np.ndarray:
        """Return an array with a row for each context and a column for each word."""
        if self._network.options.architecture == "skipgram":
            return self._mixed_predictions(contexts)
        return _log_softmax(self.log_odds(self._hidden(contexts)))

    def _hidden(self, contexts: np.ndarray) -> np.ndarray:
        """Return CBOW's h for each context: the mean of its words' rows of W."""
        network = self._network
        options = network.options
        is_word = contexts != NO_WORD
        total = np.zeros((len(contexts), options.vector_size), np.float32)
        for place in np.flatnonzero(is_word.any(axis=0)):
            weights = network.w_positions[place] if options.position_weights else 1
            total += network.w_in[contexts[:, place]] * weights * is_word[:, place, None]
        words = is_word.sum(axis=1, dtype=np.float32, keepdims=True)
        return total / np.maximum(words, options.min_divisor)

    def _mixed_predictions(self, contexts: np.ndarray) -> np.ndarray:
        """Return skip-gram's log probabilities: each word predicts alone, and the predictions are averaged."""
        is_word = contexts != NO_WORD
        # With equal shares, and not 1 / distance², a third fewer of a shop's next items were found.
        shares = is_word / self._offsets**2.0
        shares /= shares.sum(axis=1, keepdims=True)
        mixed = np.zeros((len(contexts), len(self._network.counts)))
        for place in np.flatnonzero(is_word.any(axis=0)):
            alone = _log_softmax(self.log_odds(self._network.w_in[contexts[:, place]]))
            mixed += np.exp(alone, dtype=float) * shares[:, place, None]
        return np.log(mixed)

    def log_odds(self, hidden: np.ndarray) -> np.ndarray:
        """Return the words' log probabilities for each row of `hidden`, up to a constant in each row."""
        network = self._network
        scores = network.w_out @ hidden.T
        if network.options.has_tree:
            scores = self._summed_along_paths(scores)
        scores = np.ascontiguousarray(scores.T)
        if network.options.loss == "negative":
            # A negative that equals the target is skipped, so the best score is log(p / (1 - p) / its rate as noise).
            scores = _log_sigmoid(scores + self._noise_bias)
        scores -= self._log_keep  # training saw frequent words less often than the text has them
        return scores

    def _summed_along_paths(self, scores: np.ndarray) -> np.ndarray:
        """Turn a row of scores for each inner node of the tree into a row of log probabilities for each word."""
        tree = self._network.tree
        reached = np.zeros((2 * len(tree) + 1, scores.shape[1]), np.float32)  # indexed by child
        for nodes in self._levels:
            here = scores.take(nodes, axis=0)
            no_children, yes_children = tree.take(nodes, axis=0).T
            yes = reached.take(nodes, axis=0) + _log_sigmoid(here)
            reached[yes_children] = yes
            reached[no_children] = yes - here
        return reached[: len(tree) - 1 : -1]

    def mean_loss(self, text: Indexed) -> float:
        """Return the mean of -log p(word | its whole window), over the words that have a context."""
        total = 0.0
        count = 0
        batch = max(1, _SCORES_AT_ONCE // max(len(self._network.counts), len(self._offsets)))
        for targets, contexts in self._examples(text, batch):
            log_probabilities = self.log_probabilities(contexts)
            total -= log_probabilities[np.arange(len(targets)), targets].sum(dtype=np.float64)
            count += len(targets)
        return float(total / count)

    def _examples(self, text: Indexed, batch: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the targets and contexts of all of a text's examples, at most `batch` at a time."""
        left, right = self._network.options.window
        words = np.zeros(0, np.int64)  # NO_WORD ends a line
        first = 0  # the words before this place have been targets, and stay as context
        for start in range(0, len(text.tokens), _TOKENS_AT_ONCE):
            block = text.tokens[start : start + _TOKENS_AT_ONCE]
            more = np.where(block == LINE_END, NO_WORD, text.word_of[block].astype(np.int64))
            words = np.append(words, more[more < len(self._network.counts)])
            is_last_block = start + len(block) == len(text.tokens)
            stop = len(words) if is_last_block else max(first, len(words) - right)
            lines = np.cumsum(words == NO_WORD)
            places = first + np.flatnonzero(words[first:stop] != NO_WORD)
            for done in range(0, len(places), batch):
                yield self._examples_at(places[done : done + batch], words, lines)
            dropped = max(0, stop - left)
            words = words[dropped:]
            first = stop - dropped

    def _examples_at(
        self, places: np.ndarray, words: np.ndarray, lines: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the targets and contexts at those of these places that have a word beside them in their line."""
        around = places[:, None] + self._offsets
        inside = np.clip(around, 0, len(words) - 1)
        is_in_line = (inside == around) & (lines[inside] == lines[places, None])
        contexts = np.where(is_in_line, words[inside], NO_WORD)
        has_context = (contexts != NO_WORD).any(axis=1)
        return words[places[has_context]], contexts[has_context]
