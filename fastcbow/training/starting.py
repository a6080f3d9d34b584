"""The weights that a run starts from: random ones, given vectors, or an earlier model's."""

import dataclasses
import os
import re
import warnings
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastcbow.corpus import Corpus, Vocabulary
from fastcbow.corpus.diagnosis import check_vocabulary
from fastcbow.corpus.encoded import indexed
from fastcbow.corpus.lexicon import FIRST_ID
from fastcbow.corpus.sources.text import file_lines
from fastcbow.corpus.vocabulary import Indexed, select, words_in
from fastcbow.engine import check_memory
from fastcbow.model import Model, load
from fastcbow.network import Network
from fastcbow.network import tree as trees
from fastcbow.network.export import is_input
from fastcbow.network.network import EarlierVectors
from fastcbow.options import Options, Reading, Settings, resolve
from fastcbow.options.presets import for_corpus, with_preset
from fastcbow.system import storage
from fastcbow.vectors import Vectors

_FIXED_BY_A_MODEL = ("preset", "architecture", "loss", "vector_size", "position_weights", "score_offset")
_SAMPLED_TOKENS = 10_000  # the most frequent ones tell ids from language
_ALIGNED_WORDS = 10_000  # the most frequent ones keep a continued model's vectors in their space


def _holds_items(corpus: Corpus) -> bool:
    """Whether the tokens are ids: integers, a table's groups, or text where half of them have a digit."""
    if corpus.holds_items:
        return True
    ids = corpus.lexicon.most_frequent(1, _SAMPLED_TOKENS)
    has_digit = [re.search("[0-9]", token) is not None for token in corpus.lexicon.spell(ids)]
    counts = corpus.lexicon.counts[ids]
    return bool(2 * (counts @ has_digit) >= counts.sum())


def _frozen_words(frozen: object, known: list[str] | None) -> list[str]:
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

    def options(self, given: dict[str, Any], corpus: Corpus | None = None) -> Options:
        """All options, checked. Until the corpus is read they are provisional, and those for text."""
        if self._parent is None:
            options = self._new_options(given, corpus is not None and _holds_items(corpus))
        else:
            options = _continued_options(given, self._parent.options)
        if corpus is None:
            return options
        counts = corpus.lexicon.counts[FIRST_ID:]
        return for_corpus(options, given, counts, continues=self._parent is not None)

    def _new_options(self, given: dict[str, Any], for_items: bool) -> Options:
        if self._vectors is not None:
            size = self._vectors.vectors.shape[1]
            if given.get("vector_size", size) != size:
                raise ValueError(
                    f"vector_size is {given['vector_size']}, but the initial vectors have size {size}"
                )
            given = {**given, "vector_size": size}
        return resolve(with_preset(given, for_items, self._vectors is not None), freezes=bool(self._frozen))

    def reading(self, given: dict[str, Any]) -> Reading:
        return self._parent.tokenization.reading(given) if self._parent else Reading(**given)

    def fingerprint(self) -> dict[str, object]:
        """What a resumed run must have in common with the first."""
        return {
            "continue_from": self._parent and storage.checksum(self._parent.vocabulary.counts),
            "initial_vectors": self._vectors and storage.checksum(self._vectors.vectors),
            "frozen": zlib.crc32("\n".join(self._frozen).encode()),
        }

    def frozen_ids(self, vocabulary: Vocabulary) -> np.ndarray:
        ids = vocabulary.ids(self._frozen) if self._frozen else np.zeros(0, np.uint32)
        if len(absent := np.flatnonzero(ids == len(vocabulary))) and not self._freezes_all:
            warnings.warn(
                f"{len(absent):,} frozen word(s), such as {self._frozen[absent[0]]!r}, occur too rarely in the corpus "
                "to be in the model",
                stacklevel=2,
            )
        return ids[ids < len(vocabulary)]

    def restore_signs(self, model: Model) -> None:
        """Frozen rows train at the rate 0, which keeps every bit except the sign of a -0.0."""
        if not (words := [word for word in self._frozen if word in model.vocabulary]):
            return
        if self._vectors is not None:
            given = self._vectors[words]
        elif self._parent is not None:
            given = self._parent.network.w_in[self._parent.vocabulary.ids(words)]
        rows, columns = np.nonzero(given == 0)
        model.network.w_in[model.vocabulary.ids(words)[rows], columns] = given[rows, columns]
        model.weights_changed()

    def model(self, corpus: Corpus, options: Options) -> tuple[Model, Indexed]:
        """The model before training, and the corpus as its words."""
        if self._parent is not None:
            model = _extended(self._parent, corpus, options)
            if not is_input(options):
                model.network.earlier = _earlier_vectors(self._parent, model.vocabulary, self._frozen)
            return model, indexed(corpus, model.vocabulary)
        vocabulary, word_of = select(corpus.lexicon, options.min_count, options.max_final_vocab)
        check_vocabulary(corpus.lexicon, len(vocabulary), options.min_count)
        check_memory(len(vocabulary), options)
        network = Network.untrained(options, vocabulary.counts)
        if self._vectors is not None:
            ids = vocabulary.ids(self._vectors.index_to_key)
            if not (shared := ids < len(vocabulary)).any():
                raise ValueError(
                    "the initial vectors have no word in common with the corpus; check the tokenizer"
                )
            network.w_in[ids[shared]] = self._vectors.vectors[shared]
        return Model(vocabulary, network, corpus.tokenization, []), Indexed(corpus.tokens, word_of)


