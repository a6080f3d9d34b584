"""A network's probabilities over the whole vocabulary, for any loss."""

from collections.abc import Iterator

import numpy as np

from fastcbow.corpus.lexicon import LINE_END
from fastcbow.corpus.vocabulary import Indexed, keep_probabilities

from . import tree as trees
from .network import Network

_SCORES_AT_ONCE = 1 << 22
_TOKENS_AT_ONCE = 1 << 16


def _log_sigmoid(scores: np.ndarray) -> np.ndarray:
    return np.minimum(scores, 0) - np.log1p(np.exp(-np.abs(scores)))


def _log_weights(network: Network, scores: np.ndarray) -> np.ndarray:
    """From columns of scores u to the words' log probabilities in training, up to a constant."""
    options, tree = network.options, network.tree
    if options.loss == "softmax":
        return scores
    if options.loss == "negative":
        # A negative that equals the target is skipped, so the best score is log(p / (1 - p) / its rate as noise).
        noise = network.counts.astype(np.float64) ** options.ns_exponent
        bias = np.log(options.negative * noise / noise.sum()) + options.score_offset
        return _log_sigmoid(scores + bias.astype(np.float32)[:, None])
    reached = np.zeros((2 * len(tree) + 1, scores.shape[1]), np.float32)  # indexed by child
    for nodes in trees.levels(tree):
        yes = reached[nodes] + _log_sigmoid(scores[nodes])
        reached[tree[nodes, 0]], reached[tree[nodes, 1]] = yes - scores[nodes], yes
    return reached[: len(tree) - 1 : -1]


class Predictor:
    """`contexts` have a row for each example and a column for each place in the window, with -1 for no word."""

    def __init__(self, network: Network) -> None:
        self._network = network
        left, right = network.options.window
        self._offsets = np.r_[-left:0, 1 : right + 1]
        keep = keep_probabilities(network.counts, network.options.sample)
        self._log_keep = np.log(keep).astype(np.float32)[:, None]

    def log_probabilities(self, contexts: np.ndarray) -> np.ndarray:
        """A column for each example, and a row for each word."""
        network, is_word = self._network, contexts >= 0
        places = np.flatnonzero(is_word.any(axis=0))
        if network.options.architecture == "skipgram":
            # Each word predicts alone, so the predictions are mixed. With equal shares, and not 1 / distance²,
            # a third fewer of a shop's next items were found.
            shares = is_word / self._offsets**2.0
            shares /= shares.sum(axis=1, keepdims=True)
            alone = (self._from_hidden(network.w_in[contexts[:, k]]) for k in places)
            return np.log(
                sum(np.exp(logs, dtype=float) * shares[:, k] for logs, k in zip(alone, places, strict=True))
            )
        total = np.zeros((len(contexts), network.options.vector_size), np.float32)
        for place in places:
            weights = network.w_positions[place] if network.options.position_weights else 1
            total += network.w_in[contexts[:, place]] * weights * is_word[:, place, None]
        words = is_word.sum(axis=1, dtype=np.float32, keepdims=True)
        return self._from_hidden(total / np.maximum(words, network.options.min_divisor))

    def _from_hidden(self, hidden: np.ndarray) -> np.ndarray:
        scores = _log_weights(self._network, self._network.w_out @ hidden.T)
        scores -= self._log_keep  # training saw frequent words less often than the text has them
        scores -= scores.max(axis=0)
        return scores - np.log(np.exp(scores).sum(axis=0, dtype=np.float64)).astype(np.float32)

    def mean_loss(self, text: Indexed) -> float:
        """The mean of -log p(word | its whole window), over the words that have a context."""
        total, count = 0.0, 0
        batch = max(1, _SCORES_AT_ONCE // max(len(self._network.counts), len(self._offsets)))
        for targets, contexts in self._examples(text, batch):
            columns = self.log_probabilities(contexts)
            total -= columns[targets, np.arange(len(targets))].sum(dtype=np.float64)
            count += len(targets)
        return float(total / count)

    def _examples(self, text: Indexed, batch: int) -> Iterator[tuple[np.ndarray, ...]]:
        (tokens, word_of), (left, right) = text, self._network.options.window
        words, first = np.zeros(0, np.int64), 0  # -1 ends a line; those before `first` are done
        for start in range(0, len(tokens), _TOKENS_AT_ONCE):
            block = tokens[start : start + _TOKENS_AT_ONCE]
            more = np.where(block == LINE_END, -1, word_of[block].astype(np.int64))
            words = np.append(words, more[more < len(self._network.counts)])
            last = len(words) if start + len(block) == len(tokens) else max(first, len(words) - right)
            lines = np.cumsum(words < 0)
            places = first + np.flatnonzero(words[first:last] >= 0)
            for at in range(0, len(places), batch):
                targets = places[at : at + batch]
                around = targets[:, None] + self._offsets
                inside = np.clip(around, 0, len(words) - 1)
                is_in_line = (inside == around) & (lines[inside] == lines[targets, None])
                contexts = np.where(is_in_line, words[inside], -1)
                usable = (contexts >= 0).any(axis=1)
                yield words[targets[usable]], contexts[usable]
            done = max(0, last - left)
            words, first = words[done:], last - done
