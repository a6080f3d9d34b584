"""The passages that the table trains on: whole documents, or even parts of long ones, each text only once."""

import dataclasses
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fastcbow.corpus.encoding.token_file import suggesting_scratch, write_all
from fastcbow.kernels.documents.bags import Text
from fastcbow.system.files import PathLike

from .bags import Bags, bags_of

LONGEST_PASSAGE = 400  # tokens. The halves of a whole book would find each other without learning anything

_BLOCK_TOKENS = 1 << 19
_BLOCK_DOCUMENTS = 1 << 16
_MOST_REMEMBERED = 1 << 22  # passages, among which repeats are recognised
_BURST_PRIOR = 2  # so many passages are added in which each word behaves by chance
_RARITY_POWER = 1.3


@dataclasses.dataclass
class Passages:
    """A corpus's distinct passages of two words or more, and how the words are spread over them."""

    text: Text
    spans: np.ndarray  # (passages, 2): where each starts and ends in the tokens, mapped from a temporary file
    occurrences: np.ndarray  # (V,): how often each word occurs in them
    frequencies: np.ndarray  # (V,): how many of them have each word

    def __len__(self) -> int:
        return len(self.spans)

    def rarity(self, frequencies: np.ndarray) -> np.ndarray:
        """Return the inverse document frequency of features that so many passages have."""
        return 1 + np.log((1 + len(self)) / (1 + np.minimum(frequencies, len(self))))

    def word_weights(self) -> np.ndarray:
        """Return how much each word says about a text: its rarity times its burstiness.

        A word that names a subject comes in bursts, and so is in fewer passages than chance would put it in
        (Church and Gale 1995).
        """
        passages = max(len(self), 1)
        by_chance = -passages * np.expm1(-self.occurrences / passages)
        burstiness = (by_chance + _BURST_PRIOR) / (self.frequencies + _BURST_PRIOR)
        return (self.rarity(self.frequencies) ** _RARITY_POWER * burstiness).astype(np.float32)


def find_passages(
    text: Text, document_ends: np.ndarray, vocabulary_size: int, scratch: PathLike | None
) -> Passages:
    """Go through the corpus once. `scratch` is the folder for the list of passages, or None for the system's."""
    folder = Path(scratch or tempfile.gettempdir()).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    occurrences = np.zeros(vocabulary_size)
    frequencies = np.zeros(vocabulary_size)
    repeats = _RepeatFilter(vocabulary_size, len(document_ends) + len(text.tokens) // LONGEST_PASSAGE)
    with suggesting_scratch(folder), tempfile.TemporaryFile(buffering=0, dir=folder) as file:
        for spans in _blocks_of_spans(document_ends):
            bags = bags_of(text, spans, vocabulary_size)
            sizes = np.diff(bags.edges)
            is_kept = repeats.are_new(bags) & (sizes >= 2)
            is_counted = np.repeat(is_kept, sizes)
            words = bags.words[is_counted]
            occurrences += np.bincount(words, bags.counts[is_counted], vocabulary_size)
            frequencies += np.bincount(words, minlength=vocabulary_size)
            write_all(file, spans[is_kept].ravel(), folder)
        kept = np.memmap(file, np.int64, "r") if file.tell() else np.zeros(0, np.int64)
    return Passages(text=text, spans=kept.reshape(-1, 2), occurrences=occurrences, frequencies=frequencies)


def _blocks_of_spans(document_ends: np.ndarray) -> Iterator[np.ndarray]:
    """Give the (start, end) of every passage, in blocks with a bounded number of tokens."""
    for first in range(0, len(document_ends), _BLOCK_DOCUMENTS):
        ends = np.array(document_ends[first : first + _BLOCK_DOCUMENTS])
        start = document_ends[first - 1] if first else 0
        spans = _cut(np.append(start, ends))
        blocks = spans[:, 0] // _BLOCK_TOKENS
        yield from np.split(spans, 1 + np.flatnonzero(np.diff(blocks)))


def _cut(edges: np.ndarray) -> np.ndarray:
    """Cut each document between these edges into as few even passages as are short enough."""
    lengths = np.diff(edges)
    parts = -(-lengths // LONGEST_PASSAGE)
    documents = np.repeat(np.arange(len(lengths)), parts)
    places = np.arange(len(documents)) - np.repeat(np.cumsum(parts) - parts, parts)
    bounds = np.stack([places, places + 1], axis=1)
    return edges[documents, None] + bounds * lengths[documents, None] // parts[documents, None]


class _RepeatFilter:
    """Recognises bags with the same words as an earlier one, in bounded memory.

    A newer bag may take the slot of an older one. That lets a rare repeat through, but no frequent one.
    """

    def __init__(self, vocabulary_size: int, passages: int) -> None:
        self._word_hashes = np.random.default_rng(0).integers(1, 2**64, vocabulary_size, np.uint64)
        self._seen = np.zeros(min(64 * passages + 1, _MOST_REMEMBERED), np.uint64)

    def are_new(self, bags: Bags) -> np.ndarray:
        running_sums = np.zeros(len(bags.words) + 1, np.uint64)
        np.cumsum(self._word_hashes[bags.words], out=running_sums[1:])
        hashes, firsts = np.unique(np.diff(running_sums[bags.edges]), return_index=True)
        slots = hashes % np.uint64(len(self._seen))
        is_new = np.zeros(len(bags.edges) - 1, bool)
        is_new[firsts] = self._seen[slots] != hashes
        self._seen[slots] = hashes
        return is_new
