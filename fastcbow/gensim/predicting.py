"""What a trained `Word2Vec` predicts: the word in the middle of a context, and how likely a sentence is."""

import itertools
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from fastcbow.vectors.geometry import highest

from .logs import logger
from .presets import preset_of


def predict_output_word(
    model: Any, context_words_list: Iterable[Hashable], topn: int = 10
) -> list[tuple[Any, float]] | None:
    """Return the `topn` likeliest words in the middle of a context, each with its probability.

    context_words_list: words, or their rows in `wv`. Unknown words are skipped; if all are, the result is None.

    Raises a RuntimeError unless the model was trained with negative sampling.
    """
    if not model.negative or not hasattr(model, "syn1neg"):
        raise RuntimeError("predict_output_word needs a model that was trained with negative above 0")
    rows = [model.wv.get_index(word) for word in context_words_list if word in model.wv]
    if not rows:
        logger.warning("None of the context's words is in the vocabulary.")
        return None
    inputs, outputs = _weights(model, rows, "syn1neg")
    hidden = inputs.mean(axis=0) if model.cbow_mean else inputs.sum(axis=0)
    scores = outputs @ hidden
    chances = np.exp(scores - scores.max())
    chances /= chances.sum()
    return [(model.wv.index_to_key[row], chances[row]) for row in highest(chances, topn)]


def score(
    model: Any,
    sentences: Iterable[Iterable[Hashable]],
    total_sentences: int = 1_000_000,
    chunksize: int = 100,
    queue_factor: int = 2,
    report_delay: float = 1,
) -> np.ndarray:
    """Return the log-probability of each sentence: the sum over its known words, each given its window.

    sentences: lists of words.
    total_sentences: score at most so many.
    chunksize, queue_factor, report_delay: accepted for gensim's sake, and ignored.

    Raises a RuntimeError unless the model was trained with `hs=1`.
    """
    if not model.hs or not hasattr(model, "syn1"):
        raise RuntimeError("score needs a model that was trained with hs=1")
    scores = [_score_sentence(model, each) for each in itertools.islice(sentences, total_sentences)]
    return np.array(scores, np.float32)


def _score_sentence(model: Any, sentence: Iterable[Hashable]) -> float:
    wv = model.wv
    rows = [wv.key_to_index[word] for word in sentence if word in wv.key_to_index]
    inputs, outputs = _weights(model, rows, "syn1")
    total = 0.0
    for place, row in enumerate(rows):
        left = inputs[max(place - model.window, 0) : place]
        right = inputs[place + 1 : place + 1 + model.window]
        hidden = np.concatenate([left, right])  # skip-gram predicts from each of these rows alone
        if not model.sg:
            divisor = max(len(hidden), 1) if model.cbow_mean else 1
            hidden = hidden.sum(axis=0, keepdims=True) / divisor
        signs = 1 - 2.0 * wv.expandos["code"][row]
        scores = hidden @ outputs[wv.expandos["point"][row]].T
        total -= np.logaddexp(0, -signs * scores).sum()
    return total


def _weights(model: Any, rows: list[int], output_name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the input weights of these words, and all output weights."""
    preset = preset_of(model)
    if preset and len(preset.w_in) == len(model.wv) and preset.follow_order_of_words(model):
        return preset.context_vectors(rows), preset.w_out
    return model.wv.vectors[rows], getattr(model, output_name)
