"""A network in a model's or a checkpoint's file. docs/formats.md names the tensors."""

import numpy as np

from fastcbow.options import Options, as_stored
from fastcbow.system.storage import Stored

from . import tree as trees
from .export import exported, is_input
from .network import EXPORT_VERSION, NO_TREE, EarlierVectors, Network

_EARLIER = [f"earlier_{name}" for name in EarlierVectors._fields]


def tensors_of(network: Network) -> dict[str, np.ndarray]:
    """Return all that a file needs to hold of the network, but for its options."""
    tensors = {
        "counts": network.counts,
        "input_weights": network.w_in,
        "output_weights": network.w_out,
        "export_version": np.array([network.export_version], np.int64),
    }
    if len(network.tree):
        tensors["tree"] = network.tree
    if len(network.w_positions):
        tensors["position_weights"] = network.w_positions
    if network.earlier is not None:
        tensors.update(zip(_EARLIER, network.earlier, strict=True))
    if network.rate_factors is not None:
        tensors["rate_share"] = np.array([network.rate_share], np.float64)
        tensors["rate_factors"] = network.rate_factors
    return tensors


def stored_options(stored: Stored) -> Options:
    return Options(**as_stored(stored.header["options"], Options, stored.path))


def stored_network(stored: Stored) -> Network:
    """Read the network of any release's file. Raise a ValueError if it is damaged, or too new."""
    options = stored_options(stored)
    w_in = stored.tensor("input_weights")
    network = Network(
        options=options,
        counts=stored.tensor("counts"),
        tree=stored.tensor("tree") if options.has_tree else NO_TREE,
        w_in=w_in,
        w_out=stored.tensor("output_weights"),
        w_positions=stored.tensor("position_weights") if options.position_weights else w_in[:0].copy(),
        earlier=EarlierVectors(*map(stored.tensor, _EARLIER)) if _EARLIER[0] in stored else None,
        export_version=_export_version(stored),
    )
    if "rate_factors" in stored:
        network.rate_share = float(stored.tensor("rate_share")[0])
        network.rate_factors = stored.tensor("rate_factors")
    if not _fits_together(network, words=len(stored.tensor("word_ends"))):
        raise ValueError(f"{stored.path} is damaged: its parts do not fit each other")
    return network


def stored_vectors(stored: Stored) -> np.ndarray:
    """Return the exported vectors, and read as little of the file as can be."""
    if "vectors" in stored:
        return stored.tensor("vectors")
    if is_input(stored_options(stored)):
        return stored.tensor("input_weights")
    return exported(stored_network(stored), stored.words())


def _export_version(stored: Stored) -> int:
    if "export_version" not in stored:
        # Releases 0.1 and 0.2 both wrote version 2 of the formats, but only 0.2 had this option.
        return 2 if "min_divisor" in stored.header["options"] else 1
    version = int(stored.tensor("export_version")[0])
    if version > EXPORT_VERSION:
        raise ValueError(f"{stored.path} makes its vectors as only a newer release can; upgrade fastcbow")
    return version


def _fits_together(network: Network, words: int) -> bool:
    options = network.options
    size = options.vector_size
    outputs = words - 1 if options.has_tree else words
    places = sum(options.window) if options.position_weights else 0
    shapes_fit = (
        network.counts.shape == (words,)
        and network.w_in.shape == (words, size)
        and network.w_out.shape == (outputs, size)
        and network.w_positions.shape == (places, size)
        and (network.rate_factors is None or network.rate_factors.shape == (words,))
    )
    if not shapes_fit or (options.has_tree and not trees.is_tree(network.tree, words)):
        return False
    earlier = network.earlier
    return earlier is None or (
        earlier.vectors.shape == (len(earlier.ids), size) and earlier.ids.max() < words
    )
