"""Making a model's weights, and adding rows to them for new words."""

from typing import Any

import numpy as np

from .logs import logger
from .presets import preset_of

# Rough sizes of a word's entries in the vocabulary. They are gensim's, so that both report the same.
_WORD_BYTES = 500
_WORD_BYTES_WITH_PATH = 700


def output_names(model: Any) -> list[str]:
    """Return the names of the output weights that the model's losses train."""
    losses = {"syn1": model.hs, "syn1neg": model.negative}
    return [name for name, is_on in losses.items() if is_on]


def init_weights(model: Any) -> None:
    """Reset all weights to their untrained values, and keep the vocabulary."""
    logger.info("resetting layer weights")
    empty = np.zeros((0, model.wv.vector_size), np.float32)
    model.wv.vectors = empty
    for name in output_names(model):
        setattr(model, name, empty)
    if preset := preset_of(model):
        preset.forget_training()
    _add_rows(model)


def update_weights(model: Any) -> None:
    """Add untrained weights for the words that are new, and keep the others."""
    logger.info("updating layer weights")
    if not len(model.wv.vectors):
        raise RuntimeError("there are no weights to update yet; call build_vocab without update=True first")
    _add_rows(model)


def _add_rows(model: Any) -> None:
    wv = model.wv
    old_rows = len(wv.vectors)
    wv.resize_vectors(seed=model.seed)
    if preset := preset_of(model):
        wv.vectors[old_rows:] *= preset.options.initial_spread
    for name in output_names(model):
        old = getattr(model, name, wv.vectors[:0])
        grown = np.zeros(wv.vectors.shape, np.float32)
        grown[: len(old)] = old
        setattr(model, name, grown)


def estimate_memory(
    model: Any, vocab_size: int | None = None, report: dict[str, int] | None = None
) -> dict[str, int]:
    """Return roughly how many bytes the model needs, by part and as "total". Training holds the weights twice.

    vocab_size: the number of words, by default the model's own.
    report: a dict to add the entries to.
    """
    words = vocab_size or len(model.wv)
    report = {} if report is None else report
    report["vocab"] = words * (_WORD_BYTES_WITH_PATH if model.hs else _WORD_BYTES)
    for name in ("vectors", *output_names(model)):
        report[name] = words * model.vector_size * 4
    report["total"] = sum(report.values())
    logger.info(
        "estimated required memory for %i words and %i dimensions: %i bytes",
        words,
        model.vector_size,
        report["total"],
    )
    return report
