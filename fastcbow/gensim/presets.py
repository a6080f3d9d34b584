"""fastcbow's recipes behind gensim's interface.

Under a preset, `wv.vectors` are exported from the weights, as `Model.vectors` are. So the weights that train are kept
here. `syn1neg` or `syn1` is fitted to the exported vectors, so that the two form a model that gensim can train further.
"""

import dataclasses
from typing import Any

import numpy as np

from fastcbow.corpus.branching import walk_shape
from fastcbow.network import Network
from fastcbow.network.export import exported
from fastcbow.network.network import NO_TREE, EarlierVectors, initial_position_weights
from fastcbow.options import Options, as_stored, checked, resolve, updates
from fastcbow.options.presets import follows_walks, for_corpus

from .unsaved import unsaved_state_of

# The attributes of a `Word2Vec` that its preset chooses, unless the program does.
_CHOSEN = ("alpha", "min_alpha", "epochs", "window", "shrink_windows", "sample", "negative", "ns_exponent")
_ARRAYS = ("w_in", "w_out", "w_positions", "word_rates")
_REFERENCE_WORDS = 10_000  # the most frequent words, by which one space is mapped to another
_GENSIMS_ALPHA = 0.025
_STORED_VERSION = 1


class Preset:
    """A model's recipe, and the weights that it has trained."""

    def __init__(self, options: Options, choices: dict[str, Any]) -> None:
        self.options = options
        # The attributes that the preset has set. One that differs now is the program's.
        self.choices = choices
        self.forget_training()

    @classmethod
    def start(cls, name: str, model: Any, given_names: set[str]) -> "Preset":
        """Apply a preset to a new model, whose constructor was given the arguments with these names."""
        if name == "documents":
            raise ValueError(
                "Word2Vec has no vectors of documents; use fastcbow.train(texts, preset='documents')"
            )
        if model.hs and "negative" not in given_names:
            model.negative = 0
            given_names = given_names | {"negative"}
        if (model.hs and model.negative) or not model.cbow_mean:
            raise ValueError(
                "a preset cannot be combined with cbow_mean=0, or with both hs=1 and negative above 0"
            )
        choices = {each: getattr(model, each) for each in _CHOSEN if each not in given_names}
        preset = cls(Options(preset=name), choices)
        preset._choose(model, resolve(preset._given(model)))
        return preset

    def forget_training(self) -> None:
        self.keys: list[Any] = []  # of the rows of `w_in`
        self.w_in = np.zeros((0, self.options.vector_size), np.float32)
        self.w_out = self.w_in
        self.w_positions = self.w_in
        self.rate_share = 1.0  # of the full learning rate, to which the latest update has lowered it
        self.word_rates = np.zeros(0, np.float32)

    def fit_to_corpus(self, model: Any) -> None:
        """Choose the options that depend on the corpus. `wv` has its words, and `raw_vocab` its counts."""
        given = self._given(model)
        counts = np.array([*model.raw_vocab.values()], np.int64)
        if len(self.w_in):
            self._fit_to_update(model, given, counts)
            return
        options = resolve(given)
        scanned = unsaved_state_of(model).encoded
        walks = None
        if follows_walks(options) and scanned is not None and scanned.words == counts.sum():
            walks = walk_shape(scanned.tokens, are_walks=False)
        self._choose(model, for_corpus(options, given, counts, walks=walks))

    def _fit_to_update(self, model: Any, given: dict[str, Any], counts: np.ndarray) -> None:
        """Choose so that a short text does not undo what the model knows."""
        wv = model.wv
        all_counts = wv.expandos["count"]
        new_counts = np.array([model.raw_vocab.get(word, 0) for word in wv.index_to_key])
        share = updates.rate_share(new_counts, all_counts)
        at_full_rate = resolve(given, updates.with_scaled_rates(self.options, 1 / self.rate_share))
        options = for_corpus(at_full_rate, given, counts, continues=True)
        self._choose(model, updates.for_update(options, given, share))
        self.rate_share = share if updates.lowers_the_rate(given) else 1.0
        self.word_rates = updates.rate_factors(new_counts, all_counts, self.rate_share)

    def rate_factors(self, model: Any) -> np.ndarray | None:
        """Return each word's factor of the learning rate, as long as that is the lowered rate of an update."""
        is_lowered = self.rate_share < 1 and model.alpha == self.choices.get("alpha")
        return self.word_rates if is_lowered and len(self.word_rates) == len(model.wv) else None

    def _given(self, model: Any) -> dict[str, Any]:
        """Return the options that the program has set, checked."""
        given = {
            "preset": self.options.preset,
            "architecture": "skipgram" if model.sg else "cbow",
            "loss": "hierarchical" if model.hs else "negative",
            "vector_size": model.vector_size,
            "min_count": model.min_count,
        }
        for name in _CHOSEN:
            if name not in self.choices or getattr(model, name) != self.choices[name]:
                given[name] = getattr(model, name)
        return checked(given, Options)[0]

    def _choose(self, model: Any, options: Options) -> None:
        self.options = options
        still_ours = [name for name, value in self.choices.items() if getattr(model, name) == value]
        self.choices = {name: getattr(options, name) for name in still_ours}
        if "window" in self.choices:
            self.choices["window"] = max(options.window)
        vars(model).update(self.choices)

    def follow_order_of_words(self, model: Any) -> bool:
        """Put the weights in the order of `wv`, which a program may have sorted. Return whether that is possible."""
        keys = list(model.wv.index_to_key[: len(self.keys)])
        if keys == self.keys:
            return True
        old_rows = {key: row for row, key in enumerate(self.keys)}
        rows = [old_rows.get(key, row) for row, key in enumerate(keys)]  # a renamed word keeps its row
        if len(set(rows)) < len(self.keys):
            return False
        self.keys = keys
        self.w_in = self.w_in[rows]
        if not model.hs:  # whose rows are those of the tree's nodes
            self.w_out = self.w_out[rows]
        if len(self.word_rates) == len(rows):
            self.word_rates = self.word_rates[rows]
        return True

    def add_new_words(self, model: Any) -> None:
        """Give the weights a row for each word that has not trained yet. It starts from its row of `wv`."""
        if not self.follow_order_of_words(model):
            raise ValueError(
                "trained words of wv were removed, or sorted among new ones, so the preset's weights no longer "
                "fit them; load the model again, and sort its words only after train"
            )
        self.keys = list(model.wv.index_to_key)
        new_rows = model.wv.vectors[len(self.w_in) :].astype(np.float32)
        if len(new_rows):
            self.w_in = np.concatenate([self.w_in, new_rows])
            self.w_out = np.concatenate([self.w_out, np.zeros_like(new_rows)])
        if self.options.position_weights and len(self.w_positions) != 2 * model.window:
            column = initial_position_weights((model.window, model.window))
            self.w_positions = np.repeat(column[:, None], self.options.vector_size, axis=1)

    def context_vectors(self, rows: Any) -> np.ndarray:
        """Return what these words add to a context, on average over its places."""
        if len(self.w_positions):
            return self.w_in[rows] * self.w_positions.mean(axis=0)
        return self.w_in[rows]

    def export(self, model: Any, trained_before: int) -> None:
        """Make `wv.vectors` and the output weights from the trained weights.

        The first `trained_before` words have vectors already, and the new vectors keep to their space.
        """
        wv = model.wv
        counts = np.maximum(wv.expandos["count"], 1).astype(np.int64)
        order = np.argsort(-counts, kind="stable")
        words = [wv.index_to_key[row] for row in order.tolist()]
        options = self.options
        if not all(isinstance(word, str) for word in words):
            options = dataclasses.replace(options, spelling=0.0)
        network = Network(
            options=options,
            counts=counts[order],
            tree=NO_TREE,
            w_in=self.w_in[order],
            w_out=self.w_out[order],
            w_positions=self.w_positions,
            earlier=_earlier_vectors(wv, order, trained_before),
        )
        vectors = np.empty(self.w_in.shape, np.float32)
        vectors[order] = exported(network, words)
        wv.vectors = vectors

        frequent = order[:_REFERENCE_WORDS]
        to_context = np.linalg.lstsq(vectors[frequent], self.context_vectors(frequent), rcond=1e-3)[0]
        setattr(model, "syn1" if model.hs else "syn1neg", self.w_out @ to_context.T)

    def stored(self, model: Any) -> dict[str, Any]:
        """Return the attributes that hold this preset in one of gensim's files. gensim ignores them."""
        if not self.follow_order_of_words(model):
            return {"alpha": _alpha_for_gensim(model)}  # it is a plain model from now on
        record = {
            "version": _STORED_VERSION,
            "options": dataclasses.asdict(self.options),
            "choices": self.choices,
            "alpha": model.alpha,
            "rate_share": self.rate_share,
            "train_count": model.train_count,
        }
        arrays = {f"fastcbow_{name}": getattr(self, name) for name in _ARRAYS}
        return {"fastcbow_preset": record, "alpha": _alpha_for_gensim(model), **arrays}

    @classmethod
    def take_from(cls, attributes: dict[str, Any]) -> "Preset | None":
        """Remove what `stored` added to these attributes, and return the preset that it holds."""
        record = attributes.pop("fastcbow_preset", None)
        arrays = {name: attributes.pop(f"fastcbow_{name}", None) for name in _ARRAYS}
        if record is None:
            return None
        if record["train_count"] != attributes["train_count"]:  # gensim has trained it since
            return None
        if record["version"] > _STORED_VERSION:
            raise ValueError("this model's preset was saved by a newer release; upgrade fastcbow")
        attributes["alpha"] = record["alpha"]
        preset = cls(Options(**as_stored(record["options"], Options, "this model")), dict(record["choices"]))
        vars(preset).update(arrays, rate_share=record["rate_share"])
        preset.keys = list(attributes["wv"].index_to_key[: len(preset.w_in)])
        return preset


def preset_of(model: Any) -> Preset | None:
    """Return the model's preset. A model of gensim's own class has none."""
    return getattr(model, "_preset", None)


def _alpha_for_gensim(model: Any) -> float:
    """Return a learning rate at which gensim can continue training without undoing the exported vectors.

    Its steps follow the length of the output weights, and the fitted ones are much longer than its own.
    """
    outputs = getattr(model, "syn1" if model.hs else "syn1neg", ())
    length = np.linalg.norm(outputs[:_REFERENCE_WORDS], axis=1).mean() if len(outputs) else 1
    return _GENSIMS_ALPHA / max(float(length), 1)


def _earlier_vectors(wv: Any, order: np.ndarray, trained_before: int) -> EarlierVectors | None:
    """Return the vectors that an export must keep to, and among them the locked ones, which it must keep."""
    is_locked = np.resize(getattr(wv, "vectors_lockf", 1), len(order))[order] == 0
    trained = np.flatnonzero(order < trained_before)[:_REFERENCE_WORDS]
    locked = np.flatnonzero(is_locked)
    ids = np.union1d(trained, locked)
    if not len(ids):
        return None
    return EarlierVectors(ids=ids, vectors=wv.vectors[order[ids]].astype(np.float32), frozen_ids=locked)
