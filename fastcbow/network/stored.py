"""A network in a model's or a checkpoint's file. docs/formats.md names the tensors."""

import numpy as np

from fastcbow.options import Options, as_stored
from fastcbow.system.storage import Stored

from . import tree as trees
from .export import exported, is_input
from .network import NO_TREE, EarlierVectors, Network

_EARLIER = [f"earlier_{name}" for name in EarlierVectors._fields]


def tensors_of(network: Network) -> dict[str, np.ndarray]:
    tensors = {"counts": network.counts, "input_weights": network.w_in, "output_weights": network.w_out}
    if network.earlier is not None:
        tensors.update(zip(_EARLIER, network.earlier, strict=True))
    optional = {"tree": network.tree, "position_weights": network.w_positions}
    return tensors | {name: tensor for name, tensor in optional.items() if len(tensor)}


def stored_options(stored: Stored) -> Options:
    return Options(**as_stored(stored.header["options"], Options, stored.path))


def stored_network(stored: Stored) -> Network:
    options, words = stored_options(stored), len(stored.tensor("word_ends"))
    counts, w_in, w_out = map(stored.tensor, ("counts", "input_weights", "output_weights"))
    has_tree, size = options.has_tree, options.vector_size
    tree = stored.tensor("tree") if has_tree else NO_TREE
    positions = stored.tensor("position_weights") if options.position_weights else w_in[:0].copy()
    earlier = EarlierVectors(*map(stored.tensor, _EARLIER)) if _EARLIER[0] in stored else None
    if (
        (w_in.shape, w_out.shape) != ((words, size), (words - has_tree, size))
        or positions.shape != (sum(options.window) * options.position_weights, size)
        or counts.shape != (words,)
        or (has_tree and not trees.is_tree(tree, words))
        or (earlier and (earlier.vectors.shape != (len(earlier.ids), size) or earlier.ids.max() >= words))
    ):
        raise ValueError(f"{stored.path} is damaged: its parts do not fit each other")
    return Network(options, counts, tree, w_in, w_out, positions, earlier)


def stored_vectors(stored: Stored) -> np.ndarray:
    """The exported vectors, read with as little of the file as can be."""
    if "vectors" in stored:
        return stored.tensor("vectors")
    if is_input(stored_options(stored)):
        return stored.tensor("input_weights")
    return exported(stored_network(stored), stored.words())
