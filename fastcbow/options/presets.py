"""The presets, and how options that were not given are filled in."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from .model import SKIPGRAM_ALPHA, SOFTMAX_ALPHA, Options

# fmt: off
_QUALITY = {
    "window": (6, 6), "shrink_windows": False, "sample": 5e-5, "ns_exponent": 0.5, "negative_reuse": 4, "alpha": 0.13,
    "epochs": 5, "gradient": "exact", "position_weights": True, "rare_boost": 0.2, "weight_decay": 0.025,
    "initial_spread": 8.0, "score_offset": -3.0, "export": "joint", "spelling": 1.0,
}
_FAST = _QUALITY | {
    "window": (4, 4), "sample": 3e-5, "negative_reuse": 8, "alpha": 0.15, "epochs": 1, "rare_boost": 0.4,
}
_ITEMS = _QUALITY | {
    "architecture": "skipgram", "position_weights": False, "shrink_windows": True, "alpha": 0.025, "epochs": 20,
    "weight_decay": 0.1, "export": "sum", "spelling": 0.0,
}
# fmt: on
PRESETS: dict[str, dict[str, Any]] = {"classic": {}, "fast": _FAST, "quality": _QUALITY, "items": _ITEMS}
# Their meaning depends on the recipe, so a program that gives one without a preset means word2vec's.
_CLASSIC_OPTIONS = {"loss", "alpha", "gradient"}
_ENOUGH_TOKENS, _MOST_EPOCHS = 8_000_000, 10
_TOKENS_FOR_FULL_THINNING = 16_000_000
_FAST_SKIPGRAM_ALPHA = 0.06
MOST_POSITIONS = 1000


def with_preset(given: Mapping[str, Any], holds_items: bool, has_initial_vectors: bool) -> dict[str, Any]:
    """The given options of a new model, with a preset chosen if they name none."""
    if "preset" in given:
        return dict(given)
    if has_initial_vectors or not _CLASSIC_OPTIONS.isdisjoint(given):
        return {"preset": "classic", **given}
    plain_weights = {"spelling": 0.0} if given.get("export") == "input" else {}
    return {"preset": "items" if holds_items else "quality", **plain_weights, **given}


def for_corpus(options: Options, given: Mapping[str, Any], tokens: int, continues: bool = False) -> Options:
    """A small corpus has no examples to spare: the presets thin it less, and the fast one makes more passes."""
    chosen: dict[str, Any] = {}
    if options.preset == "fast" and "epochs" not in given:
        chosen["epochs"] = min(-(-_ENOUGH_TOKENS // max(tokens, 1)), _MOST_EPOCHS)
    if options.preset != "classic" and "sample" not in given and not continues:
        # Thinning then starts at the same count of a word as in a large corpus.
        shortfall = max(_TOKENS_FOR_FULL_THINNING / max(tokens, 1), 1)
        chosen["sample"] = min(float(f"{options.sample * shortfall:.2g}"), Options().sample)
    return dataclasses.replace(options, **chosen)


def _defaults(given: Mapping[str, Any], freezes: bool) -> Options:
    """The preset, less what the given options rule out."""
    defaults, loss = dict(PRESETS[given.get("preset", "classic")]), given.get("loss", "negative")
    if given.get("preset") == "items" and (
        given.get("architecture") == "cbow" or given.get("position_weights")
    ):
        defaults |= {"architecture": "cbow", "alpha": 0.13}
    if loss == "softmax":
        defaults |= {"alpha": SOFTMAX_ALPHA, "gradient": "exact"}
    if given.get("architecture") == "skipgram":
        alpha = _FAST_SKIPGRAM_ALPHA if given.get("preset") == "fast" else SKIPGRAM_ALPHA
        defaults |= {"alpha": alpha, "position_weights": False}
    if sum(given.get("window", ())) > MOST_POSITIONS:
        defaults |= {"position_weights": False}
    if loss != "negative":
        defaults |= {"score_offset": 0.0}
    if loss == "hierarchical" or freezes:
        defaults |= {"export": "input"}
    if freezes:
        defaults |= {"spelling": 0.0}
    if given.get("gradient") == "word2vec" and given.get("preset", "classic") != "classic":
        defaults |= {"alpha": 0.025}  # each context word moves C times as far
    return Options(**defaults)


def resolve(given: Mapping[str, Any], inherited: Options | None = None, freezes: bool = False) -> Options:
    """Fill in what was not given, from a model that is trained on or from the preset, and check the whole."""
    options = dataclasses.replace(inherited or _defaults(given, freezes), **given)
    if options.min_alpha > options.alpha:
        if "min_alpha" in given:
            raise ValueError(f"min_alpha ({options.min_alpha:g}) must not be above alpha ({options.alpha:g})")
        options = dataclasses.replace(options, min_alpha=options.alpha)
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
    if options.position_weights and sum(options.window) > MOST_POSITIONS:
        raise ValueError(
            f"with position_weights, the window may have at most {MOST_POSITIONS:,} places in all"
        )
    if freezes and (options.export != "input" or options.spelling):
        raise ValueError("frozen words' vectors stay the same only with export='input' and spelling=0")
    return options
