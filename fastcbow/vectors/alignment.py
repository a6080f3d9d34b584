"""Rotating one space of vectors onto another, and finding the words that moved between the two."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .geometry import highest, unit
from .words import as_list, as_word, row_of

_WORDS_PER_DIMENSION = 5  # with fewer, the rotation bends to fit each word, and hides much of its change
_LEADING_AXES = 10
_FREQUENCY_GROUP = 100  # a word's movement is compared with that of so many words of like frequency
_RARITY_EXPONENT = 1.5
_MIN_MEDIAN_COSINE = 0.5


class Change(NamedTuple):
    word: str
    score: float  # how much further it moved than words of like frequency, lowered for a rare word
    cosine: float  # of its two vectors, after the alignment


def word_pairs(given: Any) -> list[tuple[str, str]]:
    """Return the pairs in a mapping or a list. A word alone is paired with itself."""
    if isinstance(given, Mapping):
        given = [(word, other) for word, others in given.items() for other in as_list(others)]
    entries = list(map(as_list, as_list(given)))
    for entry in entries:
        if len(entry) not in (1, 2):
            raise ValueError(f"a pair is a word of this side and one of the other, not {entry!r:.100}")
    return [(as_word(entry[0]), as_word(entry[-1])) for entry in entries]


def _directions(sides: Sequence[Any], pairs: Sequence[tuple[str, str]], enough: int) -> list[np.ndarray]:
    """Return the pairs' rows in each of two `Vectors`, scaled to length 1 so that each word counts alike.

    With fewer pairs than `enough`, there is a warning.
    """
    size, other_size = (side.vector_size for side in sides)
    if size != other_size:
        raise ValueError(
            f"vectors of size {size} cannot be aligned to vectors of size {other_size}; "
            "train both with one vector_size"
        )
    if not pairs:
        raise ValueError(
            "there is no shared word or known pair to align the two by; check how each spells them"
        )
    if len(pairs) < enough:
        warnings.warn(
            f"{len(pairs):,} shared word(s) are too few to align vectors of size {size} reliably; "
            f"use {enough:,} or more, or a smaller vector_size",
            stacklevel=4,
        )
    return [unit(side[words]) for side, words in zip(sides, zip(*pairs, strict=True), strict=True)]


def _procrustes(rows: np.ndarray, onto: np.ndarray) -> np.ndarray:
    """Return the orthogonal matrix that brings the rows nearest to the others (Schönemann 1966)."""
    left, _, right = np.linalg.svd(rows.T @ onto)
    return left @ right


def rotation(source: Any, target: Any, pairs: Iterable[tuple[str, str]]) -> np.ndarray:
    """Return the matrix that aligns one `Vectors` to another."""
    is_known = {pair: pair[0] in source and pair[1] in target for pair in pairs}
    known = [pair for pair in is_known if is_known[pair]]
    rows, onto = _directions([source, target], known, source.vector_size)
    lacking = sorted({word for word, other in is_known if not is_known[word, other]})
    if lacking:
        warnings.warn(
            f"left out {len(lacking):,} word(s) that are not on both sides: {lacking[:5]!r:.200}",
            stacklevel=3,
        )
    return _procrustes(rows, onto)


def shared_words(first: Any, second: Any, limit: int | None) -> list[str]:
    """Return the words among the first `limit` of both `Vectors`, ordered by the later of their two rows."""
    ranked = []
    for row, word in enumerate(first):
        other_row = row_of(word, second.key_to_index)
        if other_row is not None:
            ranked.append((max(row, other_row), word))
    return [word for row, word in sorted(ranked) if limit is None or row < limit]


def changes(first: Any, second: Any, words: Sequence[str], topn: int) -> list[Change]:
    """Return the `topn` words that moved most between two `Vectors`. `words` lists the frequent ones first."""
    before, after = _directions([first, second], word_pairs(words), _WORDS_PER_DIMENSION * first.vector_size)
    before = before @ _procrustes(before, after)
    cosines = np.einsum("ij,ij->i", before, after).clip(-1, 1)
    agreement = np.median(cosines[: max(_FREQUENCY_GROUP, len(words) // 10)])
    if agreement < _MIN_MEDIAN_COSINE:
        warnings.warn(
            f"even the frequent words have a median cosine of only {agreement:.2f} between the two, so much of the "
            "list is noise; train on more text, or with --preset classic, whose vectors vary less",
            stacklevel=2,
        )
    # Axes on which the two sides hardly agree hold noise. The leading ones are capped, or only they would count.
    axes, strengths, _ = np.linalg.svd(before.T @ after)
    cap = strengths[: min(_LEADING_AXES, len(words))][-1]
    axes *= np.sqrt(np.minimum(strengths, cap))
    before = unit(before @ axes)
    after = unit(after @ axes)
    distances = 1 - np.einsum("ij,ij->i", before, after)
    # Rarer words move further by chance, and also vary more around that.
    groups = np.array_split(distances, max(1, len(words) // _FREQUENCY_GROUP))
    scores = np.concatenate([group - np.median(group) for group in groups])
    scores *= (1 - np.arange(len(words)) / len(words)) ** _RARITY_EXPONENT
    return [Change(words[k], float(scores[k]), float(cosines[k])) for k in highest(scores, topn)]
