"""Prepares a trained model to be trained further on a new corpus."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from fastcbow.corpus import Vocabulary
from fastcbow.corpus.lexicon import Lexicon
from fastcbow.corpus.vocabulary import words_in
from fastcbow.engine import check_memory
from fastcbow.model import Model
from fastcbow.network import Network
from fastcbow.network import tree as trees
from fastcbow.network.export import is_input
from fastcbow.network.network import EarlierVectors
from fastcbow.network.rows import mean_row
from fastcbow.options import Options, resolve, updates

_FIXED_BY_A_MODEL = ("preset", "architecture", "loss", "vector_size", "position_weights", "score_offset")
_ALIGNED_WORDS = 10_000  # the most frequent ones keep a continued model's vectors in their space


def continued_options(parent: Model, given: Mapping[str, Any]) -> Options:
    """Return the parent's options at their full learning rate, with the given ones in their place."""
    inherited = updates.with_scaled_rates(parent.options, 1 / parent.network.rate_share)
    for name in _FIXED_BY_A_MODEL:
        value = getattr(inherited, name)
        if given.get(name, value) != value:
            raise ValueError(f"{name} cannot change when training continues, and this model's is {value!r}")
    # A model that reached its max_final_vocab would otherwise take no new word.
    options = resolve(given, dataclasses.replace(inherited, max_final_vocab=None))
    if options.document_epochs:
        raise ValueError(
            "the vectors of documents cannot be trained further, since they depend on the whole collection; "
            "train anew on the old and new documents together, or pass document_epochs=0 to continue only "
            "the word vectors"
        )
    return options


def continued_model(
    parent: Model, lexicon: Lexicon, options: Options, given: Mapping[str, Any], frozen: list[str]
) -> Model:
    """Return a copy of the parent with the new corpus's counts and words added, and its rates set for those.

    `options` are as for training on the new corpus in full. No old word is dropped.
    """
    old_size = len(parent.vocabulary)
    added_words, new_counts = _new_words_and_counts(parent.vocabulary, lexicon, options)
    words = parent.vocabulary.words + added_words
    counts = new_counts.copy()
    counts[:old_size] += parent.vocabulary.counts
    check_memory(len(words), options)

    order = np.argsort(-counts, kind="stable")
    vocabulary = Vocabulary([words[k] for k in order.tolist()], counts[order])
    ids = np.argsort(order)  # of `words`, in the new vocabulary
    tree = None
    if options.has_tree:
        tree = trees.grafted(parent.network.tree, ids[:old_size], ids[old_size:], counts[old_size:])

    share = updates.rate_share(new_counts, counts)
    network = Network.untrained(updates.for_update(options, given, share), vocabulary.counts, tree)
    _copy_weights(parent.network, network, ids[:old_size])
    if share < 1 and updates.lowers_the_rate(given):
        network.rate_share = share
        network.rate_factors = updates.rate_factors(new_counts[order], vocabulary.counts, share)
    if not is_input(options):
        network.earlier = _earlier_vectors(parent, vocabulary, frozen)
    return Model(vocabulary, network, parent.tokenization, list(parent.history))


def _new_words_and_counts(
    old: Vocabulary, lexicon: Lexicon, options: Options
) -> tuple[list[str], np.ndarray]:
    """Return the words that join, and how often the new corpus has each old word and then each of those."""
    word_of = words_in(old, lexicon)
    counts = np.zeros(len(old) + 1, np.int64)
    np.add.at(counts, word_of, lexicon.counts)
    candidates = lexicon.most_frequent(options.min_count)
    added = candidates[word_of[candidates] == len(old)]
    if options.max_final_vocab is not None:
        added = added[: max(0, options.max_final_vocab - len(old))]
    return lexicon.spell(added), np.concatenate([counts[:-1], lexicon.counts[added]])


def _copy_weights(old: Network, new: Network, old_ids: np.ndarray) -> None:
    """Put what the old network has learned into the new one, in which its words have these ids.

    A new word starts as an average one, so that its few examples need only teach how it differs from that.
    """
    new.w_in += mean_row(old.w_in)
    new.w_in[old_ids] = old.w_in
    if new.options.has_tree:
        first = 1 if len(new.tree) > len(old.tree) else 0  # new words bring a new root
        new.w_out[first : first + len(old.w_out)] = old.w_out
    else:
        new.w_out += mean_row(old.w_out)
        new.w_out[old_ids] = old.w_out
    if new.options.position_weights:  # the places that both windows have keep their weights
        left, right = np.minimum(new.options.window, old.options.window)
        old_centre = old.options.window[0]
        new_centre = new.options.window[0]
        kept = old.w_positions[old_centre - left : old_centre + right]
        new.w_positions[new_centre - left : new_centre + right] = kept


def _earlier_vectors(parent: Model, vocabulary: Vocabulary, frozen: list[str]) -> EarlierVectors:
    frozen_rows = parent.vocabulary.ids(frozen)
    frequent_rows = np.arange(min(len(parent.vocabulary), _ALIGNED_WORDS))
    rows = np.union1d(frequent_rows, frozen_rows)
    ids = vocabulary.ids(parent.vocabulary.words[row] for row in rows.tolist()).astype(np.int64)
    return EarlierVectors(
        ids=ids,
        vectors=parent.exported_matrix()[rows],
        frozen_ids=ids[np.isin(rows, frozen_rows)],
    )
