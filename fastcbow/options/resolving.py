"""Fills in the options that were not given, and checks that all of them fit together."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from .model import SKIPGRAM_ALPHA, SOFTMAX_ALPHA, Options
from .presets import PRESETS, recipe_of

MAX_POSITIONS = 1000
_FAST_SKIPGRAM_ALPHA = 0.06
_WORD2VEC_GRADIENT_ALPHA = 0.025


def resolve(
    given: Mapping[str, Any],
    inherited: Options | None = None,
    freezes: bool = False,
    kind: str | None = None,
) -> Options:
    """Return all options, as for a large corpus.

    Args:
        given: The options that the user gave, each already checked alone.
        inherited: Those of a model that training continues. Without one, the preset supplies the defaults.
        freezes: Whether some of the initial vectors must stay as they are.
        kind: What the corpus holds, as for `recipe_of`.

    Raises:
        ValueError: Some options contradict each other.
    """
    options = dataclasses.replace(inherited or _defaults(given, freezes, kind), **given)
    if "min_alpha" not in given:
        options = dataclasses.replace(options, min_alpha=min(options.min_alpha, options.alpha))
    if options.position_weights and "min_divisor" not in given:
        # A column of P has a norm that grows with the root of the places. A short line may get nearly all of it.
        options = dataclasses.replace(options, min_divisor=round(math.sqrt(5 * sum(options.window))))
    if not options.document_epochs and "document_size" not in given:
        options = dataclasses.replace(options, document_size=None)
    _check_together(options, freezes)
    return options


def _defaults(given: Mapping[str, Any], freezes: bool, kind: str | None) -> Options:
    """Return the preset's options, less what the given ones rule out."""
    preset = given.get("preset", "classic")
    loss = given.get("loss", "negative")
    defaults = dict(recipe_of(preset, kind).options)
    is_for_items = preset != "classic" and not defaults["position_weights"]
    if is_for_items and (given.get("position_weights") or loss == "hierarchical"):
        defaults["alpha"] = PRESETS["quality"]["alpha"]  # either makes W learn faster
    if loss != "negative":
        defaults["score_offset"] = 0.0
    if loss == "hierarchical":
        defaults["export"] = "input"
    if loss == "softmax":
        defaults["alpha"] = SOFTMAX_ALPHA
        defaults["gradient"] = "exact"
    if given.get("architecture") == "skipgram":
        defaults["alpha"] = _FAST_SKIPGRAM_ALPHA if preset == "fast" else SKIPGRAM_ALPHA
        defaults["position_weights"] = False
    if sum(given.get("window", ())) > MAX_POSITIONS:
        defaults["position_weights"] = False
    if preset != "classic" and given.get("gradient") == "word2vec":
        defaults["alpha"] = _WORD2VEC_GRADIENT_ALPHA  # each of C context words moves C times as far
    if "vector_size" in given:
        defaults["document_size"] = None  # whoever asks for a size expects documents to have it
    if freezes:
        defaults["export"] = "input"
        defaults["spelling"] = 0.0
    return Options(**defaults)


def _check_together(options: Options, freezes: bool) -> None:
    if options.min_alpha > options.alpha:
        raise ValueError(f"min_alpha ({options.min_alpha:g}) must not be above alpha ({options.alpha:g})")
    if options.loss == "negative" and options.negative == 0:
        raise ValueError("negative sampling needs negative of at least 1; or choose loss='hierarchical'")
    if options.loss != "negative" and options.score_offset:
        raise ValueError(f"score_offset belongs to negative sampling, and the loss is {options.loss!r}")
    if options.loss == "hierarchical" and options.export != "input":
        raise ValueError(
            f"export={options.export!r} means nothing under hierarchical softmax, where W' belongs to a tree"
        )
    if options.position_weights and options.architecture == "skipgram":
        raise ValueError("position_weights belong to architecture='cbow': skip-gram has no context to weight")
    if options.position_weights and sum(options.window) > MAX_POSITIONS:
        raise ValueError(
            f"with position_weights, the window may have at most {MAX_POSITIONS:,} places in all"
        )
    if options.document_size and not options.document_epochs:
        raise ValueError("document_size needs preset='documents', or document_epochs of at least 1")
    if freezes and (options.export != "input" or options.spelling):
        raise ValueError("frozen words' vectors stay the same only with export='input' and spelling=0")
