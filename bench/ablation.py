"""What each ingredient of the presets and of the export adds: the scores' change when it alone is taken out."""

import contextlib
import dataclasses
import statistics
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

import fastcbow
from fastcbow import Corpus, Model, Vectors
from fastcbow.network import export, joint, smoothing

from . import graphs, items, scoring
from .data import WORKERS, Data
from .tables import Table

SEEDS = 3
WIKIPEDIA_CHARACTERS = 12_000_000  # two million tokens
ITEM_SETS = ["retail", "MovieLens", "Cora"]


class Change(NamedTuple):
    """Options in place of the presets', for text and for items. None where items have that value already."""

    text: dict[str, Any]
    items: dict[str, Any] | None


def _everywhere(**options: Any) -> Change:
    return Change(text=options, items=options)


TRAINING_CHANGES = {
    "`position_weights` switched": Change({"position_weights": False}, {"position_weights": True}),
    "`shrink_windows` switched": Change({"shrink_windows": True}, {"shrink_windows": False}),
    "`epochs=5`": _everywhere(epochs=5),
    "`sample=1e-3`": _everywhere(sample=1e-3),
    "`ns_exponent=0.75`": _everywhere(ns_exponent=0.75),
    '`gradient="word2vec"`, `alpha=0.025`': _everywhere(gradient="word2vec"),
    "`rare_boost=0`": _everywhere(rare_boost=0),
    "`weight_decay=0`": _everywhere(weight_decay=0),
    "`score_offset=0`": _everywhere(score_offset=0),
    "`initial_spread=1`": _everywhere(initial_spread=1),
}
EXPORT_OPTIONS = {
    '`export="input"`': Change({"export": "input"}, {"export": "input"}),
    '`export`: "sum" and "joint" swapped': Change({"export": "sum"}, {"export": "joint"}),
    "`spelling=0`": Change({"spelling": 0}, None),
}
# Steps of the export of text that no option switches off: a module, and values for its names.
EXPORT_STEPS: dict[str, tuple[object, dict[str, Any]]] = {
    "joint: W and W' of equal length": (joint, {"_LENGTHS": np.ones(2, np.float32)}),
    "joint: axes not weighted by count": (joint, {"_COUNT_POWER": 0}),
    "joint: no whitening": (joint, {"_WHITENING": 0}),
    "joint: no frequency column": (export, {"_SMALLEST_WITH_FREQUENCY": 10**9}),
    "spelling: no offsets": (smoothing, {"_OFFSET_SCALE": 0}),
    "spelling: rare partners count in full": (smoothing, {"_RELIABLE_COUNT": 0}),
    "spelling: frequent words move as far": (smoothing, {"_STEP_COUNT": 10**12}),
    "spelling: no test for false kin": (smoothing, {"_trust": lambda *_: 1.0}),
}


class Text(NamedTuple):
    corpus: Corpus
    preset: str
    seeds: int  # for a change of training; the presets themselves have SEEDS
    scores_lists: bool = False

    def trained(self, seed: int, options: dict[str, Any]) -> Model:
        return fastcbow.train(self.corpus, preset=self.preset, seed=seed, workers=WORKERS, **options)

    def scores(self, data: Data, vectors: Vectors) -> list[float]:
        scores = [scoring.sets(vectors, data.folder / "eval")["mean"]]
        if self.scores_lists:
            scores.append(scoring.partners_found(vectors, data.folder / "eval"))
        return scores


def ablation(data: Data) -> Table:
    austen = Corpus.encode(data.lines("austen"), data.scratch / "ablation-austen")
    wikipedia = Corpus.encode(
        data.lines("enwiki17", WIKIPEDIA_CHARACTERS), data.scratch / "ablation-wikipedia"
    )
    whole_wikipedia = Corpus.encode(data.lines("enwiki17"), data.scratch / "ablation-enwiki17")
    texts = [
        Text(austen, "quality", seeds=2),
        Text(wikipedia, "quality", seeds=1, scores_lists=True),
        Text(whole_wikipedia, "fast", seeds=1),
    ]
    blocks = [*(_text_cells(data, text) for text in texts), _item_cells(data)]
    rows = [[name, *(cell for block in blocks for cell in block[name])] for name in blocks[0]]
    heading = ["change", "Austen", "Wikipedia", "Wikipedia, neighbours", "enwiki17, `fast`", *ITEM_SETS]
    runs = (
        f"Seeds: {len(data.rounds(SEEDS))} for the presets and for changes of the export of text; "
        "for the other changes 2 on Austen, and otherwise 1."
    )
    return Table(heading, rows, runs)


def _text_cells(data: Data, text: Text) -> dict[str, list[str]]:
    """Return the cells of a text's columns, by the name of their row."""
    models = [text.trained(seed, {}) for seed in data.rounds(SEEDS)]
    usual = np.array([text.scores(data, model.vectors) for model in models])
    cells = _usual_cells(usual)
    for name, change in TRAINING_CHANGES.items():
        runs = [text.trained(seed, change.text) for seed in data.rounds(text.seeds)]
        cells[name] = _changes(np.array([text.scores(data, model.vectors) for model in runs]), usual)

    def paired_cells(options: dict[str, Any], patch: contextlib.AbstractContextManager[Any]) -> list[str]:
        with patch:
            changed = np.array([text.scores(data, _exported(model, options)) for model in models])
        return [_with_error(differences) for differences in (changed - usual).T]

    for name, change in EXPORT_OPTIONS.items():
        cells[name] = paired_cells(change.text, contextlib.nullcontext())
    for name, (module, values) in EXPORT_STEPS.items():
        cells[name] = paired_cells({}, mock.patch.multiple(module, **values))
    return cells


def _item_cells(data: Data) -> dict[str, list[str]]:
    """Return the cells of the items' columns, by the name of their row."""

    def scores(**options: Any) -> list[float]:
        shops = items.item_scores(data, **options)
        return [shops["retail"], shops["movielens"], graphs.graph_score(data, "cora", **options)]

    usual = np.array([scores(seed=seed) for seed in data.rounds(SEEDS)])
    cells = _usual_cells(usual)
    for name in [*TRAINING_CHANGES, *EXPORT_OPTIONS, *EXPORT_STEPS]:
        change = (TRAINING_CHANGES | EXPORT_OPTIONS).get(name)
        if change is None or change.items is None:
            cells[name] = [""] * len(ITEM_SETS)
        else:
            cells[name] = _changes(np.array([scores(**change.items)]), usual)
    return cells


def _exported(model: Model, options: dict[str, Any]) -> Vectors:
    """Return the vectors that the model's weights give with these options."""
    network = dataclasses.replace(model.network, options=dataclasses.replace(model.options, **options))
    return Vectors(model.vocabulary.words, export.exported(network, model.vocabulary.words))


def _usual_cells(usual: np.ndarray) -> dict[str, list[str]]:
    """`usual` has a row of scores for each seed."""
    deviations = [statistics.stdev(column) if len(column) > 1 else 0 for column in usual.T.tolist()]
    return {
        "**the preset's score**": [f"**{score:.1f}**" for score in usual.mean(axis=0)],
        "its standard deviation over seeds": [f"{deviation:.1f}" for deviation in deviations],
    }


def _changes(changed: np.ndarray, usual: np.ndarray) -> list[str]:
    return [f"{difference:+z.1f}" for difference in changed.mean(axis=0) - usual.mean(axis=0)]


def _with_error(differences: np.ndarray) -> str:
    error = differences.std(ddof=1) / np.sqrt(len(differences)) if len(differences) > 1 else 0
    return f"{differences.mean():+z.1f} ± {error:.1f}"
