"""Measures of a sample of text. `checks.py` draws the conclusions.

Each is computed when it is first asked for, so that plain prose is recognised quickly in a folder of many files.
"""

import collections
import functools
import itertools
import random
import re
import statistics
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, TypeVar

from fastcbow.corpus.items import split_items

T = TypeVar("T")

ENOUGH_PIECES = 50  # to trust a share of them
_PIECES_TO_MEASURE = 100
_PIECES_TO_GLANCE_AT = 20
_PAIRS_TO_MEASURE_ORDER = 40
_LINES_TO_SPLIT = 400
_SENTENCE_END = re.compile(r"""[.!?。！？।؟]["'”’»)\] ]*$""")
_HAS_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
# What a word never has: a digit, a sign of code between its letters, a capital after a small letter, or one letter.
_CODE = re.compile(r"\d|\w[/\\:=+#@&|.;<>]+\w|[^\W_]_[^\W_]|[a-z][A-Z]|^\W*[A-Za-z]\W*$")
# A sign that belongs to a name, as in c#, .net or unit-testing.
_SIGN_IN_NAME = re.compile(r"^(?!https?:|www\.)(?:\.\w|.*\w(?:[+#]|[-./&]\w))")
_LINE_OF_CODE = re.compile(
    r"(?m)^[ \t]*(import|from \S+ import|def|class|#include|package|return|function|const) "
)
_CLOCK = re.compile(r"\d:\d\d")
_TIME_STAMP = re.compile(
    r'(?:[^,;|\t"]|, ){0,60}'
    r"(?:\d:\d\d[^\s,;|]*(?:,\d{3})?,? +(?!(?:UTC|[AP]M|[-+][\d:]+)(?:[,;|\t]|$))\S"
    r"|\d:\d\d\S{0,12}[\t|].*[^\W\d] \S+ \S"
    r"|\b(?:INFO|DEBUG|WARN|ERROR)\b[ :\]])"
)
TIME_CODE_LINE = re.compile(r"[\W\d]*?\d:\d\d[\W\d]*?(?:-->[ \d:.,]+(?:\S+:\S+ *)*)?")
# Before the words of a line: a start and an end, or a time or a frame in brackets that is finer than a chat's.
LEADING_TIME_CODE = re.compile(
    r"[\[(]?[\d:]+:\d\d[\d.,]* *-+>? *[\d:]+:\d\d[\d.,]*[\])]?|(?:\[[\d:]+:\d\d\.\d+\]|\{\d+\})+"
)


def share(test: Callable[[T], object], things: Collection[T]) -> float:
    """The share of the things that pass the test, or 0 if there are none."""
    return len(list(filter(test, things))) / max(1, len(things))


def share_of_characters(chosen: Iterable[str], texts: Iterable[str]) -> float:
    """The share of the texts' characters that the chosen ones have."""
    return sum(map(len, chosen)) / max(1, sum(map(len, texts)))


def recurring_share(things: Collection[object]) -> float:
    """The share of the things that occur more than once."""
    seen_once = list(collections.Counter(things).values()).count(1)
    return (len(things) - seen_once) / max(1, len(things))


def moving_share(rows: Iterable[Sequence[str]]) -> float:
    """The share of the cells whose value also stands at another place of some row.

    Items of baskets move about, while the values of a table keep to their column.
    """
    placed = [(cell, place) for row in rows for place, cell in enumerate(row) if cell]
    places = collections.Counter(cell for cell, _ in set(placed))
    return share(lambda pair: places[pair[0]] > 1, placed)


def ends_sentence(text: str) -> bool:
    """Whether the text ends with a full stop or the like."""
    return bool(_SENTENCE_END.search(text[-8:]))


def lower_case_words(text: str) -> int:
    """How many of the first words are in lower case. Sentences have several, and most names have not."""
    return sum(map(str.islower, text.split(" ", 20)))


def is_word(piece: str) -> bool:
    """Whether a piece between spaces is an ordinary word, with any punctuation around it."""
    is_plain = piece.isalpha() and piece[1:].islower()  # quicker than the pattern
    return is_plain or not _CODE.search(piece)


def _with_letters_or_digits(pieces: Iterable[str]) -> list[str]:
    return [piece for piece in pieces if piece.isalnum() or _HAS_LETTER_OR_DIGIT.search(piece)]


def spread(things: Sequence[T], count: int) -> Sequence[T]:
    """At most this many of the things, from all over. Even steps could meet the same column of every line."""
    total = len(things)
    if total <= count:
        return things
    return [things[int(place * total)] for place in _uneven_places(count)]


@functools.cache
def _uneven_places(count: int) -> list[float]:
    """A random place in each of `count` equal parts of the range from 0 to 1. They are the same in every run."""
    generator = random.Random(0)
    return [(part + generator.random()) / count for part in range(count)]


class Separation(NamedTuple):
    """How the lines of a sample fall apart at one separator."""

    lines: float  # the share of the lines that have it between two pieces
    tight: float  # the share of the separators with no space after them
    recurring: float  # the share of the characters that are in pieces which several lines have
    moving: float  # the share of the pieces that stand at several places of a line
    clauses: float  # the share of the pieces that have several words in lower case
    same_width: float  # the share of the lines that have the commonest number of pieces
    words: float  # the mean number of words in a piece
    per_line: float  # the mean number of pieces in a line
    pieces: int


