"""Turning one space of vectors onto another, and finding the words that moved between the two."""

import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from .geometry import highest, unit

_WORDS_AN_AXIS = 5  # with fewer, the rotation bends to fit each word, and hides much of its change
_LEADING_AXES, _PEERS, _FADING = 10, 100, 1.5
_LEAST_AGREEMENT = 0.5


class Space(Protocol):
    """What is needed of `Vectors`."""

    @property
    def vector_size(self) -> int: ...
    def __iter__(self) -> Iterator[str]: ...
    def __contains__(self, key: object) -> bool: ...
    def __getitem__(self, keys: Iterable[str]) -> np.ndarray: ...


class Change(NamedTuple):
    word: str
    score: float
    cosine: float


def _directions(first: Space, second: Space, words: Sequence[str], enough: int) -> list[np.ndarray]:
    """The words' rows on each side, of length 1 so that each word counts alike."""
    if first.vector_size != second.vector_size:
        raise ValueError(
            f"vectors of size {first.vector_size} cannot be turned onto vectors of size {second.vector_size}; "
            "train both with one vector_size"
        )
    if not words:
        raise ValueError(
            "there is no shared word to align the two by; check that both spell their words alike"
        )
    sides = [space[words] for space in (first, second)]
    for rows in sides:
        if not (is_finite := np.isfinite(rows).all(axis=1)).all():
            raise ValueError(
                f"the vector of {words[is_finite.argmin()]!r} is not finite; correct or remove it"
            )
    if len(words) < enough:
        warnings.warn(
            f"{len(words):,} shared word(s) are too few to align vectors of size {first.vector_size} reliably; "
            f"use {enough:,} or more, or a smaller vector_size",
            stacklevel=4,
        )
    return list(map(unit, sides))


def _rotation(rows: np.ndarray, onto: np.ndarray) -> np.ndarray:
    from scipy.linalg import orthogonal_procrustes

    return orthogonal_procrustes(rows, onto, check_finite=False)[0]


def rotation(source: Space, target: Space, asked: Sequence[str] | None) -> np.ndarray:
    """The orthogonal matrix that brings the source's directions nearest to the target's."""
    words = [
        word
        for word in dict.fromkeys(source if asked is None else asked)
        if word in source and word in target
    ]
    rows, onto = _directions(source, target, words, source.vector_size)
    if asked and (lacking := sorted(set(asked).difference(words))):
        warnings.warn(
            f"left out {len(lacking):,} word(s) that are not on both sides: {lacking[:5]!r:.200}",
            stacklevel=3,
        )
    return _rotation(rows, onto)


def shared_words(first: Sequence[str], second: Sequence[str]) -> list[str]:
    """Those on both sides, most frequent first. A word is as rare as its later place says."""
    places = {_composed(word): place for place, word in enumerate(second)}
    found = ((place, places.get(_composed(word)), word) for place, word in enumerate(first))
    return [
        word for _, word in sorted((max(own, other), word) for own, other, word in found if other is not None)
    ]


def _composed(word: str) -> str:
    return unicodedata.normalize("NFC", word)


def changes(first: Space, second: Space, words: Sequence[str], topn: int) -> list[Change]:
    """Of these shared words, most frequent first, those that moved most. docs/features.md explains the score."""
    before, after = _directions(first, second, words, _WORDS_AN_AXIS * first.vector_size)
    before = before @ _rotation(before, after)
    cosines = np.einsum("ij,ij->i", before, after).clip(-1, 1)
    if (agreement := np.median(cosines[: max(_PEERS, len(words) // 10)])) < _LEAST_AGREEMENT:
        warnings.warn(
            f"even the frequent words have a median cosine of only {agreement:.2f} between the two, so much of the "
            "list is noise; train on more text, or with --preset classic, whose vectors vary less",
            stacklevel=2,
        )
    # Axes on which the two sides hardly agree hold noise. The leading ones are capped, or only they would count.
    axes, strengths, _ = np.linalg.svd(before.T @ after)
    axes *= np.sqrt(np.minimum(strengths, strengths[: min(_LEADING_AXES, len(words))][-1]))
    before, after = unit(before @ axes), unit(after @ axes)
    distances = 1 - np.einsum("ij,ij->i", before, after)
    # Rarer words move further by chance, and also vary more around that.
    groups = np.array_split(distances, max(1, len(words) // _PEERS))
    scores = np.concatenate([group - np.median(group) for group in groups])
    scores *= (1 - np.arange(len(words)) / len(words)) ** _FADING
    return [Change(words[k], float(scores[k]), float(cosines[k])) for k in highest(scores, topn)]
