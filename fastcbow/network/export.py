"""From a model's weights to the vectors that it hands out. docs/options.md gives the equations."""

import numpy as np

from fastcbow.options import Options

from .network import Network

_OUTPUT_SHARE = 2  # W' against W, when both have the same spread
_SHORTEST_GRAM, _LONGEST_GRAM = 3, 6
_SPELT_CHARACTERS = 40  # of a longer token, such as a URL, only so many count
_FULL_COHERENCE = 0.05
_HALF_COUNT = 100


def is_input(options: Options) -> bool:
    """Whether the vectors are just W."""
    return options.export == "input" and not options.spelling


def exported(network: Network, words: list[str]) -> np.ndarray:
    """A new matrix, which shares no memory with the network."""
    options, vectors = network.options, network.w_in
    if is_input(options):
        return vectors.copy()
    if options.export == "sum":
        vectors = _standardised(network.w_out, _OUTPUT_SHARE)
        vectors += _standardised(network.w_in, 1)
    return _with_spelling(vectors, words, network.counts, options.spelling) if options.spelling else vectors


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def _centred(matrix: np.ndarray) -> np.ndarray:
    return matrix - matrix.mean(axis=0, dtype=np.float64).astype(np.float32)


def _standardised(matrix: np.ndarray, length: float) -> np.ndarray:
    """Centred, and scaled so that the rows' root-mean-square length is this."""
    centred = _centred(matrix)
    centred *= np.float32(length / (np.sqrt(_squares(centred).mean(dtype=np.float64)) or 1))
    return centred


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.sqrt(_squares(rows)), 1e-20)[:, None]


def _shared_grams(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """For each character n-gram of "<word>" that several words have, those words: all in a row, and the starts."""
    marked = [f"<{word[:_SPELT_CHARACTERS]}>" for word in words]
    codes = np.frombuffer("".join(marked).encode("utf-32-le"), "<u4").astype(np.uint64)
    owners = np.repeat(np.arange(len(words), dtype=np.uint64), list(map(len, marked)))
    # A hash of the n-gram fills the bits above the word's id, so that one plain sort groups them.
    id_bits, hashes, keys = np.uint64(len(words).bit_length()), codes, []
    for length in range(1, _LONGEST_GRAM + 1):
        hashes = (hashes[: len(codes) - length + 1] + codes[length - 1 :]) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
        if length >= _SHORTEST_GRAM:
            owner = owners[length - 1 :]
            keys.append((hashes << id_bits | owner)[owners[: len(owner)] == owner])
    pairs = np.sort(np.concatenate(keys))
    pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)]]
    grams = pairs >> id_bits
    sizes = np.diff(np.flatnonzero(np.r_[True, grams[1:] != grams[:-1], True]))
    members = (pairs - (grams << id_bits))[np.repeat(sizes > 1, sizes)[: len(pairs)]]
    return members.astype(np.int32), np.append(0, np.cumsum(sizes[sizes > 1]))


def _with_spelling(vectors: np.ndarray, words: list[str], counts: np.ndarray, strength: float) -> np.ndarray:
    """Add to each word the words that share parts of its spelling, as far as those parts carry meaning."""
    from scipy.sparse import csr_array

    unit = _unit(_centred(_unit(vectors)))
    members, starts = _shared_grams(words)
    if not len(members):
        return unit
    grams = csr_array((np.ones(len(members), np.float32), members, starts), (len(starts) - 1, len(unit)))
    sizes, sums = np.diff(starts).astype(np.float32), grams @ unit
    coherence = (_squares(sums) - sizes) / (sizes * (sizes - 1))  # the mean cosine of an n-gram's words
    trust = np.maximum(coherence, 0) ** 2
    weights = trust / (sizes + 2)
    sums *= weights[:, None]
    kin = grams.T @ sums
    kin -= (grams.T @ weights)[:, None] * unit  # a word is not its own kin
    # Where spelling says nothing, as with the ids of a graph's nodes, the mean coherence is near 0.
    strength *= np.clip(coherence.mean() / _FULL_COHERENCE, 0, 1)
    rarity = np.sqrt(_HALF_COUNT / (_HALF_COUNT + counts))
    kin *= (strength * rarity / np.maximum(grams.T @ trust, 1e-6)).astype(np.float32)[:, None]
    unit += kin
    return unit
