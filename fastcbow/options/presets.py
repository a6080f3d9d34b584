"""The presets, and how options that were not given are filled in."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from .model import SKIPGRAM_ALPHA, SOFTMAX_ALPHA, Options

# `for_corpus` raises `epochs` and `sample` for a small corpus.
# fmt: off
_QUALITY = {
    "window": (6, 6), "shrink_windows": False, "sample": 5e-5, "ns_exponent": 0.5, "negative_reuse": 8, "alpha": 0.13,
    "epochs": 5, "gradient": "exact", "position_weights": True, "rare_boost": 0.2, "weight_decay": 0.025,
    "initial_spread": 8.0, "score_offset": -3.0, "export": "joint", "spelling": 1.0,
}
_FAST = _QUALITY | {"window": (4, 4), "sample": 3e-5, "alpha": 0.15, "epochs": 1, "rare_boost": 0.4}
_ITEMS = _QUALITY | {
    "window": (7, 7), "shrink_windows": True, "alpha": 0.25, "position_weights": False, "weight_decay": 0.2,
    "negative": 7, "sample": 3e-5, "export": "sum", "spelling": 0.0,
}
# fmt: on
_DOCUMENTS = dict(_QUALITY)
PRESETS: dict[str, dict[str, Any]] = {
    "classic": {},
    "fast": _FAST,
    "quality": _QUALITY,
    "items": _ITEMS,
    "documents": _DOCUMENTS,
}
MAX_POSITIONS = 1000

# Their meaning depends on the recipe, so a program that gives one without a preset means word2vec's.
_CLASSIC_OPTIONS = {"loss", "alpha", "gradient"}
_FAST_SKIPGRAM_ALPHA = 0.06
_ENOUGH_TOKENS = {"fast": 8_000_000, "quality": 10_000_000, "documents": 10_000_000}  # over all epochs
_ENOUGH_PER_ITEM = 4000  # occurrences over all epochs
_MAX_EPOCHS = {"fast": 10, "quality": 20, "items": 20, "documents": 20}
_MAX_SAMPLE = {"fast": 1e-3, "quality": 4e-4, "documents": 4e-4}
_LARGE_TEXT = 16_000_000  # tokens; in a smaller text, subsampling starts at the same count of a word
_ITEM_SAMPLE_COUNT = 60  # the least `sample` times the tokens: items seen up to 157 times are all kept
# Among fewer words, examples move the same rows again and again, and alpha must be lower.
_FEW_WORDS = {"fast": 1000, "quality": 100, "items": 100, "documents": 100}
_MIN_KEPT_SHARE = 0.25  # of the tokens. Among few words, subsampling would otherwise leave hardly a context


def with_preset(given: Mapping[str, Any], holds_items: bool, has_initial_vectors: bool) -> dict[str, Any]:
    """The given options of a new model, with a preset chosen if they name none."""
    if "preset" in given:
        return dict(given)
    if has_initial_vectors or not _CLASSIC_OPTIONS.isdisjoint(given):
        return {"preset": "classic", **given}
    plain_weights = {"spelling": 0.0} if given.get("export") == "input" else {}
    return {"preset": "items" if holds_items else "quality", **plain_weights, **given}


def for_corpus(options: Options, given: Mapping[str, Any], counts: Any, continues: bool = False) -> Options:
    """Choose by the array of the tokens' counts. A small corpus has no examples to spare."""
    if options.preset == "classic":
        return options
    preset, tokens = PRESETS[options.preset], max(int(counts.sum()), 1)
    counts = counts[counts >= options.min_count]
    if options.preset == "items":
        enough = _ENOUGH_PER_ITEM * len(counts)
        sample = max(preset["sample"], _ITEM_SAMPLE_COUNT / tokens)
    else:
        enough = _ENOUGH_TOKENS[options.preset]
        sample = min(preset["sample"] * max(_LARGE_TEXT / tokens, 1), _MAX_SAMPLE[options.preset])
    # Subsampling keeps about sqrt(sample * total * count) of a word's occurrences.
    sample = max(sample, _MIN_KEPT_SHARE**2 * counts.sum() / max((counts**0.5).sum() ** 2, 1))
    epochs = min(max(math.ceil(enough / tokens), preset["epochs"]), _MAX_EPOCHS[options.preset])
    chosen: dict[str, Any] = {"epochs": epochs}
    if not continues:
        alpha = round(options.alpha * min(max(len(counts), 2) / _FEW_WORDS[options.preset], 1) ** 0.5, 4)
        chosen |= {"sample": min(float(f"{sample:.2g}"), 1), "alpha": max(alpha, options.min_alpha)}
    return dataclasses.replace(options, **{name: chosen[name] for name in chosen.keys() - given.keys()})


def _defaults(given: Mapping[str, Any], freezes: bool) -> Options:
    """The preset, less what the given options rule out."""
    defaults, loss = dict(PRESETS[given.get("preset", "classic")]), given.get("loss", "negative")
    if given.get("preset") == "items" and (given.get("position_weights") or loss == "hierarchical"):
        defaults |= {"alpha": _QUALITY["alpha"]}  # either makes W learn faster
    if loss == "softmax":
        defaults |= {"alpha": SOFTMAX_ALPHA, "gradient": "exact"}
    if given.get("architecture") == "skipgram":
        alpha = _FAST_SKIPGRAM_ALPHA if given.get("preset") == "fast" else SKIPGRAM_ALPHA
        defaults |= {"alpha": alpha, "position_weights": False}
    if sum(given.get("window", ())) > MAX_POSITIONS:
        defaults |= {"position_weights": False}
    if loss != "negative":
        defaults |= {"score_offset": 0.0}
    if loss == "hierarchical":
        defaults |= {"export": "input"}
    if freezes:
        defaults |= {"export": "input", "spelling": 0.0}
    if given.get("gradient") == "word2vec" and given.get("preset", "classic") != "classic":
        defaults |= {"alpha": 0.025}  # each context word moves C times as far
    return Options(**defaults)


def resolve(given: Mapping[str, Any], inherited: Options | None = None, freezes: bool = False) -> Options:
    """Fill in what was not given, from the model that training continues or from the preset, and check the whole."""
    options = dataclasses.replace(inherited or _defaults(given, freezes), **given)
    if options.min_alpha > options.alpha:
        if "min_alpha" in given:
            raise ValueError(f"min_alpha ({options.min_alpha:g}) must not be above alpha ({options.alpha:g})")
        options = dataclasses.replace(options, min_alpha=options.alpha)
    if options.position_weights and "min_divisor" not in given:
        # A column of P has a norm that grows with the root of the places, and a short line may get nearly all of it.
        options = dataclasses.replace(options, min_divisor=round(math.sqrt(5 * sum(options.window))))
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
    if freezes and (options.export != "input" or options.spelling):
        raise ValueError("frozen words' vectors stay the same only with export='input' and spelling=0")
    return options
