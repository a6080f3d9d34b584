"""The weights that a run starts from: random ones, given vectors, or an earlier model's."""

import dataclasses
import os
import warnings
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import storage
from .. import tree as trees
from ..corpus import Corpus, Vocabulary
from ..corpus.diagnosis import check_vocabulary
from ..corpus.text import file_lines
from ..corpus.vocabulary import ids_in
from ..engine import check_memory
from ..engine.engine import initial_position_weights
from ..model import NO_TREE, Model, load
from ..options import Options, Reading, Settings, resolve
from ..vectors import Vectors

_FIXED_BY_A_MODEL = ("preset", "loss", "vector_size", "position_weights", "score_offset")


def _random_model(vocabulary: Vocabulary, options: Options, tree: np.ndarray, tokenizer: str) -> Model:
    words, size = len(vocabulary), options.vector_size
    w_in = np.random.default_rng(options.seed).random((words, size), np.float32)
    w_in -= 0.5
    w_in *= 2 * options.initial_spread / size
    w_out = np.zeros((len(tree) or words, size), np.float32)
    column = initial_position_weights(options.window) if options.position_weights else np.zeros(0, np.float32)
    return Model(
        vocabulary, options, [], w_in, w_out, np.repeat(column[:, None], size, axis=1), tree, tokenizer
    )


def _frozen_words(frozen: Any, known: list[str] | None) -> list[str]:
    if frozen is None or frozen is False:
        return []
    if known is None:
        raise ValueError("frozen words need vectors to keep; pass initial_vectors or continue_from as well")
    if frozen is True:
        return known
    if isinstance(frozen, str | os.PathLike):
        frozen = filter(None, (line.strip(" \t") for line in file_lines(os.fspath(frozen), Reading())))
    if not isinstance(frozen, Iterable):
        raise ValueError(
            f"frozen must be a list of words, the path of a file of them, or True, not {frozen!r}"
        )
    words = sorted(set(map(str, frozen)))
    if missing := sorted(set(words).difference(known)):
        raise ValueError(
            f"cannot freeze {len(missing):,} word(s) with no vector to start from, such as {missing[0]!r}"
        )
    return words


class Start:
    """The options `continue_from`, `initial_vectors` and `frozen`, opened and checked."""

    def __init__(self, settings: Settings) -> None:
        parent, vectors = settings.continue_from, settings.initial_vectors
        if parent is not None and vectors is not None:
            raise ValueError("continue_from and initial_vectors each say where to start; give only one")
        if not isinstance(parent, Model | str | os.PathLike | None):
            raise ValueError(f"continue_from must be a model or its path, not {type(parent).__name__}")
        if not isinstance(vectors, Vectors | str | os.PathLike | None):
            raise ValueError(f"initial_vectors must be Vectors or their path, not {type(vectors).__name__}")
        self._parent = parent if isinstance(parent, Model | None) else load(parent)
        self._vectors = vectors if isinstance(vectors, Vectors | None) else Vectors.load(vectors)
        known = self._parent.vocabulary.words if self._parent else None
        self._frozen = _frozen_words(settings.frozen, self._vectors.index_to_key if self._vectors else known)
        self._freezes_all = settings.frozen is True

    def options(self, given: dict[str, Any]) -> Options:
        if self._vectors is not None:
            size = self._vectors.vectors.shape[1]
            if given.get("vector_size", size) != size:
                raise ValueError(
                    f"vector_size is {given['vector_size']}, but the initial vectors have size {size}"
                )
            given = {**given, "vector_size": size}
        if self._parent is None:
            return resolve(given, freezes=bool(self._frozen))
        for name in (*_FIXED_BY_A_MODEL, *["window"] * self._parent.options.position_weights):
            if given.get(name, old := getattr(self._parent.options, name)) != old:
                raise ValueError(
                    f"{name} cannot change when a model is trained on, and this model's is {old!r}"
                )
        return resolve(given, self._parent.options, bool(self._frozen))

    def reading(self, given: dict[str, Any]) -> Reading:
        return Reading(**{"tokenizer": self._parent._tokenizer(), **given} if self._parent else given)

    def fingerprint(self) -> dict[str, Any]:
        """What a resumed run must have in common with the first."""
        return {
            "continue_from": self._parent and storage.checksum(self._parent.vocabulary.counts),
            "initial_vectors": self._vectors and storage.checksum(self._vectors.vectors),
            "frozen": zlib.crc32("\n".join(self._frozen).encode()),
        }

    def frozen_ids(self, vocabulary: Vocabulary) -> np.ndarray:
        ids = ids_in(vocabulary, self._frozen) if self._frozen else np.zeros(0, np.uint32)
        if len(absent := np.flatnonzero(ids == len(vocabulary))) and not self._freezes_all:
            warnings.warn(
                f"{len(absent):,} frozen word(s), such as {self._frozen[absent[0]]!r}, occur too rarely in the corpus "
                "to be in the model",
                stacklevel=2,
            )
        return ids[ids < len(vocabulary)]

    def model(self, corpus: Corpus, options: Options) -> tuple[Model, np.ndarray]:
        """The model before training, and each token id's word in it."""
        if self._parent is not None:
            model = _grown(self._parent, corpus, options)
            return model, corpus._words_in(model.vocabulary)
        vocabulary, word_of = corpus._select(options.min_count, options.max_final_vocab)
        check_vocabulary(corpus._lexicon, len(vocabulary), options.min_count)
        check_memory(len(vocabulary), options.vector_size)
        tree = trees.huffman(vocabulary.counts) if options.loss == "hierarchical" else NO_TREE
        model = _random_model(vocabulary, options, tree, corpus._tokenizer)
        if self._vectors is not None:
            ids = ids_in(vocabulary, self._vectors.index_to_key)
            if not (shared := ids < len(vocabulary)).any():
                raise ValueError(
                    "the initial vectors have no word in common with the corpus; check the tokenizer"
                )
            model._w_in[ids[shared]] = self._vectors.vectors[shared]
        return model, word_of


def _grown(parent: Model, corpus: Corpus, options: Options) -> Model:
    """A copy of the model with the corpus's counts and new words added. No old word is dropped."""
    old, lexicon = len(parent.vocabulary), corpus._lexicon
    word_of = corpus._words_in(parent.vocabulary)
    counts = np.append(parent.vocabulary.counts, 0)
    np.add.at(counts, word_of, lexicon.counts)
    candidates = lexicon.most_frequent(options.min_count)
    room = options.max_final_vocab and max(0, options.max_final_vocab - old)
    added = candidates[word_of[candidates] == old][:room]
    words, counts = (
        parent.vocabulary.words + lexicon.spell(added),
        np.append(counts[:old], lexicon.counts[added]),
    )
    check_memory(len(words), options.vector_size)

    order = np.argsort(-counts, kind="stable")
    ids = np.argsort(order)
    vocabulary = Vocabulary([words[k] for k in order.tolist()], counts[order])
    tree = trees.grafted(parent._tree, ids[:old], ids[old:], counts[old:]) if len(parent._tree) else NO_TREE
    model = _random_model(vocabulary, options, tree, parent._tokenizer_name)
    model._w_in[ids[:old]], model._w_positions[:] = parent._w_in, parent._w_positions
    if len(tree):
        model._w_out[int(len(added) > 0) :][: old - 1] = parent._w_out
    else:
        model._w_out[ids[:old]] = parent._w_out
    return dataclasses.replace(
        model, history=list(parent.history), _tokenizer_function=parent._tokenizer_function
    )
