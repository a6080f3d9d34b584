"""Scores on analogies and on rated word pairs, by gensim's rules."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .geometry import unit
from .questions import Analogies, Pairs

_BATCH_QUESTIONS = 2048
_BLOCK_WORDS = 1024


@dataclasses.dataclass(frozen=True)
class Score:
    """The result on an evaluation set, or on one of its sections."""

    name: str
    measure: str  # "accuracy" or "spearman"
    value: float | None  # None where too little is covered to give one
    covered: int  # the questions or pairs whose words are all known; only these are scored
    total: int
    sections: tuple["Score", ...] = dataclasses.field(default=(), repr=False)

    @property
    def coverage(self) -> float:
        return self.covered / self.total

    def __str__(self) -> str:
        value = "undefined" if self.value is None else f"{self.value:.3f}"
        return (
            f"{self.name}: {self.measure} {value} on {self.covered:,} of {self.total:,} ({self.coverage:.1%})"
        )


class Examinee:
    """Vectors as a set sees them. Of words that differ only in case, the first stands for all."""

    def __init__(
        self, words: Sequence[str], matrix: np.ndarray, norms: np.ndarray, ignore_case: bool
    ) -> None:
        self._matrix, self._norms = matrix[: len(words)], norms[: len(words)]
        self._fold = str.upper if ignore_case else str
        self._rows: dict[str, int] = {}
        firsts = [self._rows.setdefault(word, row) for row, word in enumerate(map(self._fold, words))]
        self._firsts = np.array(firsts, np.int64)

    def score(self, questions: Analogies | Pairs) -> Score:
        name = Path(questions.path).name
        if isinstance(questions, Pairs):
            rows, known = self._look_up(questions.words)
            cosines = np.einsum("ik,ik->i", self._unit(rows[:, 0]), self._unit(rows[:, 1]))
            correlation = _spearman(np.array(questions.ratings)[known], cosines)
            return Score(name, "spearman", correlation, len(rows), len(known))
        rows, known = self._look_up([words for section in questions.sections.values() for words in section])
        right = np.zeros(len(known), bool)
        places = np.flatnonzero(known)
        for start in range(0, len(rows), _BATCH_QUESTIONS):
            right[places[start + self._answered_right(rows[start : start + _BATCH_QUESTIONS])]] = True
        ends = np.cumsum([len(section) for section in questions.sections.values()])[:-1]
        sections = map(_accuracy, questions.sections, np.split(right, ends), np.split(known, ends))
        return dataclasses.replace(_accuracy(name, right, known), sections=tuple(sections))

    def _look_up(self, groups: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the groups whose words are all known, and which groups those are."""
        found = [self._rows.get(self._fold(word), -1) for words in groups for word in words]
        rows = np.array(found, np.int64).reshape(len(groups), -1)
        known = rows.min(axis=1) >= 0
        return rows[known], known

    def _unit(self, rows: np.ndarray) -> np.ndarray:
        return self._matrix[rows] / self._norms[rows, None]

    def _answered_right(self, questions: np.ndarray) -> np.ndarray:
        """The questions for which no word but a, b and c is as near to b - a + c as d is."""
        a, b, c, d = questions.T
        queries = unit(self._unit(b) - self._unit(a) + self._unit(c))
        # The few words that these questions name are the only ones that need telling apart.
        is_named = np.isin(self._firsts, questions)
        named = self._firsts[is_named]
        cosines = queries @ self._unit(is_named).T
        cosines[(named == a[:, None]) | (named == b[:, None]) | (named == c[:, None])] = -np.inf
        is_answer = named == d[:, None]
        to_beat = np.where(is_answer, cosines, -np.inf).max(axis=1)
        unbeaten = np.flatnonzero(np.where(is_answer, -np.inf, cosines).max(axis=1) < to_beat)
        # A question leaves as soon as some word beats its answer, which most wrong ones do early.
        others = np.flatnonzero(~is_named)
        for start in range(0, len(others), _BLOCK_WORDS):
            if not len(unbeaten):
                break
            cosines = self._unit(others[start : start + _BLOCK_WORDS]) @ queries[unbeaten].T
            unbeaten = unbeaten[cosines.max(axis=0) < to_beat[unbeaten]]
        return unbeaten


def _accuracy(name: str, right: np.ndarray, known: np.ndarray) -> Score:
    covered = int(known.sum())
    return Score(name, "accuracy", int(right.sum()) / covered if covered else None, covered, len(known))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[places]


def _spearman(first: np.ndarray, second: np.ndarray) -> float | None:
    if len(first) < 2 or first.min() == first.max() or second.min() == second.max():
        return None
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])
