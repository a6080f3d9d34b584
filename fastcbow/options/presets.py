"""The presets' recipes, and how they follow a corpus's size. docs/options.md has what each ingredient adds."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .model import Options
from .walks import for_walks

if TYPE_CHECKING:  # the command's --help imports this file, and must not wait for NumPy
    import numpy as np


@dataclasses.dataclass(frozen=True)
class Recipe:
    """The defaults for a large corpus, and how far they change for a small one, which has no examples to spare."""

    options: dict[str, Any]
    # Epochs are added until the run sees so many tokens, and so many more for each word of the vocabulary.
    enough_tokens: int = 0
    enough_for_a_word: int = 0
    max_epochs: int = 20
    # `sample` rises until it times the corpus's length reaches this.
    sample_count: float = 0
    max_sample: float = 1
    # In a smaller vocabulary, examples move the same rows again and again, and alpha must be lower.
    few_words: int = 100

    def changed(self, options: dict[str, Any], **rules: Any) -> Recipe:
        return dataclasses.replace(self, options=self.options | options, **rules)


_QUALITY = Recipe(
    options={
        "window": (6, 6),
        "shrink_windows": False,
        "sample": 5e-5,
        "ns_exponent": 0.5,
        "negative_reuse": 8,
        "alpha": 0.13,
        "epochs": 5,
        "gradient": "exact",
        "position_weights": True,
        "rare_boost": 0.2,
        "weight_decay": 0.025,
        "initial_spread": 8.0,
        "score_offset": -3.0,
        "export": "joint",
        "spelling": 1.0,
    },
    enough_tokens=10_000_000,
    sample_count=800,
    max_sample=4e-4,
)
_FAST = _QUALITY.changed(
    options={"window": (4, 4), "sample": 3e-5, "alpha": 0.15, "epochs": 1, "rare_boost": 0.4},
    enough_tokens=8_000_000,
    max_epochs=10,
    sample_count=480,
    max_sample=1e-3,
    few_words=1000,
)
_ITEMS = _QUALITY.changed(
    options={
        "window": (7, 7),
        "shrink_windows": True,
        "sample": 3e-5,
        "negative": 7,
        "alpha": 0.25,
        "position_weights": False,
        "weight_decay": 0.2,
        "export": "sum",
        "spelling": 0.0,
    },
    enough_tokens=0,
    enough_for_a_word=4000,
    sample_count=60,  # so items that occur up to 157 times are never skipped
    max_sample=1,
)
_FOR_DOCUMENTS = {"min_count": 2, "document_epochs": 8, "document_size": 768}

# By preset, and by what the corpus holds where that matters: "items", or None for text.
_RECIPES: dict[tuple[str, str | None], Recipe] = {
    ("classic", None): Recipe(options={}),
    ("fast", None): _FAST,
    ("quality", None): _QUALITY,
    ("items", None): _ITEMS,
    ("documents", None): _QUALITY.changed(_FOR_DOCUMENTS, enough_tokens=1_000_000),
    ("documents", "items"): _ITEMS.changed(_FOR_DOCUMENTS),
}
PRESETS = {preset: recipe.options for (preset, kind), recipe in _RECIPES.items() if kind is None}

_MIN_KEPT_SHARE = 0.25  # of the tokens. Among few words, subsampling would otherwise leave hardly a context
# A few short documents have no word to spare, and a large collection's rare words would fill the memory.
_FEW_DOCUMENT_TOKENS = 20_000
_MANY_DOCUMENT_TOKENS = 10_000_000


def recipe_of(preset: str, kind: str | None = None) -> Recipe:
    """Return a preset's recipe for a corpus that holds "items", or text if `kind` is None."""
    return _RECIPES.get((preset, kind), _RECIPES[preset, None])


def with_preset(given: Mapping[str, Any], kind: str | None, has_initial_vectors: bool) -> dict[str, Any]:
    """Return the given options of a new model, with a preset chosen if they name none."""
    if "preset" in given:
        return dict(given)
    # The other recipes were made for negative sampling, and their export would leave the given vectors' space.
    if has_initial_vectors or given.get("loss", "negative") != "negative":
        return {"preset": "classic", **given}
    chosen: dict[str, Any] = {"preset": "quality" if kind is None else "items"}
    if given.get("export") == "input":
        chosen["spelling"] = 0.0  # whoever asks for W expects just that
    return chosen | dict(given)


def follows_walks(options: Options) -> bool:
    """Return whether these options are the ones that the defaults for walks were measured with."""
    return (
        options.preset == "items"
        and options.architecture == "cbow"
        and options.loss == "negative"
        and options.gradient == "exact"
        and not options.position_weights
    )


def for_corpus(
    options: Options,
    given: Mapping[str, Any],
    counts: np.ndarray,
    continues: bool = False,
    kind: str | None = None,
    walks: tuple[float, float] | None = None,
) -> Options:
    """Return the options with those that were not given fitted to a corpus.

    Args:
        options: All options, as for a large corpus.
        given: Those that the user gave, which stay.
        counts: The count of each distinct token.
        continues: Whether a trained model goes on. Only its epochs are chosen anew.
        kind: What the corpus holds, as for `recipe_of`.
        walks: The branching and the length of the corpus's walks, if it has those and `follows_walks`.
    """
    if options.preset == "classic":
        return options
    recipe = recipe_of(options.preset, kind)
    tokens = max(int(counts.sum()), 1)
    if options.preset == "documents" and "min_count" not in given and not continues:
        options = dataclasses.replace(options, min_count=_min_count_of_documents(options, tokens))
    counts = counts[counts >= options.min_count]

    chosen: dict[str, Any]
    if walks is not None and len(counts):
        branching, length = walks
        chosen = for_walks(branching=branching, length=length, nodes=len(counts), tokens=tokens)
    else:
        chosen = {
            "epochs": _epochs(recipe, tokens, words=len(counts)),
            "sample": _sample(recipe, tokens, counts),
            "alpha": _alpha(recipe, options, words=len(counts)),
        }
    chosen["alpha"] = max(chosen["alpha"], options.min_alpha)
    if continues:
        chosen = {"epochs": chosen["epochs"]}
    return dataclasses.replace(options, **{name: chosen[name] for name in chosen.keys() - given.keys()})


def _min_count_of_documents(options: Options, tokens: int) -> int:
    if tokens < _FEW_DOCUMENT_TOKENS:
        return 1
    return Options.min_count if tokens > _MANY_DOCUMENT_TOKENS else options.min_count


def _epochs(recipe: Recipe, tokens: int, words: int) -> int:
    enough = recipe.enough_tokens + recipe.enough_for_a_word * words
    return min(max(math.ceil(enough / tokens), recipe.options["epochs"]), recipe.max_epochs)


def _sample(recipe: Recipe, tokens: int, counts: np.ndarray) -> float:
    by_length = min(max(recipe.options["sample"], recipe.sample_count / tokens), recipe.max_sample)
    # Subsampling keeps about sqrt(sample * total * count) of a word's occurrences.
    by_vocabulary = _MIN_KEPT_SHARE**2 * counts.sum() / max((counts**0.5).sum() ** 2, 1)
    rounded = float(f"{max(by_length, by_vocabulary):.2g}")
    return min(rounded, 1)


def _alpha(recipe: Recipe, options: Options, words: int) -> float:
    share = min(max(words, 2) / recipe.few_words, 1)
    return round(options.alpha * math.sqrt(share), 4)
