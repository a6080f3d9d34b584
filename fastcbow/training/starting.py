"""The weights that a run starts from: random ones, given vectors, or an earlier model's."""

import os
import warnings
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastcbow.corpus import Corpus, Vocabulary
from fastcbow.corpus.diagnosis import check_vocabulary
from fastcbow.corpus.encoded import indexed
from fastcbow.corpus.sources.text import file_lines
from fastcbow.corpus.vocabulary import Indexed, select, words_in
from fastcbow.engine import check_memory
from fastcbow.model import Model, load
from fastcbow.network import Network
from fastcbow.network import tree as trees
from fastcbow.options import Options, Reading, Settings, resolve
from fastcbow.system import storage
from fastcbow.vectors import Vectors

_FIXED_BY_A_MODEL = ("preset", "architecture", "loss", "vector_size", "position_weights", "score_offset")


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
            model = _grown(self._parent, corpus, options)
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


def _grown(parent: Model, corpus: Corpus, options: Options) -> Model:
    """A copy of the model with the corpus's counts and new words added. No old word is dropped."""
    old, lexicon = len(parent.vocabulary), corpus.lexicon
    word_of = words_in(parent.vocabulary, lexicon)
    counts = np.append(parent.vocabulary.counts, 0)
    np.add.at(counts, word_of, lexicon.counts)
    candidates = lexicon.most_frequent(options.min_count)
    room = options.max_final_vocab and max(0, options.max_final_vocab - old)
    added = candidates[word_of[candidates] == old][:room]
    words, counts = (
        parent.vocabulary.words + lexicon.spell(added),
        np.append(counts[:old], lexicon.counts[added]),
    )
    check_memory(len(words), options)

    order = np.argsort(-counts, kind="stable")
    ids = np.argsort(order)
    vocabulary = Vocabulary([words[k] for k in order.tolist()], counts[order])
    before = parent.network
    tree = trees.grafted(before.tree, ids[:old], ids[old:], counts[old:]) if before.loss.has_tree else None
    network = Network.untrained(options, vocabulary.counts, tree)
    network.w_in[ids[:old]], network.w_positions[:] = before.w_in, before.w_positions
    if before.loss.has_tree:
        network.w_out[int(len(added) > 0) :][: old - 1] = before.w_out
    else:
        network.w_out[ids[:old]] = before.w_out
    return Model(vocabulary, network, parent.tokenization, list(parent.history))
