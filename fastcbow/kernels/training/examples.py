"""From a chunk of the encoded corpus to training examples: dropping words, then forming windows."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.simd.memory import prefetch_element
from fastcbow.kernels.text.splitting import LINE_END

from .randomness import below, random_bits

LOOK_AHEAD = 6  # words between asking for a row of W and using it


class Text(NamedTuple):
    """An encoded corpus, and how examples are drawn from it."""

    tokens: np.ndarray  # uint32: LINE_END or a token id
    word_of: np.ndarray  # uint32: each token id's word, or V for a token outside the vocabulary
    words: int  # V
    keep: np.ndarray  # uint32, for `entry`: a word stays if 31 random bits are below this
    left: int
    right: int
    shrink: bool


class Examples(NamedTuple):
    """One worker's buffers for the examples of a chunk."""

    words: np.ndarray  # uint32: the words that were kept, with those that windows reach outside the chunk
    bits: np.ndarray  # uint64: each word's random bits
    line_stops: np.ndarray  # int64: where in `words` each line ends
    windows: np.ndarray  # int64, a row for each example: start, target's place and stop, in `words`


@inline
def entry(table: np.ndarray, word: int) -> Any:
    """A table by word may end early, to stay in cache. Its last entry then stands for all rarer words."""
    return table[min(u64(word), u64(len(table) - 1))]


@inline
def _take(text: Text, examples: Examples, key: np.uint64, position: int, place: int) -> tuple[int, bool]:
    """Write a token's word to `place`. Returns the word, and whether it is to stay there."""
    word, bits = text.word_of[text.tokens[u64(position)]], random_bits(u64(key) + u64(position))
    examples.words[u64(place)], examples.bits[u64(place)] = word, bits
    return word, (bits >> u64(33) < u64(entry(text.keep, word))) & (word < text.words)


@inline
def draw_examples(
    text: Text, examples: Examples, key: np.uint64, start: int, stop: int
) -> tuple[int, int, int]:
    """Fill `examples` for the targets in tokens[start:stop].

    Returns the number of examples, the end of the filled part of `words`, and the number of
    vocabulary words in the chunk. Whether a word stays depends only on the key and its position, so
    windows reach into the neighbouring chunks and see there what those chunks see.
    """
    for position in range(start, stop):  # a loop this short has many requests under way at once
        prefetch_element(text.word_of, text.tokens[u64(position)])
    first = text.left + 1
    filled, lines, known = first, 0, 0
    for position in range(start, stop):
        if text.tokens[u64(position)] == LINE_END:
            examples.line_stops[u64(lines)] = filled
            lines += 1
        else:
            word, stays = _take(text, examples, key, position, filled)
            known += word < text.words
            filled += stays
    last = filled
    if last == first:  # also keeps long runs of dropped words from being walked again by each chunk
        return 0, 0, known

    line_start, position = first, start - 1
    while position >= 0 and first - line_start < text.left and text.tokens[u64(position)] != LINE_END:
        line_start -= _take(text, examples, key, position, line_start - 1)[1]
        position -= 1
    position = stop
    while (
        position < len(text.tokens) and filled - last < text.right and text.tokens[u64(position)] != LINE_END
    ):
        filled += _take(text, examples, key, position, filled)[1]
        position += 1
    examples.line_stops[u64(lines)] = filled

    count, longest = 0, max(text.left, text.right)
    for line in range(lines + 1):
        line_stop = examples.line_stops[u64(line)]
        for target in range(max(line_start, first), min(line_stop, last)):
            radius = 1 + below(examples.bits[u64(target)], longest) if text.shrink else longest
            window_start = max(line_start, target - min(radius, text.left))
            window_stop = min(line_stop, target + min(radius, text.right) + 1)
            examples.windows[u64(count), 0] = window_start
            examples.windows[u64(count), 1] = target
            examples.windows[u64(count), 2] = window_stop
            count += window_stop - window_start > 1
        line_start = line_stop
    return count, filled, known
