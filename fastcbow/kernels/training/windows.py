"""From the words that subsampling kept to the examples' windows."""

import numpy as np
from numba import float32 as f32
from numba import types
from numba import uint64 as u64

from fastcbow.kernels.compiling import inline
from fastcbow.kernels.emitting.emitter import Emitter, Variable, emitted
from fastcbow.kernels.emitting.values import Pointer, Value, where
from fastcbow.kernels.randomness import below, random_bits
from fastcbow.kernels.simd.scalars import larger, smaller

from .chunk import Examples
from .subsampling import ExampleSource, Kept

REPEAT_DISTANCE = 12
_PLACES_AT_ONCE = 8


@inline
def draw_radius(text: ExampleSource, bits: np.uint64) -> int:
    """Return how far a window reaches, on its longer side."""
    longest = larger(text.left, text.right)
    return 1 + below(bits, longest) if text.shrinks_windows else longest


@inline
def form_windows(text: ExampleSource, examples: Examples, kept: Kept, seed: np.uint64, radius: int) -> int:
    """Make an example of each of the chunk's own words that has a context, and return their number.

    With a radius of 0, each example draws its own.
    """
    count = 0
    line_start = kept.begin
    for line in range(kept.lines):
        line_stop = examples.line_stops[line]
        # A window with one side leaves the line's first or last word without a context.
        first = larger(line_start + (text.right == 0), kept.first)
        last = smaller(line_stop - (text.left == 0), kept.last)
        if line_stop - line_start > 1:
            line_end = count + last - first
            for centre in range(first, last):
                reach = radius if radius else draw_radius(text, random_bits(seed - u64(count + 1)))
                start = larger(line_start, centre - smaller(reach, text.left))
                stop = smaller(line_stop, centre + smaller(reach, text.right) + 1)
                examples.starts[count] = start
                examples.centres[count] = centre
                examples.stops[count] = stop
                examples.line_ends[count] = line_end
                divisor = f32(larger(stop - start - 1, text.min_divisor))
                examples.divisors[count] = divisor
                examples.shares[count] = f32(1) / divisor
                count += 1
        line_start = line_stop
    return count


@emitted(types.float32)
def repeat_rate(emit: Emitter, words: Pointer, begin: Value, end: Value) -> Value:
    """Return how often two places at most REPEAT_DISTANCE apart hold the same word. It stands for:

        for place in range(begin, end):
            for distance in range(1, REPEAT_DISTANCE + 1):
                same += place + distance < end and words[place] == words[place + distance]
        return same / (REPEAT_DISTANCE * (end - begin))

    `words` is uint32, and is read a little beyond `end`.
    """
    same = Variable(emit.zeros(_PLACES_AT_ONCE))
    lane_numbers = same.value.like(list(range(_PLACES_AT_ONCE)))
    with emit.loop(begin, end, _PLACES_AT_ONCE) as place:
        own = words.vector(place, _PLACES_AT_ONCE)
        remaining = (end - place).to_float() - lane_numbers
        found = emit.zeros(_PLACES_AT_ONCE)
        for distance in range(1, REPEAT_DISTANCE + 1):
            other = words.vector(place + distance, _PLACES_AT_ONCE)
            found += where(own.equals(other) & (remaining > distance), found.like(1), 0)
        same.value += found
    return same.value.reduce() / ((end - begin) * REPEAT_DISTANCE).to_float()
