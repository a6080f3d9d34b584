"""A model's probabilities over the whole vocabulary, for any loss."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import tree as trees
from .corpus.lexicon import LINE_END
from .corpus.tokenizers import LINE_BREAK
from .corpus.vocabulary import Vocabulary, keep_probabilities

if TYPE_CHECKING:
    from .model import Model

_BLANK = re.compile("_{2,}")
_SCORES_AT_ONCE = 1 << 22
_TOKENS_AT_ONCE = 1 << 16


def _log_sigmoid(scores: np.ndarray) -> np.ndarray:
    return np.minimum(scores, 0) - np.log1p(np.exp(-np.abs(scores)))


class Predictor:
    def __init__(self, model: "Model") -> None:
        self._model, options, counts = model, model.options, model.vocabulary.counts
        keep = keep_probabilities(counts, options.sample)
        self._log_keep = np.log(keep).astype(np.float32)[:, None]
        if options.loss == "negative":
            noise = counts.astype(np.float64) ** options.ns_exponent
            log_noise = np.log(options.negative * noise / noise.sum())
            self._bias = (log_noise + options.score_offset).astype(np.float32)[:, None]

    def hidden(self, contexts: np.ndarray) -> np.ndarray:
        """h for each row of `contexts`, which has a column for each place in the window, and -1 for no word."""
        total = np.zeros((len(contexts), self._model.options.vector_size), np.float32)
        for place in np.flatnonzero((contexts >= 0).any(axis=0)):
            words = contexts[:, place]
            weights = self._model._w_positions[place] if self._model.options.position_weights else 1
            total += self._model._w_in[words] * weights * (words >= 0)[:, None]
        return total / np.count_nonzero(contexts >= 0, axis=1).astype(np.float32)[:, None]

    def log_probabilities(self, hidden: np.ndarray) -> np.ndarray:
        """A column for each row of `hidden`, and a row for each word."""
        scores = self._model._w_out @ hidden.T
        if self._model.options.loss == "negative":
            # A negative that equals the target is skipped, so the best score is the log of p / (1 - p)
            # over the word's rate as noise.
            scores = _log_sigmoid(scores + self._bias)
        elif self._model.options.loss == "hierarchical":
            scores = self._down_the_tree(scores)
        scores -= self._log_keep  # training saw frequent words less often than the text has them
        scores -= scores.max(axis=0)
        return scores - np.log(np.exp(scores).sum(axis=0, dtype=np.float64)).astype(np.float32)

    def _down_the_tree(self, scores: np.ndarray) -> np.ndarray:
        tree = self._model._tree
        reached = np.zeros((2 * len(tree) + 1, scores.shape[1]), np.float32)  # indexed by child
        for nodes in trees.levels(tree):
            yes = reached[nodes] + _log_sigmoid(scores[nodes])
            reached[tree[nodes, 0]], reached[tree[nodes, 1]] = yes - scores[nodes], yes
        return reached[: len(tree) - 1 : -1]

    def mean_loss(self, tokens: np.ndarray, word_of: np.ndarray) -> float:
        """The mean of -log p(word | its whole window), over the words that have a context."""
        total, count = 0.0, 0
        batch = max(1, _SCORES_AT_ONCE // max(len(self._model.vocabulary), sum(self._model.options.window)))
        for targets, contexts in self._examples(tokens, word_of, batch):
            columns = self.log_probabilities(self.hidden(contexts))
            total -= columns[targets, np.arange(len(targets))].sum(dtype=np.float64)
            count += len(targets)
        return float(total / count)

    def _examples(
        self, tokens: np.ndarray, word_of: np.ndarray, batch: int
    ) -> Iterator[tuple[np.ndarray, ...]]:
        left, right = self._model.options.window
        offsets = np.r_[-left:0, 1 : right + 1]
        words, first = np.zeros(0, np.int64), 0  # -1 ends a line; those before `first` are done
        for start in range(0, len(tokens), _TOKENS_AT_ONCE):
            block = tokens[start : start + _TOKENS_AT_ONCE]
            more = np.where(block == LINE_END, -1, word_of[block].astype(np.int64))
            words = np.append(words, more[more < len(self._model.vocabulary)])
            last = len(words) if start + len(block) == len(tokens) else max(first, len(words) - right)
            lines = np.cumsum(words < 0)
            places = first + np.flatnonzero(words[first:last] >= 0)
            for at in range(0, len(places), batch):
                targets = places[at : at + batch]
                around = targets[:, None] + offsets
                inside = np.clip(around, 0, len(words) - 1)
                contexts = np.where(
                    (inside == around) & (lines[inside] == lines[targets, None]), words[inside], -1
                )
                usable = (contexts >= 0).any(axis=1)
                yield words[targets[usable]], contexts[usable]
            done = max(0, last - left)
            words, first = words[done:], last - done


def around_blank(text: Any, tokenize: Callable[[str], Iterable[Any]]) -> tuple[list[Any], list[Any]]:
    """The tokens of the blank's line that stand before it and after it."""
    if isinstance(text, str):
        sides = _BLANK.split(text)
        _require_one(len(sides) - 1)
        before, after = LINE_BREAK.split(sides[0])[-1], LINE_BREAK.split(sides[1])[0]
        return list(tokenize(before.strip(" ")) if before else []), list(
            tokenize(after.strip(" ")) if after else []
        )
    tokens = list(text)
    blanks = [place for place, token in enumerate(tokens) if _BLANK.fullmatch(str(token))]
    _require_one(len(blanks))
    return tokens[: blanks[0]], tokens[blanks[0] + 1 :]


def _require_one(blanks: int) -> None:
    if blanks != 1:
        raise ValueError(
            f"the text needs exactly one blank, of two or more underscores, and has {blanks}; "
            'for example "the king ____ the dwarf"'
        )


def context_of(
    before: Sequence[Any], after: Sequence[Any], vocabulary: Vocabulary, window: tuple[int, int]
) -> np.ndarray:
    """The nearest known words on each side, in the layout of `Predictor.hidden`."""
    left, right = window
    context, unknown = np.full((1, left + right), -1), []
    for tokens, places in ((before[::-1], [*range(left)]), (after, [*reversed(range(left, left + right))])):
        for token in tokens:
            if not places:
                break
            if token in vocabulary:
                context[0, places.pop()] = vocabulary.index(token)
            else:
                unknown.append(repr(token))
    if (context < 0).all():
        cause = f"the model does not know {', '.join(unknown)}" if unknown else f"its window is {window}"
        raise ValueError(f"the blank has no known word as its context: {cause}")
    if unknown:
        warnings.warn(f"skipped words that the model does not know: {', '.join(unknown)}", stacklevel=3)
    return context