def _continued_options(given: dict[str, Any], old: Options) -> Options:
    for name in _FIXED_BY_A_MODEL:
        if given.get(name, value := getattr(old, name)) != value:
            raise ValueError(f"{name} cannot change when training continues, and this model's is {value!r}")
    # A model that reached its max_final_vocab would otherwise take no new word.
    return resolve(given, dataclasses.replace(old, max_final_vocab=None))


def _earlier_vectors(parent: Model, vocabulary: Vocabulary, frozen: list[str]) -> EarlierVectors:
    frozen_rows = parent.vocabulary.ids(frozen)
    rows = np.union1d(np.arange(min(len(parent.vocabulary), _ALIGNED_WORDS)), frozen_rows)
    ids = vocabulary.ids(parent.vocabulary.words[row] for row in rows.tolist()).astype(np.int64)
    return EarlierVectors(ids, parent.exported_matrix()[rows], ids[np.isin(rows, frozen_rows)])


def _extended(parent: Model, corpus: Corpus, options: Options) -> Model:
    """A copy of the model with the corpus's counts and new words added. No old word is dropped."""
    old, lexicon = len(parent.vocabulary), corpus.lexicon
    word_of = words_in(parent.vocabulary, lexicon)
    counts = np.append(parent.vocabulary.counts, 0)
    np.add.at(counts, word_of, lexicon.counts)
    candidates = lexicon.most_frequent(options.min_count)
    room = options.max_final_vocab and max(0, options.max_final_vocab - old)
    added = candidates[word_of[candidates] == old][:room]
    words = parent.vocabulary.words + lexicon.spell(added)
    counts = np.append(counts[:old], lexicon.counts[added])
    check_memory(len(words), options)

    order = np.argsort(-counts, kind="stable")
    ids = np.argsort(order)
    vocabulary = Vocabulary([words[k] for k in order.tolist()], counts[order])
    before = parent.network
    tree = trees.grafted(before.tree, ids[:old], ids[old:], counts[old:]) if options.has_tree else None
    network = Network.untrained(options, vocabulary.counts, tree)
    network.w_in[ids[:old]] = before.w_in
    if options.position_weights:  # the places that both windows have keep their weights
        left, right = np.minimum(options.window, before.options.window)
        new_centre, old_centre = options.window[0], before.options.window[0]
        kept = before.w_positions[old_centre - left : old_centre + right]
        network.w_positions[new_centre - left : new_centre + right] = kept
    if options.has_tree:
        network.w_out[int(len(added) > 0) :][: old - 1] = before.w_out
    else:
        network.w_out[ids[:old]] = before.w_out
    return Model(vocabulary, network, parent.tokenization, list(parent.history))
