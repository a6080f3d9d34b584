"""From a stretch of the encoded corpus to the words that subsampling keeps."""

from typing import NamedTuple

import numpy as np
from numba import uint64 as u64

from fastcbow.kernels.randomness import random_bits
from fastcbow.kernels.simd.scalars import prefetch_element
from fastcbow.kernels.structs import Struct
from fastcbow.kernels.text.splitting import LINE_END

from .chunk import Examples
from .word_table import WordTable


class Kept(NamedTuple):
    """The places that `subsample` filled: begin <= first <= last <= end."""

    begin: int  # the places from here to `first` are the context before the chunk
    first: int
    last: int  # those from here to `end` are the context after it
    end: int
    lines: int
    known: int  # the chunk's tokens that are in the vocabulary, kept or not


class ExampleSource(Struct):
    """An encoded corpus, and how examples are drawn from it."""

    tokens: np.ndarray  # uint32 (length,): LINE_END or a token id
    length: int
    word_of: np.ndarray  # uint32 (token ids,): each one's word, or V for a token outside the vocabulary
    words: int  # V
    keep: WordTable  # uint32: a word stays if 31 random bits are below this
    left: int
    right: int
    shrinks_windows: bool
    min_divisor: int

    def subsample(self, examples: Examples, key: np.uint64, start: int, stop: int) -> Kept:
        """Fill `words` and `line_stops` from tokens[start:stop], and from the context on both sides.

        Whether a word stays depends only on the key and its position, so windows that reach into a
        neighbouring chunk see there what that chunk sees.
        """
        tokens = self.tokens
        words = examples.words
        for position in range(start, stop):  # a loop this short has many requests under way at once
            prefetch_element(self.word_of, tokens[position])

        first = self.left + 1
        last = first
        lines = 0
        known = 0
        for position in range(start, stop):
            if tokens[position] == LINE_END:
                examples.line_stops[lines] = last
                lines += 1
            else:
                word = self.word_of[tokens[position]]
                words[last] = word  # the next word takes its place unless it stays, which needs no branch
                last += self.stays(word, key, position)
                known += word < self.words

        begin = first
        end = last
        if last > first:  # keeps long runs of dropped words from being walked again by each chunk
            begin -= self.extend(words, key, start - 1, first - 1, -1, self.left)
            end += self.extend(words, key, stop, last, 1, self.right)
        examples.line_stops[lines] = end
        return Kept(begin=begin, first=first, last=last, end=end, lines=lines + 1, known=known)

    def stays(self, word: int, key: np.uint64, position: int) -> bool:
        """Return whether subsampling keeps this occurrence of a word."""
        bits = random_bits(key + u64(position)) >> u64(33)
        return (word < self.words) & (bits < self.keep.of(word))

    def extend(
        self, words: np.ndarray, key: np.uint64, position: int, place: int, step: int, most: int
    ) -> int:
        """Walk from a position to the line's start or end, put kept words from `place` on, and return how many."""
        count = 0
        while count < most and 0 <= position < self.length and self.tokens[position] != LINE_END:
            word = self.word_of[self.tokens[position]]
            words[place + step * count] = word
            count += self.stays(word, key, position)
            position += step
        return count
