"""Chooses a run's options, and makes the model that it starts from: random, from given vectors, or an earlier one."""

import dataclasses
import os
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastcbow.corpus import Corpus, Vocabulary
from fastcbow.corpus.branching import walk_shape
from fastcbow.corpus.diagnosis import check_vocabulary
from fastcbow.corpus.encoded import indexed
from fastcbow.corpus.lexicon import FIRST_ID, Lexicon
from fastcbow.corpus.sources.text import file_lines
from fastcbow.corpus.vocabulary import Indexed, select, words_in
from fastcbow.engine import check_memory
from fastcbow.model import Model, load
from fastcbow.network import Network
from fastcbow.options import Options, Reading, Settings, resolve
from fastcbow.options.presets import follows_walks, for_corpus, with_preset
from fastcbow.system import storage
from fastcbow.vectors import Vectors

from .continuing import continued_model, continued_options
from .ordering import is_ordered_like_items


class Start:
    """The options `continue_from`, `initial_vectors` and `frozen`, opened and checked."""

    def __init__(self, settings: Settings, given: dict[str, Any] | None = None) -> None:
        self._given = given or {}
        parent = settings.continue_from
        vectors = settings.initial_vectors
        if parent is not None and vectors is not None:
            raise ValueError("continue_from and initial_vectors each say where to start; give only one")
        if not isinstance(parent, Model | str | os.PathLike | None):
            raise ValueError(f"continue_from must be a model or its path, not {type(parent).__name__}")
        if not isinstance(vectors, Vectors | str | os.PathLike | None):
            raise ValueError(f"initial_vectors must be Vectors or their path, not {type(vectors).__name__}")
        self._parent = parent if isinstance(parent, Model | None) else load(parent)
        self._vectors = vectors if isinstance(vectors, Vectors | None) else Vectors.load(vectors)

        known = None
        if self._parent is not None:
            known = self._parent.vocabulary.words
        if self._vectors is not None:
            known = self._vectors.index_to_key
        self._frozen = _frozen_words(settings.frozen, known)

    def options(self, given: dict[str, Any], corpus: Corpus | None = None) -> Options:
        """Return all options, checked. Without the corpus they are provisional: those for a large text."""
        kind = None if corpus is None else self._kind_of(corpus, given)
        parent = self._parent
        options = continued_options(parent, given) if parent else self._new_options(given, kind)
        if corpus is None:
            return options
        walks = (
            walk_shape(corpus.tokens, are_walks=corpus.kind == "walks") if follows_walks(options) else None
        )
        counts = corpus.lexicon.counts[FIRST_ID:]
        return for_corpus(options, given, counts, continues=parent is not None, kind=kind, walks=walks)

    def _kind_of(self, corpus: Corpus, given: dict[str, Any]) -> str | None:
        """Return "items" if the source or the tokens' order shows that, and the preset depends on it."""
        preset = self._parent.options.preset if self._parent is not None else given.get("preset")
        if preset not in (None, "documents"):
            return None
        return "items" if corpus.holds_items or is_ordered_like_items(corpus.tokens) else None

    def _new_options(self, given: dict[str, Any], kind: str | None) -> Options:
        given = with_preset(given, kind, has_initial_vectors=self._vectors is not None)
        options = resolve(given, freezes=bool(self._frozen), kind=kind)
        if self._vectors is None:
            return options
        size = self._vectors.vectors.shape[1]
        if given.get("vector_size", size) != size:
            raise ValueError(
                f"vector_size is {given['vector_size']}, but the initial vectors have size {size}"
            )
        return dataclasses.replace(options, vector_size=size)

    def reading(self, given: dict[str, Any]) -> Reading:
        """Return the options of reading. A continued model's text must be split as it was before."""
        return self._parent.tokenization.reading(given) if self._parent else Reading(**given)

    def fingerprint(self) -> dict[str, object]:
        """Return what a resumed run must have in common with the first."""
        return {
            "continue_from": self._parent and storage.checksum(self._parent.vocabulary.counts),
            "initial_vectors": self._vectors and storage.checksum(self._vectors.vectors),
            "frozen": zlib.crc32("\n".join(self._frozen).encode()),
        }

    def frozen_ids(self, vocabulary: Vocabulary) -> np.ndarray:
        """Return the ids of the frozen words. A checkpoint of an earlier release may lack some."""
        if not self._frozen:
            return np.zeros(0, np.uint32)
        ids = vocabulary.ids(self._frozen)
        return ids[ids < len(vocabulary)]

    def model(self, corpus: Corpus, options: Options) -> tuple[Model, Indexed]:
        """Return the model before training, and the corpus as its words. A small update lowers its own rate."""
        if self._parent is not None:
            model = continued_model(self._parent, corpus.lexicon, options, self._given, self._frozen)
            return model, indexed(corpus, model.vocabulary)

        vocabulary, word_of = select(corpus.lexicon, options.min_count, options.max_final_vocab)
        check_vocabulary(corpus.lexicon, len(vocabulary), options.min_count)
        if self._frozen:
            vocabulary = _with_words(vocabulary, self._frozen, corpus.lexicon)
            word_of = words_in(vocabulary, corpus.lexicon)
        check_memory(len(vocabulary), options)
        network = Network.untrained(options, vocabulary.counts)
        if self._vectors is not None:
            _copy_vectors(self._vectors, vocabulary, network.w_in)
        return Model(vocabulary, network, corpus.tokenization, []), Indexed(corpus.tokens, word_of)


def _frozen_words(frozen: object, known: list[str] | None) -> list[str]:
    """Return the words that the option `frozen` names. `known` are those that have a vector to start from."""
    if frozen is None or frozen is False:
        return []
    if known is None:
        raise ValueError("frozen words need vectors to keep; pass initial_vectors or continue_from as well")
    if frozen is True:
        return known
    if isinstance(frozen, str | os.PathLike):
        lines = (line.strip(" \t") for line in file_lines(os.fspath(frozen), Reading()))
        frozen = [line for line in lines if line]
    if not isinstance(frozen, Iterable):
        raise ValueError(
            f"frozen must be a list of words, the path of a file of them, or True, not {frozen!r}"
        )
    words = sorted(set(map(str, frozen)))
    missing = sorted(set(words).difference(known))
    if missing:
        raise ValueError(
            f"cannot freeze {len(missing):,} word(s) with no vector to start from, such as {missing[0]!r}"
        )
    return words


def _with_words(vocabulary: Vocabulary, words: list[str], lexicon: Lexicon) -> Vocabulary:
    """Return the vocabulary with these words in it too, however rare. One that the corpus lacks counts 0."""
    missing = [word for word in words if word not in vocabulary]
    counts = np.zeros(len(missing) + 1, np.int64)
    np.add.at(counts, words_in(Vocabulary(missing, counts[:-1]), lexicon), lexicon.counts)
    order = np.argsort(-counts[:-1], kind="stable")
    return Vocabulary(
        words=vocabulary.words + [missing[k] for k in order.tolist()],
        counts=np.concatenate([vocabulary.counts, counts[order]]),
    )


def _copy_vectors(vectors: Vectors, vocabulary: Vocabulary, w_in: np.ndarray) -> None:
    """Let each word that has one of these vectors start from it."""
    ids = vocabulary.ids(vectors.index_to_key)
    is_shared = ids < len(vocabulary)
    if not vocabulary.counts[ids[is_shared]].any():
        raise ValueError("the initial vectors have no word in common with the corpus; check the tokenizer")
    w_in[ids[is_shared]] = vectors.vectors[is_shared]
