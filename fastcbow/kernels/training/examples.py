"""From a chunk of the encoded corpus to training examples: subsampling, then forming windows."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.randomness import below, random_bits
from fastcbow.kernels.simd.scalars import larger, prefetch_element, smaller
from fastcbow.kernels.text.splitting import LINE_END

REPEAT_DISTANCE = 12


class ExampleSource(NamedTuple):
    """An encoded corpus, and how examples are drawn from it."""

    tokens: np.ndarray  # uint32 (tokens,): LINE_END or a token id
    word_of: np.ndarray  # uint32 (token ids,): each one's word, or V for a token outside the vocabulary
    words: int  # V
    keep: np.ndarray  # uint32, for `entry`: a word stays if 31 random bits are below this
    left: int
    right: int
    shrink: bool
    min_divisor: int


class Examples(NamedTuple):
    """A chunk's examples. Each array has a row for each worker, to which `own_buffers` gives pointers."""

    # For each place: the words that subsampling kept, with those that windows reach outside the chunk.
    words: np.ndarray  # uint32
    rows: np.ndarray  # uint32: where in W the word is, for this worker
    rates: np.ndarray  # float32: its entry of `Weights.rates`
    # For each line:
    line_stops: np.ndarray  # int32: the place after its last
    # For each example:
    starts: np.ndarray  # int32: its window's first place
    centres: np.ndarray  # int32: its target's place
    stops: np.ndarray  # int32: the place after its window
    line_ends: np.ndarray  # int32: the example after the last of its line
    shares: np.ndarray  # float32: 1 / C, where C is at least `min_divisor`
    # For each slot of each batch, in the order of training:
    targets: np.ndarray  # int32: a word, or NO_TARGET


@inline
def entry(table: np.ndarray, word: int) -> Any:
    """A table by word may end early, to stay in cache. Its last entry then stands for all rarer words."""
    return table[u64(smaller(word, len(table) - 1))]


@inline
def _take(
    text: ExampleSource, words: np.ndarray, key: np.uint64, position: int, place: int
) -> tuple[bool, bool]:
    """Write a token's word to `place`. Returns whether it is in the vocabulary, and whether it is to stay."""
    word, bits = text.word_of[text.tokens[u64(position)]], random_bits(u64(key) + u64(position))
    words[place], known = word, word < text.words
    return known, known & (bits >> u64(33) < u64(entry(text.keep, word)))


@inline
def subsample(
    text: ExampleSource, examples: Examples, key: np.uint64, start: int, stop: int
) -> tuple[int, int, int, int, int]:
    """Fill `words` and `line_stops` for tokens[start:stop], whose first kept word gets the place left + 1.

    Returns the first filled place, the end of the chunk's own, the end of all, the number of lines, and the
    chunk's vocabulary words. Whether a word stays depends only on the key and its position, so windows
    reach into the neighbouring chunks and see there what those chunks see.
    """
    tokens, words, first = text.tokens, examples.words, text.left + 1
    for position in range(start, stop):  # a loop this short has many requests under way at once
        prefetch_element(text.word_of, tokens[u64(position)])
    end, lines, count = first, 0, 0
    for position in range(start, stop):
        if tokens[u64(position)] == LINE_END:
            examples.line_stops[lines] = end
            lines += 1
        else:
            known, stays = _take(text, words, key, position, end)
            count, end = count + known, end + stays
    begin, last = first, end
    if last > first:  # keeps long runs of dropped words from being walked again by each chunk
        position = start - 1
        while position >= 0 and first - begin < text.left and tokens[u64(position)] != LINE_END:
            begin -= _take(text, words, key, position, begin - 1)[1]
            position -= 1
        position = stop
        while position < len(tokens) and end - last < text.right and tokens[u64(position)] != LINE_END:
            end += _take(text, words, key, position, end)[1]
            position += 1
    examples.line_stops[lines] = end
    return begin, last, end, lines + 1, count


@inline
def draw_reach(text: ExampleSource, bits: Any) -> tuple[int, int]:
    """How far a window goes to the left and to the right."""
    longest = larger(text.left, text.right)
    radius = 1 + below(bits, longest) if text.shrink else longest
    return smaller(radius, text.left), smaller(radius, text.right)


@inline
def form_windows(
    text: ExampleSource,
    examples: Examples,
    begin: int,
    last: int,
    lines: int,
    seed: np.uint64,
    one_radius: bool,
) -> int:
    """Make an example of each of the chunk's own words that has a context. Returns their number."""
    count, line_start = 0, begin
    left, right = draw_reach(text, seed)
    for line in range(lines):
        line_stop = examples.line_stops[line]
        first = larger(line_start + (text.right == 0), text.left + 1)
        size = smaller(line_stop - (text.left == 0), last) - first if line_stop - line_start > 1 else 0
        for k in range(size):
            if not one_radius:
                left, right = draw_reach(text, random_bits(seed - u64(count + k + 1)))
            start, stop = larger(line_start, first + k - left), smaller(line_stop, first + k + right + 1)
            examples.starts[count + k], examples.stops[count + k] = start, stop
            examples.centres[count + k], examples.line_ends[count + k] = first + k, count + size
            divisor = np.int32(larger(stop - start - 1, text.min_divisor))
            examples.shares[count + k] = np.float32(1) / np.float32(divisor)
        count, line_start = count + larger(size, 0), line_stop
    return count


@inline
def repeat_rate(words: np.ndarray, begin: int, end: int) -> float:
    """How often two places at most REPEAT_DISTANCE apart hold the same word."""
    same = np.int32(0)
    for distance in range(1, REPEAT_DISTANCE + 1):
        for place in range(begin + distance, end):
            same = np.int32(same + (words[place] == words[place - distance]))
    return same / (REPEAT_DISTANCE * larger(end - begin, 1))