class Sample:
    """The start of a text. Lines that repeat count once, since a chorus or a copied post shows nothing."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.all_lines = [
            line for line in text.replace("\r", "\n").split("\n") if line and not line.isspace()
        ]
        self.lines = list(dict.fromkeys(self.all_lines))

    @functools.cached_property
    def pieces(self) -> list[str]:
        """What stands between white space."""
        return " ".join(self.lines).split()

    @functools.cached_property
    def measured_pieces(self) -> list[str]:
        """Some of the pieces that have a letter or a digit."""
        return _with_letters_or_digits(spread(self.pieces, _PIECES_TO_MEASURE))

    @functools.cached_property
    def words(self) -> float:
        """The share of the pieces that are ordinary words. A glance is enough where nearly all are."""
        at_a_glance = share(is_word, _with_letters_or_digits(spread(self.pieces, _PIECES_TO_GLANCE_AT)))
        if at_a_glance > 0.85:
            return at_a_glance
        return share(is_word, self.measured_pieces) if self.measured_pieces else 1

    @functools.cached_property
    def sentences(self) -> float:
        """The share of the lines that end as a sentence does."""
        return share(ends_sentence, spread(self.lines, 30))

    @functools.cached_property
    def punctuated(self) -> float:
        """The share of the first pieces that end with the punctuation of prose."""
        text = " ".join(self.pieces[:1000]) + " "
        return sum(text.count(f"{sign} ") for sign in ",.;:!?") / text.count(" ")

    @functools.cached_property
    def names_with_signs(self) -> float:
        """The share of the distinct pieces that hold a sign, as c# does."""
        return share(_SIGN_IN_NAME.match, spread(list(dict.fromkeys(self.pieces)), _PIECES_TO_MEASURE))

    @functools.cached_property
    def capitalised(self) -> float:
        """The share of the pieces that have a capital letter."""
        return share(lambda piece: piece != piece.lower(), self.measured_pieces)

    @functools.cached_property
    def has_code(self) -> bool:
        """Whether some line starts as a program's does."""
        return bool(_LINE_OF_CODE.search(self.text))

    @functools.cached_property
    def time_stamped(self) -> float:
        """The share of the first lines that start as those of a log or a chat do. A header would not."""
        lines = self.all_lines[:20]
        return share(_TIME_STAMP.match, lines) if lines and _TIME_STAMP.match(lines[0]) else 0

    @functools.cached_property
    def time_codes(self) -> float:
        """The share of the first lines that hold times and no words."""
        lines = [line for line in self.all_lines[:60] if len(line) < 120 and _CLOCK.search(line)]
        return len(list(filter(TIME_CODE_LINE.fullmatch, lines))) / max(1, len(self.all_lines[:60]))

    @functools.cached_property
    def leading_time_codes(self) -> float:
        """The share of the first lines that start with a time code."""
        return share(LEADING_TIME_CODE.match, self.all_lines[:30])

    @functools.cached_property
    def has_word_order(self) -> bool:
        """Whether neighbours keep their order, as in language. True if too few pairs recur to tell.

        Two occurrences of a pair stand the same way round 81 to 95% of the time in prose, and half of the time in
        baskets and walks. Sorted lists keep their order too, but it is the alphabet's.
        """
        pairs = [pair for line in self.lines for pair in itertools.pairwise(line.split())]
        if len(pairs) >= _PAIRS_TO_MEASURE_ORDER and share(lambda pair: pair[0] < pair[1], pairs) > 0.95:
            return False
        latest: dict[frozenset[str], tuple[str, str]] = {}
        agreements = []
        for pair in pairs:
            if (key := frozenset(pair)) in latest:
                agreements.append(latest[key] == pair)
            latest[key] = pair
        return len(agreements) < _PAIRS_TO_MEASURE_ORDER or statistics.fmean(agreements) > 0.68

    def separation(self, separator: str) -> Separation:
        """Measure what splitting the lines at this separator gives."""
        rows = [split_items(line, separator) for line in self.lines[:_LINES_TO_SPLIT]]
        pieces = list(itertools.chain.from_iterable(rows))
        widths = collections.Counter(map(len, rows))
        lines_with = collections.Counter(piece for row in rows for piece in set(row))
        recurring = [piece for piece in pieces if lines_with[piece] > 1]
        return Separation(
            lines=share(lambda row: len(row) > 1, rows),
            tight=1 - self.text.count(f"{separator} ") / max(1, self.text.count(separator)),
            recurring=share_of_characters(recurring, pieces),
            moving=moving_share(rows),
            clauses=share(lambda piece: lower_case_words(piece) >= 3, pieces),
            same_width=max(widths.values(), default=0) / max(1, len(rows)),
            words=sum(1 + piece.count(" ") for piece in pieces) / max(1, len(pieces)),
            per_line=len(pieces) / max(1, len(rows)),
            pieces=len(pieces),
        )

    @functools.cached_property
    def is_wrapped(self) -> bool:
        """Whether most lines stop in mid-sentence, where the next word would not have fitted."""
        lines = map(str.rstrip, self.text.split("\n" if "\n" in self.text else "\r"))
        pairs = list(filter(all, itertools.pairwise(lines)))
        if len(pairs) < 4:
            return False
        width = sorted(len(line) for line, _ in pairs)[len(pairs) * 9 // 10]
        if not 30 <= width <= 140:
            return False
        is_punctuated = self.text.count(", ") + self.text.count(". ") > len(pairs) / 5
        pairs = pairs[:: 1 + len(pairs) // 60]
        if is_punctuated and len(pairs) >= 8:
            width -= 10  # people wrap less evenly than programs do
        full = [
            line
            for line, following in pairs
            if len(line) + len(following.split()[0]) >= width and not ends_sentence(line)
        ]
        if len(full) <= 0.65 * len(pairs):
            return False
        # Walks and sessions of one length have even lines too.
        lengths = [len(line.split()) for line in full]
        return is_punctuated or (len(pairs) >= 8 and max(map(lengths.count, lengths)) < 0.8 * len(full))
